#include "daemon/sources/alarms.h"

#include "base/text.h"

struct gpu_samples alarms_of_device(struct arena *arena, const struct core *core,
                                    const char *device, const struct fault *fault)
{
    const struct scan *scan = core_scan(core);
    const char *folder = arena_printf(arena, "%s/", device);
    struct gpu_samples alarms = {0};
    for (size_t i = 0; scan && i < scan->gpus.count; i++) {
        const struct scanned_gpu *gpu = &scan->gpus.items[i];
        const struct gpu *shown = state_gpu(core_state(core), gpu->id);
        if (!gpu->syspath || !text_starts_with(folder, arena_printf(arena, "%s/", gpu->syspath)) ||
            !(fault || shown->faults.count))
            continue;
        struct gpu_sample *alarm = array_add(arena, &alarms);
        alarm->id = arena_text(arena, gpu->id);
        if (fault)
            *array_add(arena, &alarm->faults) = *fault;
    }
    return alarms;
}

struct gpu_samples alarms_dismissed(struct arena *arena, const struct core *core)
{
    struct gpu_samples alarms = {0};
    array_each (gpu, core_state(core)->gpus)
        if (gpu->faults.count)
            array_add(arena, &alarms)->id = arena_text(arena, gpu->id);
    return alarms;
}
