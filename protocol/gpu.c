#include "protocol/gpu.h"

#include "protocol/vendors.h"

static const char *const kind_names[] = {NULL,      "integrated", "discrete", "external",
                                         "virtual", "bmc",        "display"};
const struct schema gpu_kind_schema = {KEYWORD_SCHEMA(kind_names)};

static const char *const state_names[] = {NULL, "awake", "asleep", "off"};
const struct schema gpu_state_schema = {KEYWORD_SCHEMA(state_names), .name = "gpu_state"};

static const struct field driver_fields[] = {
    {FIELD(driver, name), .presence = REQUIRED},
    {FIELD(driver, version)},
};
const struct schema driver_schema = {STRUCT_SCHEMA(driver, driver_fields), .name = "driver"};

static const struct field display_fields[] = {
    {FIELD(display, name)},
    {FIELD(display, builtin)},
};
const struct schema display_schema = {STRUCT_SCHEMA(display, display_fields)};

static const struct field figure_fields[] = {
    {FIELD(figure, median)},
    {FIELD(figure, min)},
    {FIELD(figure, max)},
    {FIELD(figure, runs)},
};
const struct schema figure_schema = {STRUCT_SCHEMA(figure, figure_fields), .name = "figure"};

static const struct field measurement_fields[] = {
    {FIELD(measurement, gpu), .presence = REQUIRED},
    {FIELD(measurement, name)},
    {ENUM_FIELD(measurement, api, api), .presence = REQUIRED},
    {FIELD(measurement, runtime)},
    {TIME_FIELD(measurement, time)},
    {FIELD(measurement, busy)},
    {POINTER_FIELD(measurement, host_to_device, figure)},
    {POINTER_FIELD(measurement, device_to_host, figure)},
    {POINTER_FIELD(measurement, on_device, figure)},
    {POINTER_FIELD(measurement, fp32, figure)},
    {POINTER_FIELD(measurement, fp64, figure)},
};
const struct schema measurement_schema = {STRUCT_SCHEMA(measurement, measurement_fields),
                                          .name = "measurement"};

static const struct field partition_fields[] = {
    {FIELD(partition, uuid)},
    {FIELD(partition, name)},
    {FIELD(partition, memory_used_bytes)},
    {FIELD(partition, memory_free_bytes)},
    {FIELD(partition, memory_total_bytes)},
    {COUNT_FIELD(partition, jobs)},
};
static const struct schema partition_schema = {STRUCT_SCHEMA(partition, partition_fields)};

static const struct field live_fields[] = {
    {TIME_FIELD(live, sampled_at)},
    {FIELD(live, utilization_percent)},
    {FIELD(live, memory_used_bytes)},
    {FIELD(live, memory_free_bytes)},
    {FIELD(live, memory_total_bytes)},
    {FIELD(live, temperature_celsius)},
    {FIELD(live, power_watts)},
    {FIELD(live, energy_joules)},
    {FIELD(live, clock_mhz)},
    {FIELD(live, fan_rpm)},
    {FIELD(live, fan_percent)},
    {FIELD(live, power_limit_watts)},
    {ARRAY_FIELD(live, partitions, partition), .presence = REQUIRED},
};
const struct schema live_schema = {STRUCT_SCHEMA(live, live_fields), .name = "live"};

static const struct field rocm_device_fields[] = {
    {COUNT_FIELD(rocm_device, index)},
    {COUNT_FIELD(rocm_device, kfd_id)},
    {FIELD(rocm_device, uuid)},
    {FIELD(rocm_device, device_file)},
};
const struct schema rocm_device_schema = {STRUCT_SCHEMA(rocm_device, rocm_device_fields)};

/* These are members of the GPU itself, which JSON shows in an object of their own. */
static const struct field supports_fields[] = {
    {FIELD_AS("cuda", gpu, supports[API_CUDA], tristate_schema, SHAPE_VALUE)},
    {FIELD_AS("opencl", gpu, supports[API_OPENCL], tristate_schema, SHAPE_VALUE)},
    {FIELD_AS("vulkan", gpu, supports[API_VULKAN], tristate_schema, SHAPE_VALUE)},
};
static const struct schema supports_schema = {STRUCT_SCHEMA(gpu, supports_fields)};

