#include "daemon/core/internal.h"
#include "daemon/core/steps.h"

/* These names are part of a bug report's format. */
static const struct field gpu_account_fields[] = {
    {FIELD(gpu_account, gpu), .presence = REQUIRED},
    {TIME_FIELD(gpu_account, sampled_at)},
    {FIELD(gpu_account, has_figures), .presence = OPTIONAL},
    {FIELD(gpu_account, stale), .presence = OPTIONAL},
    {FIELD(gpu_account, unowned_memory), .presence = OPTIONAL},
    {TIME_FIELD(gpu_account, unowned_load_since), .presence = OPTIONAL},
};
const struct schema gpu_account_schema = {STRUCT_SCHEMA(gpu_account, gpu_account_fields)};

void account_move(struct arena *arena, struct account *account)
{
    struct account old = *account;
    *account = (struct account){.table = COPY(arena, holders, old.table),
                                .samples = *COPY(arena, sample, &old.samples),
                                .sleep_facts = COPY(arena, sleep_facts, old.sleep_facts)};
    array_each (action, old.actions)
        *array_add(arena, &account->actions) =
            (struct action){action->kind,
                            arena_text(arena, action->gpu),
                            *COPY(arena, process, &action->process),
                            arena_text(arena, action->started_by),
                            action->at_ms,
                            arena_text(arena, action->sysfs_file)};
    array_each (opener, old.openers)
        *array_add(arena, &account->openers) = *COPY(arena, opener, opener);
    array_each (run, old.wake_runs)
        *array_add(arena, &account->wake_runs) = *COPY(arena, wake_run, run);
    array_each (own, old.gpus)
        *array_add(arena, &account->gpus) = *COPY(arena, gpu_account, own);
}

struct gpu_account *account_of(struct core *core, const char *gpu_id)
{
    struct gpu_account *own = array_find(core->account.gpus, gpu, gpu_id);
    if (!own)
        *(own = array_add(&core->arena, &core->account.gpus)) =
            (struct gpu_account){gpu_id, .quiet_since = core->now_ms};
    return own;
}

/* A failure, or its end, may change the active GPU and the mode. */
static struct events follow_failures(struct core *core)
{
    const struct state *before = core->state;
    if (!health_mark_failures(core->gpus, core->account.samples.devices))
        return (struct events){0};
    core_derive(core);
    core->unsaved = true;
    struct events events = changes_of_state(&core->arena, before, core->state);
    array_each (event, events)
        event->cause = CAUSE_HEALTH;
    return events;
}

static void remember_busy(struct core *core)
{
    struct texts busy = {.known = true};
    array_each (own, core->account.gpus) {
        core->unsaved |= (own->announced == YES) != texts_contain(core->cache.busy, own->gpu);
        if (own->announced == YES)
            *array_add(&core->arena, &busy) = own->gpu;
    }
    core->cache.busy = busy;
}

void account_follow(struct core *core, const struct state *before, struct events *events)
{
    if (!core->cache.scan || core->restored)
        return;
    array_remove_if(own, core->account.gpus, !state_gpu(core->state, own->gpu));
    samples_expire(core, before);
    struct events consequences = follow_failures(core);
    jobs_judge(core);
    jobs_note_figures(core);
    core_derive_jobs(core);

    health_announce(&core->arena, events, before, core->state);
    array_extend(&core->arena, events, consequences);
    busy_follow(core);
    jobs_announce(core, events);
    busy_end(core, *events);
    remember_busy(core);
    faults_remember(core);

    sampling_follow(core);
    awake_follow_processes(core);
    charges_follow(core);
}

static int64_t sooner(int64_t a_ms, int64_t b_ms)
{
    return a_ms && (!b_ms || a_ms < b_ms) ? a_ms : b_ms;
}

int64_t core_due_ms(const struct core *core)
{
    int64_t due_ms = 0;
    array_each (own, core->account.gpus) {
        /* An event that is overdue waits for a sample to confirm it, and not for the time. */
        int64_t event_ms = own->wrong_since + SHORTEST_JOB_MS;
        due_ms = sooner(due_ms, own->wrong_since && event_ms > core->now_ms ? event_ms : 0);
        due_ms = sooner(due_ms, samples_expiry_ms(core, own));
    }
    array_each (awake, core->cache.awake)
        due_ms = sooner(due_ms, charges_due_ms(awake));
    /* A bug report's core has taken no fact, and its time stands still. */
    return core->restored || !core->now_ms ? 0 : due_ms;
}

struct holders *core_who(const struct core *core, struct arena *arena, int64_t now_ms)
{
    const struct account *account = &core->account;
    struct holders all = account->table ? *account->table : (struct holders){.hidden = true};
    all.processes = account->processes;
    struct holders *who = COPY(arena, holders, &all);
    array_remove_if(process, who->processes, process->pid <= 0);
    who->hidden |= who->processes.count < all.processes.count;
    who->openers = openers_now(arena, account, now_ms);
    who->waking = wake_runs_now(arena, account, now_ms);
    array_each (awake, core->cache.awake)
        *array_add(arena, &who->awake) = awake_period_of(arena, awake, now_ms);
    return who;
}

struct gpu_briefs core_briefs(const struct core *core, struct arena *arena)
{
    struct gpu_briefs briefs = {.known = true};
    array_each (gpu, core->state->gpus) {
        const struct cached_gpu *cached = array_find(core->cache.gpus, id, gpu->id);
        const struct awake_time *awake = array_find(core->cache.awake, gpu, gpu->id);
        struct gpu_brief *brief = array_add(arena, &briefs);
        *brief =
            (struct gpu_brief){gpu->id,     gpu->name,  gpu->kind,
                               gpu->active, gpu->state, .since = cached ? cached->state_since : 0};
        if (gpu->state == STATE_AWAKE && awake && awake->first_reason)
            brief->reason = *awake->first_reason;
    }
    return briefs;
}

enum tristate core_announced_busy(const struct core *core, const char *gpu_id)
{
    const struct gpu_account *own = array_find(core->account.gpus, gpu, gpu_id);
    return own && !own->recalled ? own->announced : UNKNOWN;
}

struct user_times core_used_by(const struct core *core, struct arena *arena, const char *gpu_id,
                               int64_t now_ms)
{
    const struct busy_time *busy = array_find(core->cache.busy_times, gpu, gpu_id);
    return busy ? busy_users_until(arena, busy, now_ms) : (struct user_times){0};
}

const struct live *core_figures(const struct core *core, const char *gpu_id)
{
    const struct gpu_sample *sample = array_find(core->account.samples.devices, id, gpu_id);
    return sample ? sample->live : NULL;
}
