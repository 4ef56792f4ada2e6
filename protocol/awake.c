#include "protocol/awake.h"

static const struct field first_reason_fields[] = {
    {ENUM_FIELD(first_reason, code, reason_code)},
    {FIELD(first_reason, summary)},
    {FIELD(first_reason, subject)},
    {POINTER_FIELD(first_reason, process, process)},
    {FIELD(first_reason, certain)},
};
const struct schema first_reason_schema = {STRUCT_SCHEMA(first_reason, first_reason_fields)};

static const struct field gpu_brief_fields[] = {
    {FIELD(gpu_brief, gpu), .presence = REQUIRED},   {FIELD(gpu_brief, name), .presence = REQUIRED},
    {ENUM_FIELD(gpu_brief, kind, gpu_kind)},         {FIELD(gpu_brief, active)},
    {ENUM_FIELD(gpu_brief, state, gpu_state)},       {TIME_FIELD(gpu_brief, since)},
    {MERGED_FIELD(gpu_brief, reason, first_reason)},
};
const struct schema gpu_brief_schema = {STRUCT_SCHEMA(gpu_brief, gpu_brief_fields)};

static const struct field awake_result_fields[] = {
    {ARRAY_FIELD(awake_result, gpus, gpu_brief), .presence = REQUIRED},
    {ENUM_FIELD(awake_result, power_source, power_source)},
    {FIELD(awake_result, replay)},
    {POINTER_FIELD(awake_result, late, lateness), .presence = OPTIONAL},
};
const struct schema awake_result_schema = {STRUCT_SCHEMA(awake_result, awake_result_fields),
                                           .name = "awake"};
