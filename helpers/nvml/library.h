/* The part of NVML's interface that is used, declared here so that building needs no SDK. */
#pragma once

#include <stdbool.h>

enum {
    NVML_SUCCESS = 0,
    NVML_NO_PERMISSION = 4,
    NVML_NOT_FOUND = 6,
    NVML_GPU_IS_LOST = 15,
    NVML_RESET_REQUIRED = 16,
    NVML_UNKNOWN_ERROR = 999,
};

enum {
    NVML_INIT_NO_ATTACH = 2,
    NVML_TEMPERATURE_GPU = 0,
    NVML_CLOCK_GRAPHICS = 0,
    NVML_ERRORS_UNCORRECTED = 1,
    NVML_ERRORS_SINCE_LOAD = 0,
    NVML_EVENT_XID = 0x8,
    NVML_FIELD_RECOVERY_ACTION = 230,
    NVML_SLOWED_THERMAL_BY_SOFTWARE = 0x20,
    NVML_SLOWED_THERMAL_BY_HARDWARE = 0x40,
    NVML_SLOWED_BY_POWER_BRAKE = 0x80,
};

typedef struct nvml_opaque_device *nvml_device;
typedef struct nvml_opaque_events *nvml_events;

struct nvml_pci {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
};

struct nvml_utilization {
    unsigned gpu, memory;
};

struct nvml_memory {
    unsigned long long total, free, used;
};

struct nvml_memory_v2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct nvml_process {
    unsigned pid;
    unsigned long long memory_bytes; /* all ones if unknown */
};

struct nvml_process_v2 {
    struct nvml_process process;
    unsigned gpu_instance, compute_instance;
};

struct nvml_process_load {
    unsigned pid;
    unsigned long long time_us;
    unsigned multiprocessors, memory, encoder, decoder; /* in percent */
};

struct nvml_event {
    nvml_device device;
    unsigned long long type, data;
    unsigned gpu_instance, compute_instance;
};

struct nvml_field {
    unsigned id, scope;
    long long time_us, latency_us;
    int type, code;
    union {
        unsigned unsigned_int;
        unsigned long long widest;
    } value;
};

enum nvml_list { NVML_COMPUTE, NVML_MPS, NVML_GRAPHICS, NVML_LIST_COUNT };

/* All but the first three may be NULL. */
extern struct nvml {
    int (*init)(void);
    int (*count)(unsigned *count);
    int (*by_index)(unsigned index, nvml_device *);
    int (*init_with_flags)(unsigned flags);
    int (*by_address)(const char *address, nvml_device *);
    int (*pci)(nvml_device, struct nvml_pci *);
    int (*uuid)(nvml_device, char *text, unsigned size);
    int (*name)(nvml_device, char *text, unsigned size);

    int (*utilization)(nvml_device, struct nvml_utilization *);
    int (*memory)(nvml_device, struct nvml_memory *);
    int (*memory_v2)(nvml_device, struct nvml_memory_v2 *);
    int (*temperature)(nvml_device, int sensor, unsigned *celsius);
    int (*power)(nvml_device, unsigned *milliwatts);
    int (*power_limit)(nvml_device, unsigned *milliwatts);
    int (*clock)(nvml_device, int domain, unsigned *mhz);
    int (*fan)(nvml_device, unsigned *percent);
    int (*energy)(nvml_device, unsigned long long *millijoules);

    int (*processes[NVML_LIST_COUNT])(nvml_device, unsigned *count, struct nvml_process *);
    int (*processes_v2[NVML_LIST_COUNT])(nvml_device, unsigned *count, struct nvml_process_v2 *);
    int (*process_loads)(nvml_device, struct nvml_process_load *, unsigned *count,
                         unsigned long long since_us);

    int (*mig_mode)(nvml_device, unsigned *current, unsigned *pending);
    int (*partition_limit)(nvml_device, unsigned *count);
    int (*partition)(nvml_device, unsigned index, nvml_device *partition);

    int (*ecc_errors)(nvml_device, int type, int counter, unsigned long long *count);
    int (*remapped_rows)(nvml_device, unsigned *corrected, unsigned *uncorrected, unsigned *pending,
                         unsigned *failed);
    int (*retirement_pending)(nvml_device, unsigned *pending);
    int (*slowdowns)(nvml_device, unsigned long long *reasons);
    int (*fields)(nvml_device, int count, struct nvml_field *);
    int (*events_create)(nvml_events *);
    int (*events_register)(nvml_device, unsigned long long types, nvml_events);
    int (*events_wait)(nvml_events, struct nvml_event *, unsigned timeout_ms);
} nvml;

/* Whether the library has this function, and it succeeds. */
#define NVML_TRY(function, ...) (nvml.function && nvml.function(__VA_ARGS__) == NVML_SUCCESS)

/* Loads and initialises it, and returns how many devices it has. Failure ends the reply.
 * `awake` is as for driver_list. */
unsigned nvml_open(char *const *awake);
