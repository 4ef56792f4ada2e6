/* Tells the scheduler which probes are needed and allowed, and hears which are running. */
#include "daemon/core/internal.h"

#include "daemon/core/runtime.h"

static bool touches_sleeper(const struct known_runtime *runtime, struct known_gpus gpus)
{
    array_each (gpu, gpus)
        if (gpu->can_sleep && !gpu->scan.guest && runtime_opens(runtime, gpu))
            return true;
    return false;
}

bool probe_would_delay_sleep(const struct core *core, const struct known_runtime *runtime)
{
    array_each (gpu, core->state->gpus)
        if (gpu->may_sleep == YES && gpu->state == STATE_AWAKE && kind_is_discrete(gpu->kind) &&
            !gpu->guest && !sampling_is_held_up(core, gpu) &&
            runtime_opens(runtime, array_find(core->gpus, scan.id, gpu->id)))
            return true;
    return false;
}

/* The scheduler is told nothing of the runtimes that are unused. */
static const struct known_runtime *used_runtime(const struct core *core, size_t index)
{
    array_each (runtime, core->cache.runtimes)
        if (!runtime->plan.unused && index-- == 0)
            return runtime;
    return NULL;
}

bool core_probe_need(const struct core *core, size_t index, struct probe_need *need)
{
    const struct known_runtime *runtime = used_runtime(core, index);
    if (!runtime)
        return false;
    enum runtime_status status = runtime_status(runtime);
    bool would_delay = probe_would_delay_sleep(core, runtime);
    *need = (struct probe_need){
        .api = runtime->api,
        .name = runtime->name,
        .library = runtime->manifest ? runtime->manifest : runtime->library,
        .needed = runtime->plan.need || (runtime->plan.recheck && !would_delay),
        .would_wake = runtime->plan.would_wake,
        .would_delay = would_delay,
        .touches_sleeper = touches_sleeper(runtime, core->gpus),
        .premature = runtime->plan.premature,
        .absent = status == RUNTIME_ABSENT,
        .failing = status_is_failing(status) && status != RUNTIME_DENIED,
    };
    return true;
}

struct texts core_probe_may_wake(const struct core *core, enum api api, const char *name,
                                 struct arena *arena)
{
    struct texts folders = {0};
    const struct known_runtime *runtime = runtime_find(core->cache.runtimes, api, name);
    array_each (gpu, core->gpus)
        if (runtime && gpu->scan.syspath && gpu->scan.driver && gpu->scan.state == STATE_AWAKE &&
            kind_is_discrete(gpu->scan.kind) && !gpu->scan.guest && runtime_opens(runtime, gpu))
            *array_add(arena, &folders) = arena_text(arena, gpu->scan.syspath);
    return folders;
}

struct texts core_probe_closed_nodes(const struct core *core, enum api api, const char *name,
                                     struct arena *arena)
{
    struct texts nodes = {0};
    const struct known_runtime *runtime = runtime_find(core->cache.runtimes, api, name);
    array_each (gpu, core->gpus)
        if (runtime && runtime->plan.confinable && runtime_strays_to(runtime, gpu))
            array_each (node, gpu->scan.nodes)
                *array_add(arena, &nodes) = arena_text(arena, *node);
    return nodes;
}

bool core_probe_is_current(const struct core *core, enum api api, const char *name)
{
    const struct known_runtime *runtime = runtime_find(core->cache.runtimes, api, name);
    return runtime && runtime->plan.running && !runtime->plan.outdated;
}

static void refresh(struct core *core, const struct probe_step *step)
{
    array_each (runtime, core->cache.runtimes)
        if (step->apis & BIT(runtime->api))
            runtime_want(runtime, NEED_CONFIRMATION, NULL);
    if (step->wakes)
        core->causes.latest[CAUSE_REFRESH] =
            (struct happening){"whichgpu was asked to wake it", NULL, core->now_ms};
    core_compact(core);
}

void core_apply_probe_step(struct core *core, const struct probe_step *step)
{
    if (step->kind == PROBES_REFRESHED)
        refresh(core, step);
    struct known_runtime *runtime = runtime_find(core->cache.runtimes, step->api, step->name);
    if (!runtime)
        return;
    struct probe_plan *plan = &runtime->plan;
    plan->running = step->kind == PROBE_STARTED;
    if (step->kind == PROBE_STARTED) {
        plan->need_at_start = plan->need;
        plan->recheck_at_start = plan->recheck;
        plan->need = plan->recheck = NEED_NONE;
        plan->outdated = false;
    } else if (step->kind == PROBE_POSTPONED) {
        runtime_want(runtime, plan->need_at_start, NULL);
        runtime_want_recheck(runtime, plan->recheck_at_start, NULL);
        core_compact(core);
    }
}
