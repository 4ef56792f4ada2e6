#include "daemon/core/internal.h"

#include "daemon/core/runtime.h"
#include "daemon/core/sampling.h"
#include "daemon/core/steps.h"

#include <stdlib.h>

void core_derive(struct core *core)
{
    core->gpus = inventory_take(&core->arena, &core->cache);
    health_mark_failures(core->gpus, &core->usage);
    struct state *state = state_compose(&core->arena, &core->cache, core->gpus);
    state->late = core->late;
    core->state = core_with_usage(core, state);
    core->cache.active = core->state->active;
    array_each (gpu, core->state->gpus) {
        gpu->may_sleep = tristate_of(live_may_sleep(core, gpu));
        struct scanned_gpu *scanned =
            core->cache.scan ? array_find(core->cache.scan->gpus, id, gpu->id) : NULL;
        if (scanned)
            scanned->may_sleep = gpu->may_sleep == YES;
    }
}

void core_compact(struct core *core)
{
    struct arena old = core->arena;
    core->arena = (struct arena){0};
    core->cache = *COPY(&core->arena, cache, &core->cache);
    array_each (runtime, core->cache.runtimes) {
        runtime->plan.basis = arena_text(&core->arena, runtime->plan.basis);
        runtime->plan.cause = arena_text(&core->arena, runtime->plan.cause);
    }
    causes_move(&core->arena, &core->causes);
    activity_move(&core->arena, &core->activity);
    usage_move(&core->arena, &core->usage);
    core->late = COPY(&core->arena, lateness, core->late);
    arena_free(&old);
    core_derive(core);
}

/* The file may come from another release, so it is checked as a report would be. */
static void restore(struct arena *arena, struct cache *cache)
{
    cache->scan = scan_clean(arena, cache->scan);
    runtimes_follow(arena, &cache->runtimes, cache->scan->runtimes, false);
    array_each (runtime, cache->runtimes) {
        runtime->plan = (struct probe_plan){0};
        array_each (device, runtime->devices)
            device->facts = properties_clean(arena, runtime, device->facts);
    }
}

struct core *core_create(const struct cache *saved)
{
    struct core *core = xcalloc(1, sizeof *core);
    core->restored = saved && saved->scan;
    if (core->restored) {
        core->cache = *COPY(&core->arena, cache, saved);
        restore(&core->arena, &core->cache);
        array_each (id, core->cache.busy)
            *array_add(&core->arena, &core->usage.announced) =
                (struct announcement){*id, .busy = true, .recalled = true};
    }
    core_derive(core);
    return core;
}

void core_recall_measurements(struct core *core, const struct cache *saved)
{
    array_each (kept, saved->measured)
        if (!array_find(core->cache.measured, setup, kept->setup))
            *array_add(&core->arena, &core->cache.measured) = *kept;
    core->unsaved = true;
    core_compact(core);
}

void core_destroy(struct core *core)
{
    arena_free(&core->arena);
    free(core);
}

static struct events apply_resume(struct core *core, const struct resume *resume, int64_t now_ms)
{
    struct events events = {0};
    *array_add(&core->arena, &events) = (struct event){.type = EVENT_RESUME,
                                                       .from.time = resume->from,
                                                       .to.time = resume->to,
                                                       .cause = resume->cause,
                                                       .clock_step_ms = resume->clock_step_ms};
    awake_skip(core->cache.awake, resume->from, now_ms);
    array_each (cached, core->cache.gpus)
        if (cached->state_since)
            cached->state_since += (int64_t)number_or(resume->clock_step_ms, 0);
    if (resume->kept_running && !resume_unobserved_ms(resume))
        return events;

    const char *words =
        resume->cause ? arena_printf(&core->arena, "changed while %s", resume->cause) : NULL;
    core->causes.latest[CAUSE_RESUME] = (struct happening){words, NULL, now_ms};
    core->resumed = true;
    core->unobserved_ms = resume_unobserved_ms(resume);
    core->may_have_reset |= !resume->kept_running;
    return events;
}

