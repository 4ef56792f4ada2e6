/* What the platform code found in one scan. docs/contributing/facts.md explains each member. */
#pragma once

#include "protocol/holders.h"
#include "protocol/state.h"

#define DEMAND_EXTERNAL_DISPLAY "an external display is connected"
#define DEMAND_SWITCHING_OFF "automatic switching is turned off at the graphics mux"

struct scanned_gpu {
    const char *id, *name, *vendor, *vendor_id, *device_id, *rocm_uuid;
    const char *pci_name; /* as the database of PCI ids has it */
    enum gpu_kind kind;
    enum gpu_state state;
    const struct driver *driver;
    struct displays displays;
    struct texts device_files;
    bool withheld;
    struct rocm_devices rocm;
    struct number memory_bytes, shared_memory_bytes, numa_node, cores;
    struct faults faults;    /* those that the kernel shows */
    struct number awake_ms;  /* only while it sleeps: its total time awake */
    struct number asleep_ms; /* only while it is awake and may sleep: its total time asleep */
    bool boot, mux, guest, has_slept;
    bool switches_on_use;   /* using CUDA or OpenCL would move the display to it */
    bool sleep_unsupported; /* its driver has no power management, whatever is allowed */
    bool use_unknown;       /* without GPU time, others than its holders may be using it */
    enum tristate sleep_allowed, accessible;
    const char *demand; /* in words: what keeps it on, other than a process */

    bool may_sleep; /* as in struct gpu. The core sets it in its copy, for the other sources */

    /* For the Linux code's own use. */
    const char *syspath;
    struct texts nodes; /* its DRM nodes, such as renderD128 */

    /* For the macOS code's own use. */
    const char *entry_name;
    struct number accelerator, switched_by; /* ids of registry entries */
};
struct scanned_gpus ARRAY_OF(struct scanned_gpu);

struct scanned_runtime {
    enum api api;
    const char *name, *library;
    const char *fingerprint; /* changes whenever the library does; NULL if that was not found */
    const char *manifest;    /* these two as in struct runtime */
    struct texts other_manifests;
    bool lacks_loader; /* the library through which programs reach it was not found */
    bool confinable;   /* a probe can be kept from opening the GPUs that it does not serve */
};
struct scanned_runtimes ARRAY_OF(struct scanned_runtime);

/* A setting whose change can cause a switch, in words. */
struct setting {
    const char *name, *value;
};
struct settings ARRAY_OF(struct setting);

#define SETTING_CARDWIRE "cardwire's blocking" /* "on" or "off" */

struct scan {
    struct scanned_gpus gpus;
    struct power power;
    bool source_unread, profile_unread; /* every read of that part of `power` has failed so far */
    struct scanned_runtimes runtimes;
    struct settings settings;
    enum mode pending_mode;
    bool rocm_in_use;              /* the kernel lists a ROCm process */
    bool ignores_vulkan;           /* this platform does not look for Vulkan's drivers */
    struct number previous_ago_ms; /* only in a fact: when the scan before it began */
    const struct holders *holders; /* only in a recording of version 1 */
};

extern const struct schema scanned_gpu_schema, scanned_runtime_schema, scan_schema;

/* NULL if there is none with this id, or no scan. */
const struct scanned_gpu *scan_gpu(const struct scan *scan, const char *id);

/* The first one, or NULL. */
struct scanned_gpu *scanned_gpu_of_kind(struct scanned_gpus gpus, enum gpu_kind kind);
bool scanned_gpu_lights_display(const struct scanned_gpu *gpu);

/* Whether it sleeps, or will once nothing uses it. */
bool scanned_gpu_could_be_asleep(const struct scanned_gpu *gpu);

/* Whether this load on it is more than that of drawing a desktop. */
bool load_is_work(const struct scanned_gpu *gpu, struct number percent);

/* Whether, between two scans that found it in one state, it was in the other for a while. */
bool scanned_gpu_changed_unseen(const struct scanned_gpu *before, const struct scanned_gpu *after);

/* Unknown unless `value` is whole and not negative. */
struct number count_of(double value);
