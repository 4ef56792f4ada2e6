#include "daemon/core/internal.h"

#include "daemon/core/runtime.h"
#include "daemon/core/steps.h"

#include <stdlib.h>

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
    account_move(&core->arena, &core->account);
    core->late = COPY(&core->arena, lateness, core->late);
    arena_free(&old);
    core_derive(core);
}

/* The file may come from another release, so it is checked as a fact would be. */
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
            *array_add(&core->arena, &core->account.gpus) =
                (struct gpu_account){*id, .announced = YES, .recalled = true};
        faults_recall(core, saved->faults);
    }
    core_derive(core);
    return core;
}

void core_recall(struct core *core, const struct cache *saved)
{
    array_each (kept, saved->measured)
        if (!array_find(core->cache.measured, setup, kept->setup))
            *array_add(&core->arena, &core->cache.measured) = *kept;
    array_each (cordon, saved->cordons)
        if (!array_find(core->cache.cordons, gpu, cordon->gpu))
            *array_add(&core->arena, &core->cache.cordons) = *cordon;
    if (text_equal(saved->boot_id, core->cache.boot_id))
        faults_recall(core, saved->faults);
    faults_remember(core);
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
                                                       .certain = YES,
                                                       .clock_step_ms = resume->clock_step_ms};
    awake_skip(core, resume);
    busy_skip(core, resume);
    array_each (cached, core->cache.gpus)
        if (cached->state_since)
            cached->state_since += (int64_t)number_or(resume->clock_step_ms, 0);
    if (resume->kept_running && !resume_unobserved_ms(resume))
        return events;

    const char *words =
        resume->cause ? arena_printf(&core->arena, "changed while %s", resume->cause) : NULL;
    core->causes.latest[CAUSE_RESUME] = (struct happening){words, NULL, now_ms};
    array_each (own, core->account.gpus)
        own->stale = true;
    core->resumed = true;
    core->unobserved_ms = resume_unobserved_ms(resume);
    core->may_have_reset |= !resume->kept_running;
    return events;
}

void core_apply(struct core *core, const struct fact *fact, int64_t now_ms, struct arena *arena,
                struct events *events)
{
    const struct state *before = core->state;
    struct events found = {0};
    core->now_ms = now_ms;
    if (fact->type == FACT_PROBE_STEP) { /* it changes nothing of the machine */
        core_apply_probe_step(core, &fact->step);
        return;
    }
    if (fact->type == FACT_SCAN) {
        found = core_apply_scan(core, &fact->scan, now_ms);
        array_extend(&core->arena, &found, core_presume_absence(core, now_ms));
    } else if (fact->type == FACT_PROBE) {
        found = core_apply_probe(core, &fact->probe, now_ms);
    } else if (fact->type == FACT_RESUME) {
        found = apply_resume(core, &fact->resume, now_ms);
    } else if (fact->type == FACT_HOLDERS) {
        holders_take(core, &fact->holders);
    } else if (fact->type == FACT_SAMPLE) {
        samples_take(core, &fact->sample);
        if (fact->sleep_facts)
            sleep_take_facts(core, fact->sleep_facts);
    } else if (fact->type == FACT_CORDON) {
        found = health_take_cordon(core, &fact->cordon);
    } else if (fact->type == FACT_BOOT) {
        faults_note_boot(core, fact->boot_id);
    } else if (fact->type == FACT_LATE) {
        core->late = &fact->late;
    } else if (fact->type == FACT_MEASURED) {
        measured_keep(&core->arena, &core->cache, core->gpus, fact->results);
        core->unsaved = true;
    }
    account_follow(core, before, &found);

    array_each (event, found) {
        event->time = now_ms;
        event->certain = event->cause ? tristate_of(event->certain == YES) : UNKNOWN;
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
    return core->account.table;
}

struct facts core_repeat(const struct core *core, struct arena *arena)
{
    struct facts facts = {0};
    *array_add(arena, &facts) = (struct fact){FACT_SCAN, .scan = *core->cache.scan};
    if (core->account.table)
        *array_add(arena, &facts) =
            (struct fact){FACT_HOLDERS, .holders.table = *core->account.table};
    array_each (runtime, core->cache.runtimes)
        if (runtime->outcome.status)
            *array_add(arena, &facts) =
                (struct fact){FACT_PROBE, .probe = answer_repeat(arena, runtime)};
    if (core->account.samples.devices.count || core->account.sleep_facts)
        *array_add(arena, &facts) = (struct fact){FACT_SAMPLE, .sample = core->account.samples,
                                                  .sleep_facts = core->account.sleep_facts};
    array_each (cordon, core->cache.cordons)
        *array_add(arena, &facts) = (struct fact){FACT_CORDON, .cordon = *cordon};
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
