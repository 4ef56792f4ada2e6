#include "protocol/state.h"

const struct schema stream_schema = {SCHEMA_TEXT, .size = sizeof(char *), .name = "stream",
                                     .pattern = "^[0-9a-f]{16}$"};

static const char *const mode_names[] = {NULL,       "none",   "headless",  "virtual",
                                         "discrete", "hybrid", "integrated"};
const struct schema mode_schema = {KEYWORD_SCHEMA(mode_names), .name = "mode"};
const struct schema pending_mode_schema = {KEYWORD_SCHEMA(mode_names),
                                           .only = BIT(MODE_DISCRETE) | BIT(MODE_HYBRID)};

static const char *const machine_names[] = {NULL, "laptop", "desktop", "server"};
const struct schema machine_schema = {KEYWORD_SCHEMA(machine_names)};

static const char *const source_names[] = {NULL, "ac", "battery"};
const struct schema power_source_schema = {KEYWORD_SCHEMA(source_names)};

static const char *const profile_names[] = {NULL, "low-power", "balanced", "performance"};
const struct schema power_profile_schema = {KEYWORD_SCHEMA(profile_names)};

static const struct field power_fields[] = {
    {ENUM_FIELD(power, source, power_source)},
    {ENUM_FIELD(power, profile, power_profile)},
};
const struct schema power_schema = {STRUCT_SCHEMA(power, power_fields), .name = "power"};

static const char *const status_names[] = {NULL,     "ok",     "absent",  "pending", "deferred",
                                           "denied", "failed", "crashed", "timeout"};
const struct schema runtime_status_schema = {KEYWORD_SCHEMA(status_names),
                                             .name = "runtime_status"};
const struct schema probe_status_schema = {KEYWORD_SCHEMA(status_names),
                                           .only = ~(BIT(RUNTIME_PENDING) | BIT(RUNTIME_DEFERRED))};

static const struct field other_device_fields[] = {
    {MERGED_FIELD(other_device, device, device)},
    {FIELD(other_device, id), .presence = REQUIRED},
    {FIELD(other_device, error)},
    {ARRAY_FIELD(other_device, measured, measurement), .presence = REQUIRED},
};
const struct schema other_device_schema = {STRUCT_SCHEMA(other_device, other_device_fields)};

static const struct field runtime_fields[] = {
    {ENUM_FIELD(runtime, api, api), .presence = REQUIRED},
    {FIELD(runtime, name), .presence = REQUIRED},
    {FIELD(runtime, library)},
    {FIELD(runtime, manifest), .only = BIT(API_VULKAN)},
    {FIELD(runtime, other_manifests), .presence = REQUIRED, .only = BIT(API_VULKAN)},
    {FIELD(runtime, vendor_id)},
    {FIELD(runtime, gpus), .presence = REQUIRED},
    {ENUM_FIELD(runtime, status, runtime_status), .presence = REQUIRED},
    {FIELD(runtime, version)},
    {FIELD(runtime, error)},
    {FIELD(runtime, code)},
    {FIELD(runtime, platform)},
    {FIELD(runtime, path)},
    {FIELD(runtime, library_version)},
    {ARRAY_FIELD(runtime, devices, other_device), .presence = REQUIRED},
};
const struct schema runtime_schema = {STRUCT_SCHEMA(runtime, runtime_fields),
                                      TAGGED_BY(runtime, api), .name = "runtime"};

static const struct field sampler_outcome_fields[] = {
    {ENUM_FIELD(sampler_outcome, status, runtime_status)},
    {FIELD(sampler_outcome, error)},
};
static const struct schema sampler_outcome_schema = {
    STRUCT_SCHEMA(sampler_outcome, sampler_outcome_fields)};

static const struct field lateness_fields[] = {
    {TIME_FIELD(lateness, since), .presence = REQUIRED},
    {FIELD(lateness, reason), .presence = REQUIRED},
};
const struct schema lateness_schema = {STRUCT_SCHEMA(lateness, lateness_fields),
                                       .name = "lateness"};

static const struct field state_fields[] = {
    {FIELD_AS("stream", state, stream, stream_schema, SHAPE_VALUE), .presence = REQUIRED},
    {FIELD(state, seq)},
    {FIELD(state, active)},
    {FIELD(state, reason)},
    {ENUM_FIELD(state, mode, mode), .presence = REQUIRED},
    {FIELD_AS("pending_mode", state, pending_mode, pending_mode_schema, SHAPE_VALUE)},
    {ENUM_FIELD(state, machine, machine)},
    {STRUCT_FIELD(state, power, power)},
    {ARRAY_FIELD(state, gpus, gpu), .presence = REQUIRED},
    {ARRAY_FIELD(state, runtimes, runtime), .presence = REQUIRED},
    {STRUCT_FIELD(state, sampler, sampler_outcome)},
    {FIELD(state, replay)},
    {POINTER_FIELD(state, late, lateness), .presence = OPTIONAL},
};
const struct schema state_schema = {STRUCT_SCHEMA(state, state_fields), .name = "state"};

static const struct field active_fields[] = {
    {MERGED_FIELD(active, gpu, gpu)},
    {ENUM_FIELD(active, mode, mode), .presence = REQUIRED},
    {FIELD(active, reason), .presence = REQUIRED},
    {FIELD(active, replay)},
    {POINTER_FIELD(active, late, lateness), .presence = OPTIONAL},
};
const struct schema active_schema = {STRUCT_SCHEMA(active, active_fields), .name = "active"};

static const struct field active_brief_fields[] = {
    {FIELD_AS("id", active, gpu.id, text_schema, SHAPE_VALUE), .presence = REQUIRED},
    {FIELD_AS("name", active, gpu.name, text_schema, SHAPE_VALUE), .presence = REQUIRED},
    {ENUM_FIELD(active, mode, mode), .presence = REQUIRED},
    {FIELD(active, reason), .presence = REQUIRED},
    {FIELD(active, replay)},
    {POINTER_FIELD(active, late, lateness), .presence = OPTIONAL},
};
const struct schema active_brief_schema = {STRUCT_SCHEMA(active, active_brief_fields),
                                           .name = "active_brief"};

bool status_is_failing(enum runtime_status status)
{
    return status >= RUNTIME_DENIED;
}

const struct gpu *state_gpu(const struct state *state, const char *id)
{
    return array_find(state->gpus, id, id);
}

const struct runtime *state_cuda(const struct state *state)
{
    array_each (runtime, state->runtimes)
        if (runtime->api == API_CUDA)
            return runtime;
    return NULL;
}

bool state_has_deferred(const struct state *state)
{
    array_each (runtime, state->runtimes)
        if (runtime->status == RUNTIME_DEFERRED)
            return true;
    return false;
}

const char *runtime_library(const struct runtime *runtime)
{
    return runtime->path ? runtime->path : runtime->library;
}
