/* A GPU, as clients see it. docs/protocol.md explains each member. */
#pragma once

#include "protocol/device.h"
#include "protocol/health.h"

enum gpu_kind {
    KIND_UNKNOWN,
    KIND_INTEGRATED,
    KIND_DISCRETE,
    KIND_EXTERNAL,
    KIND_VIRTUAL,
    KIND_BMC,
    KIND_DISPLAY, /* an adapter that cannot render */
};

enum gpu_state { STATE_UNKNOWN, STATE_AWAKE, STATE_ASLEEP, STATE_OFF };

struct driver {
    const char *name, *version;
};

struct display {
    const char *name;
    bool builtin;
    bool lit; /* only in a scan: it changes whenever a screen blanks */
};
struct displays ARRAY_OF(struct display);

/* One benchmark figure, in bytes or floating-point operations per second. */
struct figure {
    struct number median, min, max, runs;
};

struct measurement {
    const char *gpu, *name, *runtime;
    enum api api;
    int64_t time;
    enum tristate busy;
    const struct figure *host_to_device, *device_to_host, *on_device, *fp32, *fp64;
};
struct measurements ARRAY_OF(struct measurement);

/* A MIG partition, as it was sampled. */
struct partition {
    const char *uuid, *name;
    struct number memory_used_bytes, memory_free_bytes, memory_total_bytes, jobs;
};
struct partitions ARRAY_OF(struct partition);

struct live {
    int64_t sampled_at;
    struct number utilization_percent, memory_used_bytes, memory_free_bytes, memory_total_bytes;
    struct number temperature_celsius, power_watts, energy_joules;
    struct number clock_mhz, fan_rpm, fan_percent, power_limit_watts;
    struct partitions partitions;
};

/* What ROCm counts as one device: a GPU, or a partition of one. */
struct rocm_device {
    struct number index;  /* among those that the daemon can see */
    struct number kfd_id; /* what the kernel's driver calls it */
    const char *uuid, *device_file;
};
struct rocm_devices ARRAY_OF(struct rocm_device);

struct gpu {
    const char *id, *name, *vendor, *vendor_id, *device_id, *rocm_uuid;
    const char *pci_name; /* as the database of PCI ids has it */
    enum gpu_kind kind;
    enum gpu_state state;
    bool active, usable, guest, can_sleep;
    enum tristate sleep_allowed;
    enum tristate may_sleep; /* it could fall asleep now, if nothing used it */
    const struct driver *driver;
    struct texts device_files;
    bool withheld;  /* the daemon runs in a container or job that was not given it */
    bool mig_empty; /* MIG is on, and NVML lists no partition */
    struct rocm_devices rocm;
    struct number memory_bytes;
    struct number shared_memory_bytes; /* what an APU may borrow from the machine */
    struct number numa_node;
    struct number cores; /* of an Apple GPU */
    struct displays displays;

    enum tristate busy;
    struct number jobs; /* every user's */
    enum health health;
    const char *health_reason;
    struct faults faults;
    const struct cordon *cordoned;

    enum tristate supports[API_COUNT];
    bool vulkan_unchecked;             /* its support is unknown, and no probe will tell */
    struct devices devices[API_COUNT]; /* one for each driver that offers it */
    int64_t probed_at;
    bool stale;

    struct measurements measured;
    const struct live *live;
};
struct gpus ARRAY_OF(struct gpu);

extern const struct schema gpu_kind_schema, gpu_state_schema, driver_schema, display_schema,
    figure_schema, measurement_schema, live_schema, rocm_device_schema, gpu_schema;

/* It is usable, or would be if it were not cordoned. So it may have jobs. */
bool gpu_works(const struct gpu *gpu);

/* It works though the scan sees no kernel driver, as under WSL and in some sandboxes. */
bool gpu_driver_is_unseen(const struct gpu *gpu);

/* Its CUDA device, or NULL. */
const struct device *gpu_cuda(const struct gpu *gpu);

/* Whether NVIDIA's own driver runs it. Under WSL that driver is not one that we can see. */
bool gpu_has_nvml(const struct gpu *gpu);

/* For a source that tells only the total and the memory in use. */
void live_derive_free_memory(struct live *live);

/* Its MIG partitions as they were sampled, or else those that CUDA lists. */
struct partitions gpu_partitions(struct arena *arena, const struct gpu *gpu);

/* Whether a probe has yet to tell if this API offers it; and the same for any API. */
bool gpu_awaits_api(const struct gpu *gpu, enum api api);
bool gpu_awaits_probe(const struct gpu *gpu);

/* An external GPU counts as discrete. */
bool kind_is_discrete(enum gpu_kind kind);

/* `driver` may be NULL. */
const char *driver_name(const struct driver *driver);
bool driver_is(const struct driver *driver, const char *name);
