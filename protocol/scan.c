#include "protocol/scan.h"

#include "base/json.h"

static const struct field scanned_display_fields[] = {
    {.schema = &display_schema, .shape = SHAPE_MERGED},
    {FIELD(display, lit)},
};
static const struct schema scanned_display_schema = {
    STRUCT_SCHEMA(display, scanned_display_fields)};

static const struct field scanned_gpu_fields[] = {
    {FIELD(scanned_gpu, id)},
    {FIELD(scanned_gpu, name)},
    {FIELD(scanned_gpu, pci_name), .presence = OPTIONAL},
    {FIELD(scanned_gpu, vendor)},
    {FIELD(scanned_gpu, vendor_id)},
    {FIELD(scanned_gpu, device_id)},
    {FIELD(scanned_gpu, rocm_uuid), .presence = OPTIONAL},
    {ENUM_FIELD(scanned_gpu, kind, gpu_kind)},
    {ENUM_FIELD(scanned_gpu, state, gpu_state)},
    {POINTER_FIELD(scanned_gpu, driver, driver)},
    {FIELD_AS("displays", scanned_gpu, displays, scanned_display_schema, SHAPE_ARRAY)},
    {FIELD(scanned_gpu, device_files), .presence = OPTIONAL},
    {FIELD(scanned_gpu, withheld), .presence = OPTIONAL},
    {ARRAY_FIELD(scanned_gpu, rocm, rocm_device), .presence = OPTIONAL},
    {COUNT_FIELD(scanned_gpu, memory_bytes), .presence = OPTIONAL},
    {COUNT_FIELD(scanned_gpu, shared_memory_bytes), .presence = OPTIONAL},
    {COUNT_FIELD(scanned_gpu, numa_node), .presence = OPTIONAL},
    {COUNT_FIELD(scanned_gpu, cores), .presence = OPTIONAL},
    {ARRAY_FIELD(scanned_gpu, faults, fault), .presence = OPTIONAL},
    {COUNT_FIELD(scanned_gpu, awake_ms), .presence = OPTIONAL},
    {COUNT_FIELD(scanned_gpu, asleep_ms), .presence = OPTIONAL},
    {FIELD(scanned_gpu, boot)},
    {FIELD(scanned_gpu, mux), .presence = OPTIONAL},
    {FIELD(scanned_gpu, guest)},
    {FIELD(scanned_gpu, has_slept)},
    {FIELD(scanned_gpu, switches_on_use), .presence = OPTIONAL},
    {FIELD(scanned_gpu, sleep_unsupported), .presence = OPTIONAL},
    {FIELD(scanned_gpu, use_unknown), .presence = OPTIONAL},
    {FIELD(scanned_gpu, sleep_allowed)},
    {FIELD(scanned_gpu, accessible)},
    {FIELD(scanned_gpu, demand), .presence = OPTIONAL},
    {FIELD(scanned_gpu, syspath), .presence = OPTIONAL},
    {FIELD(scanned_gpu, nodes), .presence = OPTIONAL},
    {FIELD(scanned_gpu, entry_name), .presence = OPTIONAL},
    {FIELD(scanned_gpu, accelerator), .presence = OPTIONAL},
    {FIELD(scanned_gpu, switched_by), .presence = OPTIONAL},
};
const struct schema scanned_gpu_schema = {STRUCT_SCHEMA(scanned_gpu, scanned_gpu_fields)};

static const struct field scanned_runtime_fields[] = {
    {ENUM_FIELD(scanned_runtime, api, api)},
    {FIELD(scanned_runtime, name)},
    {FIELD(scanned_runtime, library)},
    {FIELD(scanned_runtime, fingerprint)},
    {FIELD(scanned_runtime, manifest), .presence = OPTIONAL},
    {FIELD(scanned_runtime, other_manifests), .presence = OPTIONAL},
    {FIELD(scanned_runtime, lacks_loader), .presence = OPTIONAL},
    {FIELD(scanned_runtime, confinable), .presence = OPTIONAL},
};
const struct schema scanned_runtime_schema = {
    STRUCT_SCHEMA(scanned_runtime, scanned_runtime_fields)};

static const struct field setting_fields[] = {
    {FIELD(setting, name)},
    {FIELD(setting, value)},
};
static const struct schema setting_schema = {STRUCT_SCHEMA(setting, setting_fields)};

static const struct field scan_fields[] = {
    {ARRAY_FIELD(scan, gpus, scanned_gpu), .presence = REQUIRED},
    {STRUCT_FIELD(scan, power, power)},
    {ARRAY_FIELD(scan, runtimes, scanned_runtime), .presence = REQUIRED},
    {MAP_FIELD(scan, settings, setting), .presence = OPTIONAL},
    {FIELD_AS("pending_mode", scan, pending_mode, pending_mode_schema, SHAPE_VALUE),
     .presence = OPTIONAL},
    {FIELD(scan, source_unread), .presence = OPTIONAL},
    {FIELD(scan, profile_unread), .presence = OPTIONAL},
    {FIELD(scan, rocm_in_use), .presence = OPTIONAL},
    {FIELD(scan, ignores_vulkan), .presence = OPTIONAL},
    {COUNT_FIELD(scan, previous_ago_ms), .presence = OPTIONAL},
    {POINTER_FIELD(scan, holders, holders), .presence = OPTIONAL},
};
const struct schema scan_schema = {STRUCT_SCHEMA(scan, scan_fields)};

const struct scanned_gpu *scan_gpu(const struct scan *scan, const char *id)
{
    return scan ? array_find(scan->gpus, id, id) : NULL;
}

struct scanned_gpu *scanned_gpu_of_kind(struct scanned_gpus gpus, enum gpu_kind kind)
{
    array_each (gpu, gpus)
        if (gpu->kind == kind)
            return gpu;
    return NULL;
}

bool scanned_gpu_lights_display(const struct scanned_gpu *gpu)
{
    array_each (display, gpu->displays)
        if (display->lit)
            return true;
    return false;
}

bool load_is_work(const struct scanned_gpu *gpu, struct number percent)
{
    return number_or(percent, 0) > (scanned_gpu_lights_display(gpu) ? JOB_PERCENT : 0);
}

bool scanned_gpu_changed_unseen(const struct scanned_gpu *before, const struct scanned_gpu *after)
{
    if (before->state != after->state)
        return false;
    if (after->state == STATE_ASLEEP)
        return number_or(after->awake_ms, NAN) > number_or(before->awake_ms, NAN);
    return after->state == STATE_AWAKE &&
           number_or(after->asleep_ms, NAN) > number_or(before->asleep_ms, NAN);
}

struct number count_of(double value)
{
    return number_of(value >= 0 && json_is_whole(value) ? value : NAN);
}

bool scanned_gpu_could_be_asleep(const struct scanned_gpu *gpu)
{
    return gpu->state != STATE_AWAKE || (gpu->may_sleep && !scanned_gpu_lights_display(gpu));
}
