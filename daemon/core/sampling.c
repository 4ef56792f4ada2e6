#include "daemon/core/sampling.h"

#include "base/text.h"
#include "daemon/core/internal.h"

/*
 * Distributions allow sleep for every NVIDIA card, but its driver uses that only on laptops unless
 * told otherwise. So in a server, a card that has never slept never will.
 */
static bool is_in_server(const struct core *core)
{
    array_each (gpu, core->state->gpus)
        if (gpu->kind == KIND_INTEGRATED)
            return false;
    return core->state->power.source != SOURCE_BATTERY;
}

bool live_may_sleep(const struct core *core, const struct gpu *gpu)
{
    const struct scanned_gpu *scanned = scan_gpu(core->cache.scan, gpu->id);
    if (gpu->sleep_allowed == UNKNOWN || !scanned)
        return gpu->can_sleep;
    return scanned_gpu_may_sleep(scanned) &&
           (gpu->can_sleep || !gpu_has_nvml(gpu) || !is_in_server(core));
}

/* None of this evidence comes from asking the GPU, other than a context, which keeps it awake. */
static bool is_awake_anyway(const struct core *core, const struct gpu *gpu, bool expects_context)
{
    const struct scanned_gpu *scanned = scan_gpu(core->cache.scan, gpu->id);
    const struct gpu_sample *sample = array_find(core->usage.last.devices, id, gpu->id);
    const struct holders *holders = core->activity.holders;
    if ((scanned && scanned_gpu_lights_display(scanned)) || (sample && sample->has_context))
        return true;
    for (size_t i = 0; holders && i < holders->processes.count; i++) {
        const struct holder *holder = &holders->processes.items[i];
        if (text_equal(holder->gpu, gpu->id) &&
            (holder->job == YES || (expects_context && holder_is_cuda_program(holder))))
            return true;
    }
    return false;
}

bool live_may_sample(const struct core *core, const struct gpu *gpu, struct sampling sampling)
{
    if (gpu->state == STATE_OFF || gpu->guest)
        return false;
    if (sampling.wake || gpu->state != STATE_AWAKE)
        return sampling.wake;
    return !live_may_sleep(core, gpu) || is_awake_anyway(core, gpu, sampling.expects_context);
}

bool live_may_ask_nvml(const struct core *core, struct sampling sampling)
{
    bool useful = false;
    array_each (gpu, core->state->gpus) {
        /* A card that failed to wake has no state, and must not hide the others. */
        if (!gpu_has_nvml(gpu) || gpu->state == STATE_OFF || gpu->state == STATE_UNKNOWN)
            continue;
        if (!live_may_sample(core, gpu, sampling))
            return false;
        useful = true;
    }
    return useful;
}

bool live_cuda_in_use(const struct core *core)
{
    const struct holders *holders = core->activity.holders;
    array_each (gpu, core->state->gpus) {
        const struct gpu_sample *sample = array_find(core->usage.last.devices, id, gpu->id);
        if (gpu_has_nvml(gpu) && (gpu->busy == YES || (sample && sample->has_context)))
            return true;
    }
    for (size_t i = 0; holders && i < holders->processes.count; i++)
        if (holder_is_cuda_program(&holders->processes.items[i]))
            return true;
    return false;
}
