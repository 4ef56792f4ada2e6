/* A GPU's health is that of its worst fault. */
#include "daemon/core/internal.h"

#include "base/buffer.h"

static void add_faults(struct arena *arena, struct gpu *gpu, struct faults faults,
                       enum health level)
{
    array_each (fault, faults)
        if (fault->health == level)
            *array_add(arena, &gpu->faults) = *fault;
}

static const char *join_messages(struct arena *arena, struct faults faults)
{
    struct buffer text = {0};
    array_each (fault, faults)
        buffer_printf(&text, "%s%s", text.length ? "; " : "", fault->message);
    return arena_adopt(arena, buffer_finish(&text));
}

static bool has_failure(struct faults faults)
{
    array_each (fault, faults)
        if (fault->health == HEALTH_FAILED)
            return true;
    return false;
}

bool health_mark_failures(struct known_gpus gpus, struct gpu_samples samples)
{
    bool changed = false;
    array_each (gpu, gpus) {
        const struct gpu_sample *sample = array_find(samples, id, gpu->scan.id);
        struct faults faults = sample ? sample->faults : (struct faults){0};
        bool failed = has_failure(faults) || has_failure(gpu->scan.faults);
        bool lost = false;
        array_each (fault, faults)
            lost |= fault->code == FAULT_LOST;
        changed |= failed != gpu->failed || lost != gpu->lost;
        gpu->failed = failed;
        gpu->lost = lost;
    }
    return changed;
}

/* NVIDIA's driver tells of faults only through NVML. The others tell the kernel. */
static bool driver_answers(const struct gpu *gpu, const struct gpu_sample *sample)
{
    if (gpu_has_nvml(gpu))
        return sample && sample->answered;
    return gpu->driver && !gpu->guest && gpu->state != STATE_OFF;
}

void health_judge(struct arena *arena, struct state *state, struct gpu_samples samples,
                  const struct cache *cache)
{
    array_each (gpu, state->gpus) {
        const struct scanned_gpu *scanned = scan_gpu(cache->scan, gpu->id);
        const struct gpu_sample *sample = array_find(samples, id, gpu->id);
        gpu->cordoned = COPY(arena, cordon, array_find(cache->cordons, gpu, gpu->id));
        gpu->usable &= !gpu->cordoned;
        gpu->faults = (struct faults){0};
        for (enum health level = HEALTH_FAILED; level > HEALTH_OK; level--) {
            add_faults(arena, gpu, scanned ? scanned->faults : (struct faults){0}, level);
            add_faults(arena, gpu, sample ? sample->faults : (struct faults){0}, level);
        }
        gpu->health_reason = gpu->faults.count ? join_messages(arena, gpu->faults) : NULL;
        gpu->health = gpu->faults.count             ? gpu->faults.items[0].health
                      : driver_answers(gpu, sample) ? HEALTH_OK
                                                    : HEALTH_UNKNOWN;
    }
}

/* Moving between ok and unknown is no change. A further fault is, even at the same level. */
static bool has_news(const struct gpu *before, const struct gpu *after)
{
    array_each (fault, after->faults)
        if (!array_find(before->faults, message, fault->message))
            return true;
    return before->faults.count && before->health != after->health;
}

void health_announce(struct arena *arena, struct events *events, const struct state *before,
                     const struct state *after)
{
    array_each (gpu, after->gpus) {
        const struct gpu *old = state_gpu(before, gpu->id);
        if (old && has_news(old, gpu))
            *array_add(arena, events) = (struct event){
                .type = EVENT_HEALTH,
                .gpu = gpu->id,
                .name = gpu->name,
                .from.health = old->health,
                .to.health = gpu->health,
                .cause = gpu->health_reason ? gpu->health_reason : "no fault is reported any more",
                .certain = YES};
    }
}

struct events health_take_cordon(struct core *core, const struct cordon *cordon)
{
    struct events events = {0};
    const struct gpu *gpu = state_gpu(core->state, cordon->gpu);
    if (!gpu)
        return events;
    if (!cordon->since)
        faults_clear(core, gpu->id);
    bool is_as_before =
        gpu->cordoned ? cordon->since &&
                            (!cordon->reason || text_equal(cordon->reason, gpu->cordoned->reason))
                      : !cordon->since;
    if (is_as_before)
        return events;

    struct cordon *now = NULL;
    array_remove_if(old, core->cache.cordons, text_equal(old->gpu, gpu->id));
    if (cordon->since) {
        now = array_add(&core->arena, &core->cache.cordons);
        *now = (struct cordon){gpu->id, cordon->reason,
                               gpu->cordoned ? gpu->cordoned->since : cordon->since};
    }
    *array_add(&core->arena, &events) = (struct event){.type = EVENT_CORDON,
                                                       .gpu = gpu->id,
                                                       .name = gpu->name,
                                                       .from.cordon = gpu->cordoned,
                                                       .to.cordon = now,
                                                       .cause = cordon->reason};
    core->unsaved = true;
    core_derive(core);
    return events;
}