void core_apply_holders(struct core *core, const struct holder_update *fact, int64_t now_ms)
{
    activity_take(&core->arena, &core->activity, fact, now_ms);
    array_each (holder, core->activity.holders->processes) {
        const struct scanned_gpu *gpu = scan_gpu(core->cache.scan, holder->gpu);
        if (holder->role || (!holder->job && gpu && gpu->state == STATE_ASLEEP))
            holder->job = NO;
        else if (gpu && holder->recent_percent.known)
            holder->job = tristate_of(load_is_work(gpu, holder->recent_percent));
    }
    awake_follow_holders(&core->arena, core->cache.awake, &core->activity, now_ms);
}

void core_apply(struct core *core, const struct fact *fact, int64_t now_ms, struct arena *arena,
                struct events *events)
{
    const struct state *before = core->state;
    struct events found = {0};
    if (fact->type == FACT_SCAN) {
        found = core_apply_scan(core, &fact->scan, now_ms);
        array_extend(&core->arena, &found, core_presume_absence(core, now_ms));
    } else if (fact->type == FACT_PROBE) {
        found = core_apply_probe(core, &fact->probe, now_ms);
    } else if (fact->type == FACT_RESUME) {
        found = apply_resume(core, &fact->resume, now_ms);
    } else if (fact->type == FACT_HOLDERS) {
        core_apply_holders(core, &fact->holders, now_ms);
    } else if (fact->type == FACT_SAMPLE) {
        usage_take(&core->arena, &core->usage, &fact->sample, before, now_ms);
    } else if (fact->type == FACT_LATE) {
        core->late = &fact->late;
    } else if (fact->type == FACT_MEASURED) {
        measured_keep(&core->arena, &core->cache, core->gpus, fact->results);
        core->unsaved = true;
    }
    core_follow_usage(core, before, &found, now_ms);

    array_each (event, found) {
        event->time = now_ms;
        event->active = core->state->active;
        event->mode = core->state->mode;
        *array_add(arena, events) = *COPY(arena, event, event);
    }
    core_compact(core);
}

const struct state *core_state(const struct core *core)
{
    return core->state;
}

const struct scan *core_scan(const struct core *core)
{
    return core->cache.scan;
}

const struct holders *core_holders(const struct core *core)
{
    return core->activity.holders;
}

struct holders *core_who(const struct core *core, struct arena *arena, int64_t now_ms)
{
    static const struct holders unseen = {.processes.known = true, .hidden = true};
    struct holders *who =
        COPY(arena, holders, core->activity.holders ? core->activity.holders : &unseen);
    jobs_merge(arena, who, &core->usage);
    who->openers = activity_openers(arena, &core->activity, now_ms);
    who->awake = awake_periods(arena, core->cache.awake, now_ms);
    return who;
}

enum tristate core_announced_busy(const struct core *core, const char *gpu)
{
    const struct announcement *said = array_find(core->usage.announced, gpu, gpu);
    return said && !said->recalled ? tristate_of(said->busy) : UNKNOWN;
}

struct facts core_repeat(const struct core *core, struct arena *arena)
{
    struct facts facts = {0};
    *array_add(arena, &facts) = (struct fact){FACT_SCAN, .scan = *core->cache.scan};
    if (core->activity.holders)
        *array_add(arena, &facts) =
            (struct fact){FACT_HOLDERS, .holders.table = *core->activity.holders};
    array_each (runtime, core->cache.runtimes)
        if (runtime->outcome.status)
            *array_add(arena, &facts) =
                (struct fact){FACT_PROBE, .probe = answer_repeat(arena, runtime)};
    if (core->usage.last.devices.count)
        *array_add(arena, &facts) = (struct fact){FACT_SAMPLE, .sample = core->usage.last};
    return facts;
}

const struct cache *core_save(struct core *core)
{
    core->unsaved = false;
    return &core->cache;
}

bool core_has_unsaved_changes(const struct core *core)
{
    return core->unsaved;
}
