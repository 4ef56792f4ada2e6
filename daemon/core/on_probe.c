/* Applies a probe's answer. */
#include "daemon/core/internal.h"

#include "daemon/core/runtime.h"
#include "daemon/core/steps.h"

/* One API's answer can tell which GPU another API's device is. */
static void rejoin_devices(struct core *core)
{
    struct known_gpus gpus = inventory_take(&core->arena, &core->cache);
    array_each (runtime, core->cache.runtimes)
        join_devices(&core->arena, runtime->devices, gpus);
    core_derive(core);
}

/* It can also reveal a GPU that the scan cannot see, for which an unused driver is needed. */
static void observe_unused(struct core *core)
{
    array_each (runtime, core->cache.runtimes)
        if (runtime->plan.unused)
            runtime_observe(&core->arena, runtime, core->gpus);
}

static void update_plan(struct known_runtime *runtime, bool answered, struct known_gpus gpus)
{
    struct probe_plan *plan = &runtime->plan;
    plan->premature = plan->just_changed && answered && runtime_misses_a_gpu(runtime, gpus);
    plan->just_changed = false;
    if (!plan->need && !plan->recheck && !plan->premature &&
        !status_is_failing(runtime_status(runtime)))
        plan->cause = NULL;
}

struct events core_apply_probe(struct core *core, const struct probe_answer *fact, int64_t now_ms)
{
    struct arena *arena = &core->arena;
    struct events events = {0};
    struct known_runtime *runtime = runtime_find(core->cache.runtimes, fact->api, fact->name);
    if (!runtime)
        return events;

    struct known_runtime *before = COPY(arena, known_runtime, runtime);
    const struct state *old_state = core->state;
    answer_take(arena, runtime, fact, core->gpus, now_ms);
    if (!runtime->plan.running)
        runtime->plan.need = runtime->plan.recheck = NEED_NONE;
    runtime->plan.running = false;
    rejoin_devices(core);
    observe_unused(core);

    if (before->outcome.status || before->installed)
        events = changes_of_state(arena, old_state, core->state);
    changes_of_runtime(arena, &events, before, runtime, core->state);
    causes_explain_probe(arena, events, &before->answer, &runtime->answer, runtime->plan.cause);
    update_plan(runtime, fact->outcome.status == RUNTIME_OK, core->gpus);

    /* A new time alone is not worth a write. */
    before->probed_at = runtime->probed_at;
    core->unsaved |= !EQUAL(known_runtime, before, runtime);
    return events;
}

/* The outcome that needs no probe, if there is one. */
static struct probe_outcome presume_outcome(struct arena *arena,
                                            const struct known_runtime *runtime)
{
    const struct probe_plan *plan = &runtime->plan;
    enum runtime_status status = runtime_status_of_missing_file(runtime);
    if (plan->unused && plan->need != NEED_NONE)
        return (struct probe_outcome){RUNTIME_ABSENT, .error = "it is for no GPU that is here"};
    bool needs_answer = plan->need == NEED_ANSWER || plan->recheck == NEED_ANSWER;
    if (!needs_answer || !plan->would_wake || plan->running || runtime->found_anyway)
        return (struct probe_outcome){0};
    if (runtime->lacks_loader)
        return (struct probe_outcome){status, .error = "the loader was not found"};
    if (status == RUNTIME_FAILED)
        return (struct probe_outcome){
            status, .error = arena_printf(arena, "%s was not found", runtime->library)};
    return (struct probe_outcome){.status = status};
}

struct events core_presume_absence(struct core *core, int64_t now_ms)
{
    struct events events = {0};
    array_each (runtime, core->cache.runtimes) {
        struct probe_answer fact = {runtime->api, runtime->name,
                                    .outcome = presume_outcome(&core->arena, runtime)};
        if (fact.outcome.status)
            array_extend(&core->arena, &events, core_apply_probe(core, &fact, now_ms));
    }
    return events;
}
