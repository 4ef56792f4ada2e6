#include "protocol/sample.h"

static const struct field gpu_sample_fields[] = {
    {FIELD(gpu_sample, id)},
    {FIELD(gpu_sample, uuid), .presence = OPTIONAL},
    {FIELD(gpu_sample, answered)},
    {FIELD(gpu_sample, has_context)},
    {FIELD(gpu_sample, mig_empty), .presence = OPTIONAL},
    {POINTER_FIELD(gpu_sample, live, live), .presence = OPTIONAL},
    {ARRAY_FIELD(gpu_sample, processes, holder)},
    {ARRAY_FIELD(gpu_sample, faults, fault), .presence = REQUIRED},
    {FIELD(gpu_sample, needs_no_recovery), .presence = OPTIONAL},
    {COUNT_FIELD(gpu_sample, log_seq), .presence = OPTIONAL},
};
const struct schema gpu_sample_schema = {STRUCT_SCHEMA(gpu_sample, gpu_sample_fields)};

static const struct field sample_fields[] = {
    {FIELD_AS("status", sample, outcome.status, runtime_status_schema, SHAPE_VALUE)},
    {FIELD_AS("code", sample, outcome.code, number_schema, SHAPE_VALUE), .presence = OPTIONAL},
    {FIELD_AS("error", sample, outcome.error, text_schema, SHAPE_VALUE), .presence = OPTIONAL},
    {ARRAY_FIELD(sample, devices, gpu_sample), .presence = REQUIRED},
    {ARRAY_FIELD(sample, alarms, gpu_sample), .presence = OPTIONAL},
    {FIELD(sample, brief), .presence = OPTIONAL},
    {FIELD(sample, lacks_energy), .presence = OPTIONAL},
    {FIELD(sample, foreign_pids), .presence = OPTIONAL},
};
const struct schema sample_schema = {STRUCT_SCHEMA(sample, sample_fields)};
