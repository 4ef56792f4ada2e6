/* Applies a scan. */
#include "daemon/core/internal.h"

#include "daemon/core/runtime.h"
#include "daemon/core/steps.h"

static void forget_gpu(struct cache *cache, const char *id)
{
    array_remove_if(cached, cache->gpus, text_equal(cached->id, id));
    array_each (runtime, cache->runtimes) {
        array_remove_if(device, runtime->devices, text_equal(device->gpu, id));
        array_remove_if(covered, runtime->covered, text_equal(*covered, id));
    }
}

static struct events changes_of_removal(struct core *core, const struct known_runtime *runtime)
{
    static const struct known_runtime nothing;
    struct events events = {0};
    changes_of_runtime(&core->arena, &events, runtime, &nothing, core->state);
    array_each (event, events) {
        event->cause = arena_printf(&core->arena, "the driver %s was removed", runtime->name);
        event->certain = YES;
    }
    return events;
}

static void plan_probes(struct core *core, struct events events, int64_t now_ms)
{
    uint32_t types = core->may_have_reset ? BIT(EVENT_RESUME) : 0;
    array_each (event, events)
        types |= BIT(event->type);
    bool switched = !core->restored && types & BIT(EVENT_SWITCH);
    bool may_differ = !core->restored && types & (BIT(EVENT_RESUME) | BIT(EVENT_POWER));

    const char *cause = causes_for_probe(&core->causes, now_ms);
    array_each (runtime, core->cache.runtimes) {
        bool changed = runtime_observe(&core->arena, runtime, core->gpus);
        /* A new driver version is a better explanation than any earlier one. */
        if (changed && types & BIT(EVENT_DRIVER))
            runtime->plan.cause = NULL;
        if (changed || switched)
            runtime_want(runtime, NEED_ANSWER, cause);
        else if (may_differ)
            runtime_want_recheck(runtime, NEED_ANSWER, cause);
        else if (core->restored && !runtime->plan.would_wake)
            runtime_want_recheck(runtime, NEED_CONFIRMATION, cause);
        runtime->plan.would_delay = runtime->plan.recheck && probe_would_delay_sleep(core, runtime);
    }
}

static void explain_events(struct core *core, struct events events, const struct scan *old_scan,
                           struct number previous_ago_ms, int64_t now_ms)
{
    struct suspects suspects = suspects_of_scan(core->account.actions, previous_ago_ms, now_ms);
    causes_explain_scan(&core->arena, &core->causes, events, old_scan, core->cache.scan, &suspects,
                        now_ms);
    sleep_note_changes(core, events, old_scan);
    sleep_explain_wakes(core, events, &suspects);
    suspects_blame_kernel(&suspects, events);
    awake_follow_scan(core, events, &suspects);
    wake_runs_follow(core, events);
    suspects_dismiss(&core->account.actions, events);
}

/* A power setting that one of the two scans could not read has not been seen to change. */
static struct events compare_scans(struct core *core, struct state before,
                                   const struct scan *old_scan)
{
    const struct scan *scan = core->cache.scan;
    if (old_scan->source_unread || scan->source_unread)
        before.power.source = scan->power.source;
    if (old_scan->profile_unread || scan->profile_unread)
        before.power.profile = scan->power.profile;
    return changes_of_state(&core->arena, &before, core->state);
}

struct events core_apply_scan(struct core *core, const struct scan *scan, int64_t now_ms)
{
    struct arena *arena = &core->arena;
    struct cache *cache = &core->cache;
    const struct scan *old_scan = cache->scan;
    const struct state *old_state = core->state;

    if (scan->holders)
        holders_take(core, &(struct holder_update){.table = *scan->holders});
    core->late = NULL;
    cache->scan = scan_clean(arena, scan);
    for (size_t i = 0; old_scan && i < old_scan->gpus.count; i++)
        if (!scan_find_same(cache->scan, &old_scan->gpus.items[i]))
            forget_gpu(cache, old_scan->gpus.items[i].id);
    struct known_runtimes removed =
        runtimes_follow(arena, &cache->runtimes, cache->scan->runtimes, old_scan != NULL);
    core_derive(core);

    struct events events = {0};
    if (old_scan)
        events = compare_scans(core, *old_state, old_scan);
    if (!core->restored && !core->resumed)
        changes_between_scans(arena, &events, old_scan, cache->scan, core->state);
    explain_events(core, events, old_scan, scan->previous_ago_ms, now_ms);
    array_each (runtime, removed)
        array_extend(arena, &events, changes_of_removal(core, runtime));
    plan_probes(core, events, now_ms);
    core_derive(core);

    core->unsaved |= !old_scan || !EQUAL(state, old_state, core->state);
    core->restored = core->resumed = core->may_have_reset = false;
    core->causes.latest[CAUSE_RESUME].words = NULL;
    return events;
}