static const struct field gpu_fields[] = {
    {FIELD(gpu, id), .presence = REQUIRED},
    {FIELD(gpu, name), .presence = REQUIRED},
    {FIELD(gpu, pci_name)},
    {FIELD(gpu, vendor)},
    {FIELD(gpu, vendor_id)},
    {FIELD(gpu, device_id)},
    {ENUM_FIELD(gpu, kind, gpu_kind)},
    {FIELD(gpu, active)},
    {FIELD(gpu, usable)},
    {FIELD(gpu, guest)},
    {ENUM_FIELD(gpu, state, gpu_state)},
    {FIELD(gpu, can_sleep)},
    {FIELD(gpu, sleep_allowed)},
    {FIELD(gpu, may_sleep)},
    {POINTER_FIELD(gpu, driver, driver)},
    {FIELD(gpu, device_files), .presence = OPTIONAL},
    {FIELD(gpu, withheld), .presence = OPTIONAL},
    {FIELD(gpu, mig_empty), .presence = OPTIONAL},
    {COUNT_FIELD(gpu, memory_bytes)},
    {COUNT_FIELD(gpu, shared_memory_bytes), .presence = OPTIONAL},
    {COUNT_FIELD(gpu, numa_node)},
    {COUNT_FIELD(gpu, cores), .presence = OPTIONAL},
    {FIELD(gpu, busy)},
    {COUNT_FIELD(gpu, jobs)},
    {ENUM_FIELD(gpu, health, health)},
    {FIELD(gpu, health_reason)},
    {ARRAY_FIELD(gpu, faults, fault), .presence = REQUIRED},
    {POINTER_FIELD(gpu, cordoned, cordon)},
    {FIELD(gpu, rocm_uuid)},
    {ARRAY_FIELD(gpu, rocm, rocm_device), .presence = OPTIONAL},
    {ARRAY_FIELD(gpu, displays, display)},
    {.name = "supports", .schema = &supports_schema},
    {FIELD(gpu, vulkan_unchecked), .presence = OPTIONAL},
    {TIME_FIELD(gpu, probed_at)},
    {FIELD(gpu, stale)},
    {FIELD_AS("cuda", gpu, devices[API_CUDA], cuda_schema, SHAPE_SINGLE)},
    {FIELD_AS("opencl", gpu, devices[API_OPENCL], opencl_schema, SHAPE_ARRAY),
     .presence = REQUIRED},
    {FIELD_AS("vulkan", gpu, devices[API_VULKAN], vulkan_schema, SHAPE_ARRAY),
     .presence = REQUIRED},
    {ARRAY_FIELD(gpu, measured, measurement), .presence = REQUIRED},
    {POINTER_FIELD(gpu, live, live), .presence = OPTIONAL},
};
const struct schema gpu_schema = {STRUCT_SCHEMA(gpu, gpu_fields), .name = "gpu"};

const struct device *gpu_cuda(const struct gpu *gpu)
{
    return gpu->devices[API_CUDA].count ? gpu->devices[API_CUDA].items : NULL;
}

bool gpu_works(const struct gpu *gpu)
{
    if (!gpu->cordoned)
        return gpu->usable;
    return (gpu->driver || gpu_cuda(gpu)) && gpu->health != HEALTH_FAILED && !gpu->guest &&
           !gpu->withheld && gpu->state != STATE_OFF && gpu->kind != KIND_BMC &&
           gpu->kind != KIND_DISPLAY;
}

bool gpu_driver_is_unseen(const struct gpu *gpu)
{
    return !gpu->driver && (gpu_works(gpu) || (gpu_cuda(gpu) && !gpu->stale));
}

bool gpu_has_nvml(const struct gpu *gpu)
{
    bool has_worked = gpu_works(gpu) || (gpu->health == HEALTH_FAILED && gpu_cuda(gpu));
    return driver_is(gpu->driver, "nvidia") ||
           (!gpu->driver && has_worked && text_equal(gpu->vendor_id, VENDOR_NVIDIA));
}

void live_derive_free_memory(struct live *live)
{
    double bytes =
        number_or(live->memory_total_bytes, NAN) - number_or(live->memory_used_bytes, NAN);
    live->memory_free_bytes = number_of(bytes < 0 ? 0 : bytes);
}

struct partitions gpu_partitions(struct arena *arena, const struct gpu *gpu)
{
    const struct device *cuda = gpu_cuda(gpu);
    struct partitions partitions = {0};
    if (gpu->live && gpu->live->partitions.count)
        return gpu->live->partitions;
    for (size_t i = 0; cuda && i < cuda->instances.count; i++) {
        const struct mig_instance *instance = &cuda->instances.items[i];
        *array_add(arena, &partitions) = (struct partition){
            instance->uuid, instance->name, .memory_total_bytes = instance->memory_bytes};
    }
    return partitions;
}

bool gpu_awaits_api(const struct gpu *gpu, enum api api)
{
    return gpu->supports[api] == UNKNOWN && !(api == API_VULKAN && gpu->vulkan_unchecked);
}

bool gpu_awaits_probe(const struct gpu *gpu)
{
    api_each (api)
        if (gpu_awaits_api(gpu, api))
            return true;
    return false;
}

bool kind_is_discrete(enum gpu_kind kind)
{
    return kind == KIND_DISCRETE || kind == KIND_EXTERNAL;
}

const char *driver_name(const struct driver *driver)
{
    return driver ? driver->name : NULL;
}

bool driver_is(const struct driver *driver, const char *name)
{
    return driver && text_equal(driver->name, name);
}
