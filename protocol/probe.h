/* What the helper programs answer. docs/contributing/facts.md explains each member. */
#pragma once

#include "protocol/state.h"

#define PROBE_CLOSED_NODES "--keep-closed" /* the arguments after it are DRM nodes */

struct probe_outcome {
    enum runtime_status status;
    struct number code; /* the API's own error number */
    const char *error, *version, *platform, *path, *library_version;
};

struct probed_device {
    struct device device;
    const char *pci;           /* without its domain if that is unknown */
    const char *instance_uuid; /* of a MIG partition, whose `uuid` is that of its GPU */
    const char *error;         /* why the device did not answer */
    const char *drm_node;      /* such as renderD128 */
};
struct probed_devices ARRAY_OF(struct probed_device);

struct probe_answer {
    enum api api;
    const char *name; /* of the runtime; the daemon adds it */
    struct probe_outcome outcome;
    bool denied; /* a device file was refused, so a missing GPU proves nothing */
    struct probed_devices devices;
};

/* A benchmark sends one before each `step`, and a last one whose outcome has a status. */
struct bench_progress {
    struct probe_outcome outcome;
    const char *step;
    struct measurement result;
};

extern const struct schema probe_outcome_schema, probe_answer_schema, bench_progress_schema;
extern const struct schema bench_target_schema; /* what identifies a probed_device to measure */
