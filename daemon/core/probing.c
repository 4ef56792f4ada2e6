/* Tells the scheduler which probes are needed and allowed, and hears which are running. */
#include "daemon/core/internal.h"

#include "daemon/core/runtime.h"

static bool touches_sleeper(const struct known_runtime *runtime, struct known_gpus gpus)
{
    array_each (gpu, gpus)
        if (gpu->can_sleep && !gpu->scan.guest && runtime_touches(runtime, gpu))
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

bool core_outlook(const struct core *core, size_t index, struct probe_outlook *outlook)
{
    const struct known_runtime *runtime = used_runtime(core, index);
    if (!runtime)
        return false;
    enum runtime_status status = runtime_status(runtime);
    *outlook = (struct probe_outlook){
        .api = runtime->api,
        .name = runtime->name,
        .library = runtime->manifest ? runtime->manifest : runtime->library,
        .needed = runtime->plan.need != NEED_NONE,
        .would_wake = runtime->plan.would_wake,
        .touches_sleeper = touches_sleeper(runtime, core->gpus),
        .premature = runtime->plan.premature,
        .absent = status == RUNTIME_ABSENT,
        .failing = status_is_failing(status) && status != RUNTIME_DENIED,
    };
    return true;
}

void core_refresh(struct core *core, unsigned apis_asked, bool wake, int64_t now_ms)
{
    array_each (runtime, core->cache.runtimes)
        if (apis_asked & BIT(runtime->api))
            runtime_want(runtime, NEED_CONFIRMATION, NULL);
    if (wake)
        core->causes.latest[CAUSE_REFRESH] =
            (struct happening){"whichgpu was asked to wake it", NULL, now_ms};
    core_compact(core);
}

struct texts core_probe_may_wake(const struct core *core, enum api api, const char *name,
                                 struct arena *arena)
{
    struct texts folders = {0};
    const struct known_runtime *runtime = runtime_find(core->cache.runtimes, api, name);
    array_each (gpu, core->gpus)
        if (runtime && gpu->scan.syspath && gpu->scan.driver && gpu->scan.state == STATE_AWAKE &&
            kind_is_discrete(gpu->scan.kind) && !gpu->scan.guest && runtime_touches(runtime, gpu))
            *array_add(arena, &folders) = arena_text(arena, gpu->scan.syspath);
    return folders;
}

void core_probe_started(struct core *core, enum api api, const char *name)
{
    struct known_runtime *runtime = runtime_find(core->cache.runtimes, api, name);
    if (runtime) {
        runtime->plan.need_at_start = runtime->plan.need;
        runtime->plan.need = NEED_NONE;
        runtime->plan.running = true;
        runtime->plan.outdated = false;
    }
}

void core_probe_postponed(struct core *core, enum api api, const char *name)
{
    struct known_runtime *runtime = runtime_find(core->cache.runtimes, api, name);
    if (runtime) {
        runtime->plan.running = false;
        runtime_want(runtime, runtime->plan.need_at_start, NULL);
        core_compact(core);
    }
}

bool core_probe_ended(struct core *core, enum api api, const char *name)
{
    struct known_runtime *runtime = runtime_find(core->cache.runtimes, api, name);
    if (runtime && runtime->plan.outdated)
        runtime->plan.running = false;
    return runtime && runtime->plan.running;
}
