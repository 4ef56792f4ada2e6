/* All that the core remembers. The cache file holds it from one run to the next. */
#pragma once

#include "daemon/core/awake.h"
#include "protocol/event.h"
#include "protocol/fact.h"

/* One device in a probe's answer. */
struct known_device {
    struct device facts;
    const char *pci, *drm_node, *instance_uuid, *error;
    const char *gpu;    /* the id of the GPU that it is, once that can be told */
    int64_t kept_from;  /* if the last answer was silent on it: the time of the one that was not */
    bool driver_unseen; /* its vendor's API gave its address while the scan saw no driver */
};
struct known_devices ARRAY_OF(struct known_device);

enum need {
    NEED_NONE,
    NEED_CONFIRMATION, /* nothing suggests a change: ask only if that wakes nothing */
    NEED_ANSWER,       /* what is known may be wrong: ask as soon as that wakes nothing */
};

/* Whether a runtime should be probed. This is not stored. */
struct probe_plan {
    const char *basis; /* as in known_runtime, but for the machine as it is now */
    const char *cause; /* the likely cause of whatever the next answer changes */
    enum need need, need_at_start;
    enum need recheck, recheck_at_start; /* the same, but only once a probe costs no GPU sleep */
    bool would_wake, running;
    bool would_delay;  /* at the last scan: it would have delayed an awake GPU's sleep */
    bool confinable;   /* as in scanned_runtime */
    bool unused;       /* none of its GPUs is present, so it is never probed */
    bool outdated;     /* the basis changed while a probe was running */
    bool just_changed; /* the basis changed while we watched, and there has been no answer since */
    bool premature; /* the answer after that lacked a GPU, whose driver may not have been ready */
};

/* CUDA, or one driver of another API. */
struct known_runtime {
    enum api api;
    const char *name, *library, *fingerprint, *manifest;
    struct texts other_manifests;
    bool lacks_loader;
    struct probe_outcome outcome; /* of the last probe */
    struct probe_outcome answer;  /* of the last probe that did not fail, like the next four */
    struct known_devices devices;
    struct texts covered; /* ids of the GPUs for which having no device means "no" */
    const char *basis;    /* the GPUs, drivers and library that it answered for */
    int64_t probed_at;
    bool installed;    /* it appeared while we watched, so its first answer is a change */
    bool found_anyway; /* a probe loaded the library that the scan could not find */
    struct probe_plan plan;
};
struct known_runtimes ARRAY_OF(struct known_runtime);

/* What stays true of a GPU even when its source no longer says so. */
struct cached_gpu {
    const char *id, *uuid;
    const char *names[API_COUNT];
    struct number memory_bytes[API_COUNT];
    struct number nvml_memory_bytes;
    bool integrated, discrete, slept;
    int64_t state_since; /* when it last woke or slept */
};
struct cached_gpus ARRAY_OF(struct cached_gpu);

struct kept_measurement {
    struct measurement result;
    const char *setup; /* the device and the drivers that it was measured with */
};
struct kept_measurements ARRAY_OF(struct kept_measurement);

/* What a GPU's driver last said, and what the kernel has announced of it. */
struct kept_faults {
    const char *gpu;
    struct faults faults;
    bool outdated; /* as `faults_outdated` in gpu_account */
};
struct kept_faults_list ARRAY_OF(struct kept_faults);

struct running_job {
    struct process process;
    int64_t since; /* unknown if its start was not seen */
};

/* A time busy that has not ended with its `idle` event. */
struct busy_time {
    const char *gpu;
    struct running_jobs ARRAY_OF(struct running_job) jobs; /* the present ones, or else the last */
    int64_t jobs_ended_at;
    bool interrupted; /* they have not been seen since a time that was not observed */

    struct user_times current, earlier; /* those who share it now; and all before, oldest first */
    int64_t counted_to;
};
struct busy_times ARRAY_OF(struct busy_time);

struct cache {
    const char *active;
    const struct scan *scan; /* NULL until there has been one */
    struct cached_gpus gpus;
    struct kept_measurements measured;
    struct known_runtimes runtimes;
    struct awake_times awake;
    struct texts busy; /* ids of the GPUs that are owed an `idle` event when their jobs end */
    struct busy_times busy_times;
    struct cordons cordons;

    const char *boot_id; /* of the boot that the next two belong to */
    struct kept_faults_list faults;
    struct number log_seq; /* the last line of the kernel's log that was taken in */
};

extern const struct schema known_runtime_schema, kept_faults_schema, busy_time_schema, cache_schema;

/* A GPU of the scan, or one that only a vendor API can see, with what was learned about it. */
struct known_gpu {
    struct scanned_gpu scan;
    const char *api_name, *uuid;
    bool can_sleep, api_only;
    bool in_vendor_api; /* its vendor's own API offers it now, so it has that vendor's driver */
    bool driver_unseen; /* as in known_device */
    bool failed, lost;  /* its health is `failed`; and the fault is that it cannot be reached */
};
struct known_gpus ARRAY_OF(struct known_gpu);
