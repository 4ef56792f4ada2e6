/* These names are part of the cache file's format. */
#include "daemon/core/cache.h"

static const struct field known_device_fields[] = {
    {STRUCT_FIELD(known_device, facts, device)},
    {FIELD(known_device, pci)},
    {FIELD(known_device, drm_node), .presence = OPTIONAL},
    {FIELD(known_device, instance_uuid)},
    {FIELD(known_device, error)},
    {FIELD(known_device, gpu)},
    {TIME_FIELD(known_device, kept_from)},
    {FIELD(known_device, driver_unseen), .presence = OPTIONAL},
};
static const struct schema known_device_schema = {STRUCT_SCHEMA(known_device, known_device_fields)};

static const struct field known_runtime_fields[] = {
    {ENUM_FIELD(known_runtime, api, api)},
    {FIELD(known_runtime, name)},
    {FIELD(known_runtime, library)},
    {FIELD(known_runtime, fingerprint)},
    {FIELD(known_runtime, manifest), .presence = OPTIONAL},
    {FIELD(known_runtime, other_manifests), .presence = OPTIONAL},
    {FIELD(known_runtime, lacks_loader), .presence = OPTIONAL},
    {STRUCT_FIELD(known_runtime, outcome, probe_outcome)},
    {STRUCT_FIELD(known_runtime, answer, probe_outcome)},
    {ARRAY_FIELD(known_runtime, devices, known_device), .presence = REQUIRED},
    {FIELD(known_runtime, covered), .presence = REQUIRED},
    {FIELD(known_runtime, basis)},
    {TIME_FIELD(known_runtime, probed_at)},
    {FIELD(known_runtime, installed)},
    {FIELD(known_runtime, found_anyway)},
};
const struct schema known_runtime_schema = {STRUCT_SCHEMA(known_runtime, known_runtime_fields),
                                            TAGGED_BY(known_runtime, api)};

static const struct field cached_gpu_fields[] = {
    {FIELD(cached_gpu, id)},
    {FIELD(cached_gpu, uuid)},
    {FIELD_AS("cuda_name", cached_gpu, names[API_CUDA], text_schema, SHAPE_VALUE)},
    {FIELD_AS("opencl_name", cached_gpu, names[API_OPENCL], text_schema, SHAPE_VALUE)},
    {FIELD_AS("vulkan_name", cached_gpu, names[API_VULKAN], text_schema, SHAPE_VALUE)},
    {FIELD_AS("cuda_memory_bytes", cached_gpu, memory_bytes[API_CUDA], number_schema, SHAPE_VALUE)},
    {FIELD_AS("opencl_memory_bytes", cached_gpu, memory_bytes[API_OPENCL], number_schema,
              SHAPE_VALUE)},
    {FIELD_AS("vulkan_memory_bytes", cached_gpu, memory_bytes[API_VULKAN], number_schema,
              SHAPE_VALUE)},
    {FIELD(cached_gpu, nvml_memory_bytes), .presence = OPTIONAL},
    {FIELD(cached_gpu, integrated)},
    {FIELD(cached_gpu, discrete)},
    {FIELD(cached_gpu, slept)},
    {TIME_FIELD(cached_gpu, state_since), .presence = OPTIONAL},
};
static const struct schema cached_gpu_schema = {STRUCT_SCHEMA(cached_gpu, cached_gpu_fields)};

static const struct field kept_measurement_fields[] = {
    {MERGED_FIELD(kept_measurement, result, measurement)},
    {FIELD(kept_measurement, setup)},
};
static const struct schema kept_measurement_schema = {
    STRUCT_SCHEMA(kept_measurement, kept_measurement_fields)};

static const struct field kept_faults_fields[] = {
    {FIELD(kept_faults, gpu), .presence = REQUIRED},
    {ARRAY_FIELD(kept_faults, faults, fault), .presence = REQUIRED},
    {FIELD(kept_faults, outdated), .presence = OPTIONAL},
};
const struct schema kept_faults_schema = {STRUCT_SCHEMA(kept_faults, kept_faults_fields)};

static const struct field running_job_fields[] = {
    {MERGED_FIELD(running_job, process, process)},
    {TIME_FIELD(running_job, since)},
};
static const struct schema running_job_schema = {STRUCT_SCHEMA(running_job, running_job_fields)};

static const struct field busy_time_fields[] = {
    {FIELD(busy_time, gpu), .presence = REQUIRED},
    {ARRAY_FIELD(busy_time, jobs, running_job), .presence = REQUIRED},
    {TIME_FIELD(busy_time, jobs_ended_at), .presence = OPTIONAL},
    {FIELD(busy_time, interrupted), .presence = OPTIONAL},
    {ARRAY_FIELD(busy_time, current, user_time), .presence = REQUIRED},
    {ARRAY_FIELD(busy_time, earlier, user_time), .presence = REQUIRED},
    {TIME_FIELD(busy_time, counted_to)},
};
const struct schema busy_time_schema = {STRUCT_SCHEMA(busy_time, busy_time_fields)};

static const struct field cache_fields[] = {
    {FIELD(cache, active)},
    {POINTER_FIELD(cache, scan, scan)},
    {FIELD_AS("learned", cache, gpus, cached_gpu_schema, SHAPE_ARRAY), .presence = REQUIRED},
    {ARRAY_FIELD(cache, measured, kept_measurement), .presence = REQUIRED},
    {ARRAY_FIELD(cache, runtimes, known_runtime), .presence = REQUIRED},
    {ARRAY_FIELD(cache, awake, awake_time), .presence = OPTIONAL},
    {FIELD(cache, busy), .presence = OPTIONAL},
    {ARRAY_FIELD(cache, busy_times, busy_time), .presence = OPTIONAL},
    {FIELD_AS("cordons", cache, cordons, gpu_cordon_schema, SHAPE_ARRAY), .presence = OPTIONAL},
    {FIELD(cache, boot_id)},
    {ARRAY_FIELD(cache, faults, kept_faults), .presence = OPTIONAL},
    {COUNT_FIELD(cache, log_seq)},
};
const struct schema cache_schema = {STRUCT_SCHEMA(cache, cache_fields)};
