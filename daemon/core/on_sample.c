/* Keeps jobs and health in step with every kind of report. */
#include "daemon/core/internal.h"

#include "daemon/core/changes.h"

const struct state *core_with_usage(struct core *core, const struct state *state)
{
    struct state *shown = arena_new(&core->arena, struct state);
    const struct probe_outcome *outcome = &core->usage.last.outcome;
    *shown = *state;
    shown->sampler = (struct sampler_outcome){outcome->status, outcome->error};
    shown->gpus = (struct gpus){.known = state->gpus.known};
    array_extend(&core->arena, &shown->gpus, state->gpus);
    if (core->cache.scan) {
        health_judge(&core->arena, shown, &core->usage, core->cache.scan);
        jobs_count(shown, &core->usage, core->cache.scan, &core->activity);
    }
    return shown;
}

/* A failure, or its end, may change the active GPU and the mode. */
static struct events follow_failures(struct core *core)
{
    const struct state *before = core->state;
    if (!health_mark_failures(core->gpus, &core->usage))
        return (struct events){0};
    core_derive(core);
    core->unsaved = true;
    struct events events = changes_of_state(&core->arena, before, core->state);
    array_each (event, events)
        event->cause = "a GPU's health changed";
    return events;
}

static void remember_busy(struct core *core)
{
    struct texts busy = {0};
    array_each (said, core->usage.announced) {
        core->unsaved |= said->busy != texts_contain(core->cache.busy, said->gpu);
        if (said->busy)
            *array_add(&core->arena, &busy) = said->gpu;
    }
    core->cache.busy = busy;
}

void core_follow_usage(struct core *core, const struct state *before, struct events *events,
                       int64_t now_ms)
{
    const struct scan *scan = core->cache.scan;
    if (!scan || core->restored)
        return;
    usage_expire(&core->usage, before, core->state, scan, &core->activity);
    awake_follow_sample(core->cache.awake, core->usage.last.devices, core->state);
    struct events consequences = follow_failures(core);
    core->state = core_with_usage(core, core->state);
    health_announce(&core->arena, events, before, core->state);
    array_extend(&core->arena, events, consequences);
    jobs_announce(&core->arena, events, &core->usage, core->state, scan, &core->activity, now_ms);
    remember_busy(core);
}

const struct live *core_figures(const struct core *core, const char *gpu_id)
{
    const struct gpu_sample *sample = array_find(core->usage.last.devices, id, gpu_id);
    return sample ? sample->live : NULL;
}

int64_t core_jobs_due_ms(const struct core *core)
{
    return jobs_due_ms(&core->usage);
}
