#include "daemon/core/steps.h"

#include "daemon/core/runtime.h"
#include "protocol/pci.h"

#include <stdlib.h>

static bool shares_memory(const struct device *facts)
{
    return facts->unified_memory == YES || facts->integrated == YES;
}

static void add_api_only_gpus(struct arena *arena, struct known_gpus *gpus,
                              const struct known_runtime *runtime)
{
    array_each (device, runtime->devices)
        if (device->gpu && !array_find(*gpus, scan.id, device->gpu))
            *array_add(arena, gpus) = (struct known_gpu){
                .scan.id = device->gpu,
                .scan.vendor_id = device_vendor_id(&device->facts),
                .scan.kind = shares_memory(&device->facts) ? KIND_INTEGRATED : KIND_DISCRETE,
                .scan.state = STATE_AWAKE,
                .api_only = true,
            };
}

/* Of several drivers for one API, the first to tell a name or a UUID keeps it. */
static void learn_from_device(struct cached_gpu *cached, const struct known_device *device,
                              const struct scanned_gpu *gpu)
{
    const struct device *facts = &device->facts;
    bool overrules = !apis[facts->api].has_drivers;
    if (facts->uuid && (overrules || !cached->uuid))
        cached->uuid = facts->uuid;
    if (facts->integrated != UNKNOWN && overrules)
        cached->integrated = facts->integrated == YES;
    /* A virtual GPU passes on the kind of its host's. */
    if (facts->integrated != UNKNOWN && !overrules && gpu->kind != KIND_VIRTUAL) {
        cached->integrated |= facts->integrated == YES;
        cached->discrete = facts->integrated == NO;
    }

    /* A MIG partition's name and size are not those of its GPU. */
    if (device->instance_uuid)
        return;
    const char *name = facts->board_name ? facts->board_name : facts->name;
    /* AMD's OpenCL gives the instruction set, such as gfx1030, as the name. */
    if (name && !text_starts_with(name, "gfx") && (overrules || !cached->names[facts->api]))
        cached->names[facts->api] = name;
    bool has_own_memory = facts->unified_memory == NO || facts->integrated == NO;
    if (facts->memory_bytes.known && (overrules || has_own_memory))
        cached->memory_bytes[facts->api] = facts->memory_bytes;
}

static struct cached_gpu learn(const struct cache *cache, const struct scanned_gpu *gpu)
{
    const struct cached_gpu *earlier = array_find(cache->gpus, id, gpu->id);
    struct cached_gpu cached = earlier ? *earlier : (struct cached_gpu){.id = gpu->id};
    array_each (runtime, cache->runtimes) {
        const struct known_device *device = runtime_device(runtime, gpu->id);
        if (device)
            learn_from_device(&cached, device, gpu);
    }
    cached.slept |= gpu->has_slept || gpu->state == STATE_ASLEEP;
    return cached;
}

/* On memory, only a vendor's own API knows better than the kernel. */
static void improve(struct known_gpu *gpu, const struct cached_gpu *cached)
{
    api_each (api) {
        if (!gpu->api_name)
            gpu->api_name = cached->names[api];
        if (cached->memory_bytes[api].known &&
            (apis[api].vendor_id || !gpu->scan.memory_bytes.known))
            gpu->scan.memory_bytes = cached->memory_bytes[api];
    }
    if (cached->integrated)
        gpu->scan.kind = KIND_INTEGRATED;
    else if (cached->discrete && gpu->scan.kind != KIND_EXTERNAL)
        gpu->scan.kind = KIND_DISCRETE;
    gpu->uuid = cached->uuid;
    gpu->can_sleep = cached->slept;
}

static int compare_ids(const void *a, const void *b)
{
    return gpu_id_compare(((const struct known_gpu *)a)->scan.id,
                          ((const struct known_gpu *)b)->scan.id);
}

struct known_gpus inventory_take(struct arena *arena, struct cache *cache)
{
    struct known_gpus gpus = {0};
    for (size_t i = 0; cache->scan && i < cache->scan->gpus.count; i++)
        array_add(arena, &gpus)->scan = cache->scan->gpus.items[i];
    array_each (runtime, cache->runtimes)
        add_api_only_gpus(arena, &gpus, runtime);
    if (gpus.count)
        qsort(gpus.items, gpus.count, sizeof *gpus.items, compare_ids);

    struct cached_gpus current = {0};
    array_each (gpu, gpus) {
        struct cached_gpu *cached = array_add(arena, &current);
        *cached = learn(cache, &gpu->scan);
        improve(gpu, cached);
        array_each (runtime, cache->runtimes) {
            const struct known_device *device = runtime_device(runtime, gpu->scan.id);
            gpu->in_vendor_api |= apis[runtime->api].vendor_id && device;
            gpu->driver_unseen |= device && device->driver_unseen;
        }
    }
    cache->gpus = current;
    return gpus;
}
