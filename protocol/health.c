#include "protocol/health.h"

static const char *const health_names[] = {NULL, "ok", "degraded", "failed"};
const struct schema health_schema = {KEYWORD_SCHEMA(health_names), .name = "health"};

static const char *const code_names[] = {NULL,      "lost",       "wake-failed", "reset-required",
                                         "wedged",  "xid",        "ecc",         "remap",
                                         "thermal", "power-brake"};
const struct schema fault_code_schema = {KEYWORD_SCHEMA(code_names)};

static const struct field fault_fields[] = {
    {ENUM_FIELD(fault, code, fault_code)},
    {ENUM_FIELD(fault, health, health)},
    {FIELD(fault, message), .presence = REQUIRED},
};
const struct schema fault_schema = {STRUCT_SCHEMA(fault, fault_fields), .name = "fault"};

static const struct field cordon_fields[] = {
    {FIELD(cordon, reason)},
    {TIME_FIELD(cordon, since)},
};
const struct schema cordon_schema = {STRUCT_SCHEMA(cordon, cordon_fields), .name = "cordon"};

static const struct field gpu_cordon_fields[] = {
    {FIELD(cordon, gpu), .presence = REQUIRED},
    {.schema = &cordon_schema, .shape = SHAPE_MERGED},
};
const struct schema gpu_cordon_schema = {STRUCT_SCHEMA(cordon, gpu_cordon_fields)};

const struct fault *faults_find(struct faults faults, enum fault_code code)
{
    const struct fault *worst = NULL;
    array_each (fault, faults)
        if (fault->code == code && (!worst || fault->health > worst->health))
            worst = fault;
    return worst;
}
