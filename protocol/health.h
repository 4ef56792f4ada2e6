/* Whether a GPU works, and the signs that say it does not. docs/health.md explains each. */
#pragma once

#include "protocol/schema.h"

enum health { HEALTH_UNKNOWN, HEALTH_OK, HEALTH_DEGRADED, HEALTH_FAILED }; /* worst last */

enum fault_code {
    FAULT_UNKNOWN, /* from a later release */
    FAULT_LOST,
    FAULT_WAKE_FAILED,
    FAULT_RESET_REQUIRED,
    FAULT_WEDGED,
    FAULT_XID,
    FAULT_ECC,
    FAULT_REMAP,
    FAULT_THERMAL,
    FAULT_POWER_BRAKE,
};

struct fault {
    enum fault_code code;
    enum health health;  /* degraded or failed */
    const char *message; /* the evidence, as in "it has fallen off the bus" */
};
struct faults ARRAY_OF(struct fault);

/* Somebody has taken a GPU out of service. */
struct cordon {
    const char *gpu; /* not in State or an event, which name the GPU anyway */
    const char *reason;
    int64_t since;
};
struct cordons ARRAY_OF(struct cordon);

#define CORDON_REASON_LIMIT 256 /* bytes */

extern const struct schema health_schema, fault_code_schema, fault_schema, cordon_schema,
    gpu_cordon_schema;

/* The worst fault with this code, or NULL. */
const struct fault *faults_find(struct faults faults, enum fault_code code);
