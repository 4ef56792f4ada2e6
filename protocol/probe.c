#include "protocol/probe.h"

static const struct field probe_outcome_fields[] = {
    {FIELD_AS("status", probe_outcome, status, probe_status_schema, SHAPE_VALUE)},
    {FIELD(probe_outcome, code), .presence = OPTIONAL},
    {FIELD(probe_outcome, error), .presence = OPTIONAL},
    {FIELD(probe_outcome, version), .presence = OPTIONAL},
    {FIELD(probe_outcome, platform), .presence = OPTIONAL},
    {FIELD(probe_outcome, path), .presence = OPTIONAL},
    {FIELD(probe_outcome, library_version), .presence = OPTIONAL},
};
const struct schema probe_outcome_schema = {STRUCT_SCHEMA(probe_outcome, probe_outcome_fields)};

static const struct field probed_device_fields[] = {
    {MERGED_FIELD(probed_device, device, device)},
    {FIELD(probed_device, pci)},
    {FIELD(probed_device, instance_uuid)},
    {FIELD(probed_device, drm_node), .presence = OPTIONAL},
    {FIELD(probed_device, error), .presence = OPTIONAL},
};
static const struct schema probed_device_schema = {
    STRUCT_SCHEMA(probed_device, probed_device_fields)};

static const struct field probe_answer_fields[] = {
    {ENUM_FIELD(probe_answer, api, api)},
    {FIELD(probe_answer, name), .presence = OPTIONAL},
    {MERGED_FIELD(probe_answer, outcome, probe_outcome)},
    {FIELD(probe_answer, denied)},
    {ARRAY_FIELD(probe_answer, devices, probed_device), .presence = REQUIRED},
};
const struct schema probe_answer_schema = {STRUCT_SCHEMA(probe_answer, probe_answer_fields),
                                           TAGGED_BY(probe_answer, api)};

static const struct field bench_progress_fields[] = {
    {MERGED_FIELD(bench_progress, outcome, probe_outcome)},
    {FIELD(bench_progress, step)},
    {MERGED_FIELD(bench_progress, result, measurement)},
};
const struct schema bench_progress_schema = {STRUCT_SCHEMA(bench_progress, bench_progress_fields)};

static const struct field bench_target_fields[] = {
    {FIELD_AS("uuid", probed_device, device.uuid, text_schema, SHAPE_VALUE)},
    {FIELD_AS("name", probed_device, device.name, text_schema, SHAPE_VALUE)},
    {FIELD_AS("index", probed_device, device.index, number_schema, SHAPE_VALUE)},
    {FIELD(probed_device, pci)},
};
const struct schema bench_target_schema = {STRUCT_SCHEMA(probed_device, bench_target_fields)};
