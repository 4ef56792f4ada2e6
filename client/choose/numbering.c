#include "client/choose/numbering.h"

static int64_t index_from(struct number index)
{
    return index.known && index.value >= 0 && index.value <= INT32_MAX ? (int64_t)index.value : -1;
}

static void number_in_order(struct logical_devices devices)
{
    array_each (device, devices)
        device->index = device - devices.items;
}

/* Counts from 0 again, in the same order, after some devices were left out. */
static void close_gaps(struct arena *arena, struct logical_devices devices)
{
    struct logical_devices before = {0};
    array_extend(arena, &before, devices);
    array_each (device, devices) {
        int64_t rank = 0;
        bool is_known = true;
        array_each (other, before) {
            rank += other->index < device->index;
            is_known &= other->index >= 0;
        }
        device->index = is_known ? rank : -1;
    }
}

/* False once CUDA has described all that it counts: a container cannot use the other GPUs. */
static bool cuda_may_count_more(const struct state *state)
{
    const struct runtime *cuda = state_cuda(state);
    return !cuda || (cuda->status != RUNTIME_OK && cuda->status != RUNTIME_DENIED) ||
           cuda->devices.count;
}

static bool cuda_confirms_any(const struct state *state)
{
    array_each (gpu, state->gpus)
        if (gpu_cuda(gpu) && !gpu->stale)
            return true;
    return false;
}

static bool has_failing_opencl(const struct state *state, const struct gpu *gpu)
{
    array_each (device, gpu->devices[API_OPENCL]) {
        const struct runtime *runtime = array_find(state->runtimes, name, device->runtime);
        if (!runtime || runtime->status != RUNTIME_OK)
            return true;
    }
    return false;
}

/* Stale although its drivers answer for other GPUs: it was cached during an earlier batch job. */
static bool is_only_cached(const struct state *state, const struct gpu *gpu)
{
    return gpu->stale && !cuda_may_count_more(state) && cuda_confirms_any(state) &&
           !has_failing_opencl(state, gpu);
}

static void add_cuda_devices(struct arena *arena, struct logical_devices *devices,
                             const struct state *state, const struct gpu *gpu)
{
    const struct device *cuda = gpu_cuda(gpu);
    /* The daemon's numbers say nothing about a card that it was not given itself. */
    bool is_counted = cuda && !gpu->withheld;
    if (cuda && cuda->instances.count)
        array_each (partition, cuda->instances)
            *array_add(arena, devices) =
                (struct logical_device){NUMBERED_BY_CUDA, gpu, partition, .uuid = partition->uuid,
                                        .index = is_counted ? index_from(partition->index) : -1};
    else if (cuda ||
             ((gpu->withheld || cuda_may_count_more(state)) && driver_is(gpu->driver, "nvidia")))
        *array_add(arena, devices) =
            (struct logical_device){NUMBERED_BY_CUDA, gpu, .uuid = cuda ? cuda->uuid : NULL,
                                    .index = is_counted ? index_from(cuda->index) : -1};
}

/* CUDA lists only some MIG partitions, and reaches the others by their UUID. NVML lists all. */
static void add_sampled_partitions(struct arena *arena, struct logical_devices *devices,
                                   const struct gpu *gpu)
{
    if (!gpu->live || !gpu->live->partitions.count)
        return;
    array_remove_if(device, *devices, device->gpu == gpu && !device->partition);
    array_each (sampled, gpu->live->partitions) {
        if (!sampled->uuid || array_find(*devices, uuid, sampled->uuid))
            continue;
        struct mig_instance *partition = arena_new(arena, struct mig_instance);
        *partition = (struct mig_instance){sampled->uuid, sampled->name,
                                           .memory_bytes = sampled->memory_total_bytes};
        *array_add(arena, devices) = (struct logical_device){NUMBERED_BY_CUDA, gpu, partition,
                                                             .uuid = sampled->uuid, .index = -1};
    }
}

struct logical_devices number_for_cuda(struct arena *arena, const struct state *state,
                                       struct device_access access, bool by_pci_address)
{
    struct logical_devices devices = {0};
    bool has_gaps = false;
    array_each (gpu, state->gpus) {
        has_gaps |= gpu_cuda(gpu) && device_access_excludes(access, gpu);
        if (device_access_can_see(access, gpu) && (gpu->withheld || !is_only_cached(state, gpu)))
            add_cuda_devices(arena, &devices, state, gpu);
    }
    if (by_pci_address || devices.count == 1)
        number_in_order(devices);
    else if (has_gaps)
        close_gaps(arena, devices);
    array_each (gpu, state->gpus)
        if (device_access_can_see(access, gpu))
            add_sampled_partitions(arena, &devices, gpu);
    return devices;
}

/* AMD's OpenCL lists devices in ROCm's order. */
static int64_t index_in_amd_opencl(const struct gpu *gpu)
{
    array_each (device, gpu->devices[API_OPENCL])
        if (text_starts_with(device->platform, "AMD Accelerated"))
            return index_from(device->index);
    return -1;
}

/* A UUID that several partitions share names none of them. */
static const char *unique_uuid(const struct state *state, const struct rocm_device *device)
{
    array_each (gpu, state->gpus)
        array_each (other, gpu->rocm)
            if (other != device && text_equal(other->uuid, device->uuid))
                return NULL;
    return device->uuid;
}

static void add_rocm_devices(struct arena *arena, struct logical_devices *devices,
                             const struct state *state, struct device_access access,
                             const struct gpu *gpu)
{
    array_each (device, gpu->rocm)
        if (!texts_contain(access.withheld, device->device_file))
            *array_add(arena, devices) = (struct logical_device){
                NUMBERED_BY_ROCM, gpu, .rocm = device, .uuid = unique_uuid(state, device),
                .index = index_from(device->index)};
    /* A cgroup hides a GPU's node from a daemon that was not given that GPU. */
    if (!gpu->rocm.known || (gpu->withheld && !gpu->rocm.count))
        *array_add(arena, devices) = (struct logical_device){
            NUMBERED_BY_ROCM, gpu, .uuid = gpu->rocm_uuid, .index = index_in_amd_opencl(gpu)};
}

struct logical_devices number_for_rocm(struct arena *arena, const struct state *state,
                                       struct device_access access)
{
    struct logical_devices devices = {0};
    array_each (gpu, state->gpus)
        if (driver_is(gpu->driver, "amdgpu") && !device_access_excludes(access, gpu))
            add_rocm_devices(arena, &devices, state, access, gpu);
    if (access.withheld.count)
        close_gaps(arena, devices);
    /* ROCm counts in the order in which the driver bound, and that is usually by address. */
    array_each (device, devices)
        if (device->index < 0)
            number_in_order(devices);
    return devices;
}

const char *logical_partition_name(struct arena *arena, const struct logical_device *device)
{
    if (device->rocm && device->gpu->rocm.count > 1)
        return arena_printf(arena, "%.0f", number_or(device->rocm->kfd_id, 0));
    return device->partition ? device->uuid : NULL;
}
