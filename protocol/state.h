/* The whole machine, as clients see it. docs/protocol.md explains each member. */
#pragma once

#include "protocol/gpu.h"

enum mode {
    MODE_UNKNOWN,
    MODE_NONE,
    MODE_HEADLESS,
    MODE_VIRTUAL,
    MODE_DISCRETE,
    MODE_HYBRID,
    MODE_INTEGRATED,
};

/* A server has discrete GPUs, no integrated one, and no display but its management console. */
enum machine { MACHINE_UNKNOWN, MACHINE_LAPTOP, MACHINE_DESKTOP, MACHINE_SERVER };

enum power_source { SOURCE_UNKNOWN, SOURCE_AC, SOURCE_BATTERY };
enum power_profile { PROFILE_UNKNOWN, PROFILE_LOW_POWER, PROFILE_BALANCED, PROFILE_PERFORMANCE };

struct power {
    enum power_source source;
    enum power_profile profile;
};

enum runtime_status {
    RUNTIME_UNKNOWN,
    RUNTIME_OK,
    RUNTIME_ABSENT,
    RUNTIME_PENDING,
    RUNTIME_DEFERRED,
    RUNTIME_DENIED, /* this one and the rest are failures */
    RUNTIME_FAILED,
    RUNTIME_CRASHED,
    RUNTIME_TIMEOUT,
};

/* The error of a runtime whose driver was never reached. */
#define PROBE_NOT_LINKED                                                                           \
    "the probe cannot start, since a library that it is linked to does not load"

/* A runtime's device that is none of the GPUs, such as a CPU. */
struct other_device {
    const char *id, *error;
    struct device device;
    struct measurements measured;
};
struct other_devices ARRAY_OF(struct other_device);

/* CUDA, or one driver of another API. */
struct runtime {
    enum api api;
    enum runtime_status status;
    const char *name, *library, *vendor_id;
    const char *manifest;         /* the file that registers a Vulkan driver */
    struct texts other_manifests; /* the same driver's, as for 32-bit programs */
    struct texts gpus;            /* ids of those that it is for, and so may wake */
    const char *version, *error, *platform, *path, *library_version;
    struct number code;
    struct other_devices devices;
};
struct runtimes ARRAY_OF(struct runtime);

/* How the last attempt to sample NVIDIA's GPUs ended. Unknown if there has been none. */
struct sampler_outcome {
    enum runtime_status status;
    const char *error;
};

/* Scans are failing or blocked, so the State is as it was at `since`. */
struct lateness {
    int64_t since;
    const char *reason;
};

struct state {
    const char *stream;
    int64_t seq;
    const char *active, *reason;
    enum mode mode, pending_mode;
    enum machine machine;
    struct power power;
    struct gpus gpus;
    struct runtimes runtimes;
    struct sampler_outcome sampler;
    bool replay;
    const struct lateness *late;
};

/* The result of `active`. */
struct active {
    struct gpu gpu;
    enum mode mode;
    const char *reason;
    bool replay;
    const struct lateness *late;
};

extern const struct schema stream_schema, machine_schema, mode_schema, pending_mode_schema,
    power_source_schema, power_profile_schema, power_schema, runtime_status_schema,
    other_device_schema, runtime_schema, lateness_schema, state_schema, active_schema;

/* The statuses that a probe can end with. */
extern const struct schema probe_status_schema;

/* Of a struct active, only the GPU's id and name. */
extern const struct schema active_brief_schema;

bool status_is_failing(enum runtime_status status);

/* Each gives NULL if there is none. */
const struct gpu *state_gpu(const struct state *state, const char *id);
const struct runtime *state_cuda(const struct state *state);

/* Whether a driver was not asked, since that would have woken a GPU. */
bool state_has_deferred(const struct state *state);

/* The file that the daemon loaded, else the name that it tried. */
const char *runtime_library(const struct runtime *runtime);
