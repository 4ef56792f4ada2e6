#include "base/text.h"
#include "daemon/core/internal.h"

#include <stdlib.h>

#define HOLD_LIMIT 64
#define SHOWN_LIMIT 16
#define NOTICE_MS (5 * SECOND_MS) /* a wake and its cause may be seen this far apart */

/* These names are part of the cache file's format. */
static const struct field counted_hold_fields[] = {
    {MERGED_FIELD(counted_hold, time, held_time)},
    {TIME_FIELD(counted_hold, released_at)},
    {FIELD(counted_hold, idle)},
    {FIELD(counted_hold, may_have_worked), .presence = OPTIONAL},
    {FIELD(counted_hold, had_context), .presence = OPTIONAL},
    {TIME_FIELD(counted_hold, used_at), .presence = OPTIONAL},
    {FIELD(counted_hold, seen_idle), .presence = OPTIONAL},
};
static const struct schema counted_hold_schema = {STRUCT_SCHEMA(counted_hold, counted_hold_fields)};

static const struct field awake_time_fields[] = {
    {FIELD(awake_time, gpu)},
    {TIME_FIELD(awake_time, since)},
    {TIME_FIELD(awake_time, counted_to)},
    {ARRAY_FIELD(awake_time, holds, counted_hold), .presence = REQUIRED},
    {POINTER_FIELD(awake_time, woken_by, process), .presence = OPTIONAL},
    {FIELD(awake_time, traced), .presence = OPTIONAL},
    {POINTER_FIELD(awake_time, other_use, other_use), .presence = OPTIONAL},
    {POINTER_FIELD(awake_time, first_reason, first_reason), .presence = OPTIONAL},
    {ARRAY_FIELD(awake_time, current, charge), .presence = OPTIONAL},
    {ARRAY_FIELD(awake_time, previous, charge), .presence = OPTIONAL},
    {TIME_FIELD(awake_time, current_since), .presence = OPTIONAL},
    {FIELD(awake_time, current_is_certain), .presence = OPTIONAL},
    {ARRAY_FIELD(awake_time, charges, charge), .presence = OPTIONAL},
};
const struct schema awake_time_schema = {STRUCT_SCHEMA(awake_time, awake_time_fields)};

static int64_t held_ms(const struct awake_time *awake, const struct counted_hold *hold,
                       int64_t now_ms)
{
    bool grows = !hold->released_at && awake->counted_to && now_ms > awake->counted_to;
    return hold->time.ms + (grows ? now_ms - awake->counted_to : 0);
}

static void count_to(struct awake_time *awake, int64_t now_ms)
{
    array_each (hold, awake->holds)
        hold->time.ms = held_ms(awake, hold, now_ms);
    awake->counted_to = now_ms;
}

static bool is_idle(const struct counted_hold *hold)
{
    return hold->idle || hold->may_have_worked == NO || hold->had_context == NO;
}

static struct counted_hold *other_run(struct counted_holds holds, const struct counted_hold *run)
{
    array_each (hold, holds)
        if (hold != run && is_idle(hold) == is_idle(run) &&
            process_is_same_program(&hold->time.process, &run->time.process))
            return hold;
    return NULL;
}

/* Frees a hold that has ended: one whose time can go to another run, or else the shortest. */
static struct counted_hold *make_room(struct counted_holds holds)
{
    struct counted_hold *shortest = NULL;
    array_each (hold, holds) {
        struct counted_hold *other = hold->released_at ? other_run(holds, hold) : NULL;
        if (other) {
            other->time.ms += hold->time.ms;
            return hold;
        }
        if (hold->released_at && (!shortest || hold->time.ms < shortest->time.ms))
            shortest = hold;
    }
    return shortest;
}

/* NULL if there is no room for another. */
static struct counted_hold *hold_of(struct arena *arena, struct awake_time *awake,
                                    const struct holder *holder, bool at_wake)
{
    array_each (hold, awake->holds)
        if (hold->time.process.pid == holder->pid &&
            (!hold->released_at || text_equal(hold->time.process.name, holder->name)))
            return hold;
    struct counted_hold *hold =
        awake->holds.count < HOLD_LIMIT ? array_add(arena, &awake->holds) : make_room(awake->holds);
    if (hold)
        *hold = (struct counted_hold){.idle = at_wake};
    return hold;
}

/* Engine time tells nothing of computing, sound or monitoring, nor of a Mac's holders. */
static bool engine_time_tells_all(const struct holder *holder)
{
    return holder->files.count && !holder->role && !holder_has_compute_file(holder) &&
           !holder_has_file(holder, SOUND_FILE_PREFIX);
}

static void note_work(struct counted_hold *hold, const struct holder *holder)
{
    if (holder->job == YES || !engine_time_tells_all(holder) || number_or(holder->engine_ms, 0) > 0)
        hold->may_have_worked = YES;
    else if (hold->may_have_worked == UNKNOWN && holder->utilization_percent.known)
        hold->may_have_worked = NO;
}

static bool is_listed_anywhere(struct gpu_samples samples, int64_t pid)
{
    array_each (sample, samples)
        if (holders_find(sample->processes, pid))
            return true;
    return false;
}

/* A CUDA program opens every card, but keeps awake only those that NVML lists it on. */
static void note_context(const struct core *core, struct counted_hold *hold, const char *gpu_id)
{
    struct gpu_samples samples = core->account.samples.devices;
    const struct gpu_sample *sample = array_find(samples, id, gpu_id);
    const struct gpu *gpu = state_gpu(core->state, gpu_id);
    if (!sample || !sample->processes.known || !gpu || !gpu_has_nvml(gpu))
        return;
    if (holders_find(sample->processes, hold->time.process.pid))
        hold->had_context = YES;
    else if (hold->had_context == UNKNOWN && is_listed_anywhere(samples, hold->time.process.pid))
        hold->had_context = NO;
}

/* amdgpu leaves out the engine time of a process that has had none. */
static bool is_measured(const struct core *core, const struct holder *holder)
{
    const struct gpu *gpu = state_gpu(core->state, holder->gpu);
    const struct gpu_account *own = array_find(core->account.gpus, gpu, holder->gpu);
    if (gpu && gpu_has_nvml(gpu))
        return own && !own->stale && (holder->job == NO || holder->utilization_percent.known);
    return holder->utilization_percent.known ||
           (gpu && driver_is(gpu->driver, "amdgpu") && holder->memory_bytes.known &&
            !holder->engine_ms.known);
}

static void note_use(const struct core *core, struct counted_hold *hold,
                     const struct holder *holder, int64_t acted_ms)
{
    bool works = holder_works(holder);
    int64_t used_ms = works ? core->now_ms : acted_ms;
    hold->used_at = used_ms > hold->used_at ? used_ms : hold->used_at;
    hold->seen_idle = !works && (hold->seen_idle || is_measured(core, holder));
}

static void release(struct counted_hold *hold, int64_t now_ms)
{
    hold->released_at = now_ms;
    hold->used_at = hold->used_at ? now_ms : 0;
}

static void follow(struct core *core, struct awake_time *awake, bool at_wake,
                   int64_t active_since_ms)
{
    const struct account *account = &core->account;
    if (!account->table)
        return;
    array_each (hold, awake->holds)
        if (!hold->released_at &&
            !holders_search(account->processes, awake->gpu, hold->time.process.pid))
            release(hold, awake->counted_to);
    array_each (holder, account->processes) {
        if (!text_equal(holder->gpu, awake->gpu) || role_is_desktop(holder->role) || !holder->pid)
            continue;
        struct counted_hold *hold = hold_of(&core->arena, awake, holder, at_wake);
        if (!hold)
            return;
        hold->time.process = holder_process(holder);
        hold->released_at = 0;
        note_work(hold, holder);
        note_context(core, hold, awake->gpu);
        int64_t acted_ms =
            actions_last_ms(account->actions, ~BIT(ACTION_RELEASED), awake->gpu, holder->pid);
        acted_ms = acted_ms >= active_since_ms ? acted_ms : 0;
        hold->idle =
            hold->idle && holder->job != YES && !holder_has_compute_file(holder) && !acted_ms;

        /* A descriptor that was inherited or received comes with no open. */
        bool is_new = awake->since && holder->since >= awake->since;
        bool is_waker = awake->woken_by && awake->woken_by->pid == holder->pid;
        if (at_wake && !awake->woken_by)
            acted_ms = 0;
        if ((is_waker || acted_ms) && acted_ms < awake->since)
            acted_ms = awake->since;
        note_use(core, hold, holder, acted_ms ? acted_ms : is_new ? holder->since : 0);
    }
}

/* On a loaded machine, the open that woke a GPU may be told after the scan that saw it awake. */
static void find_late_waker(struct core *core, struct awake_time *awake)
{
    if (awake->woken_by || awake->traced || (awake->other_use && awake->other_use->by_firmware))
        return;
    array_each (action, core->account.actions) {
        if (action->kind == ACTION_RELEASED || !action->process.pid ||
            action->at_ms >= awake->since || action->at_ms < awake->since - NOTICE_MS ||
            !text_equal(action->gpu, awake->gpu))
            continue;
        awake->woken_by = COPY(&core->arena, process, &action->process);
        awake->other_use = NULL;
        wake_runs_withdraw(core, awake->gpu, awake->since);
        return;
    }
}

void awake_follow_processes(struct core *core)
{
    array_each (awake, core->cache.awake) {
        count_to(awake, core->now_ms);
        find_late_waker(core, awake);
        follow(core, awake, false, awake->since - NOTICE_MS);
    }
}

static int compare_longest_first(const void *a, const void *b)
{
    const struct held_time *left = a;
    const struct held_time *right = b;
    if (left->ms != right->ms)
        return left->ms > right->ms ? -1 : 1;
    return (left->process.pid > right->process.pid) - (left->process.pid < right->process.pid);
}

static void sort_times(struct held_times times)
{
    if (times.count)
        qsort(times.items, times.count, sizeof *times.items, compare_longest_first);
}

/* In a list that is too long, each program's runs become one, so that a poller hides no other. */
static struct held_times shorten(struct held_times times)
{
    sort_times(times);
    if (times.count <= SHOWN_LIMIT)
        return times;
    struct held_times programs = {times.items, .known = true};
    array_each (time, times) {
        struct held_time *same = programs.items;
        while (same < programs.items + programs.count &&
               !process_is_same_program(&same->process, &time->process))
            same++;
        if (same < programs.items + programs.count)
            same->ms += time->ms;
        else
            programs.items[programs.count++] = *time;
    }
    sort_times(programs);
    programs.count = programs.count < SHOWN_LIMIT ? programs.count : SHOWN_LIMIT;
    return programs;
}

/* An idle holder counts only if the GPU fell asleep right after it let go. */
static struct held_times list_holds(struct arena *arena, const struct awake_time *awake, bool slept,
                                    int64_t now_ms)
{
    struct held_times times = {.known = true};
    for (size_t i = 0; awake && i < awake->holds.count; i++) {
        const struct counted_hold *hold = &awake->holds.items[i];
        if (!is_idle(hold) || (slept && now_ms - hold->released_at <= SLEEP_DELAY_MS))
            *array_add(arena, &times) = (struct held_time){
                *COPY(arena, process, &hold->time.process), held_ms(awake, hold, now_ms)};
    }
    return shorten(times);
}

static bool is_awake(const struct gpu *gpu)
{
    return gpu && gpu->state == STATE_AWAKE;
}

static struct awake_time *begin(struct core *core, const char *gpu_id)
{
    struct awake_time *awake = array_add(&core->arena, &core->cache.awake);
    *awake = (struct awake_time){gpu_id, .counted_to = core->now_ms, .current_since = core->now_ms};
    return awake;
}

static void set_other_use(struct core *core, struct awake_time *awake, struct other_use use)
{
    awake->other_use = COPY(&core->arena, other_use, &use);
}

/* A cause that is certain, such as a display or a setting, lasts, and is a reason of its own. */
static void note_wake(struct core *core, struct awake_time *awake, const struct event *event,
                      const struct suspects *suspects)
{
    bool by_kernel = text_equal(event->cause, CAUSE_KERNEL);
    awake->since = core->now_ms;
    awake->woken_by = event->process;
    awake->traced = event->certain == YES && (event->process || by_kernel);
    bool was_watched = !core->restored && !core->resumed;
    if (was_watched && event->cause && !event->process && (by_kernel || event->certain != YES))
        set_other_use(core, awake, (struct other_use){event->cause, NULL, core->now_ms, by_kernel});
    follow(core, awake, true, suspects->earliest_ms);
}

/* NVIDIA's firmware tells the driver of each such change, even while the card is awake. */
static void note_power_change(struct core *core, struct awake_time *awake,
                              const struct happening *change)
{
    const struct gpu *gpu = state_gpu(core->state, awake->gpu);
    bool is_new = change->at_ms == core->now_ms;
    bool woke_it = !awake->woken_by && llabs(change->at_ms - awake->since) <= NOTICE_MS &&
                   (is_new || (awake->since == core->now_ms && awake->other_use &&
                               text_equal(awake->other_use->words, change->words)));
    if (change->words && (woke_it || (is_new && driver_is(gpu->driver, "nvidia"))))
        set_other_use(core, awake, (struct other_use){change->words, NULL, core->now_ms, true});
}

void awake_follow_scan(struct core *core, struct events events, const struct suspects *suspects)
{
    struct awake_times *all = &core->cache.awake;
    array_each (event, events) {
        const struct awake_time *ending = array_find(*all, gpu, event->gpu);
        if (event->type == EVENT_SLEEP)
            event->held_by = list_holds(&core->arena, ending, true, core->now_ms);
        if (ending && (event->type == EVENT_SLEEP || event->type == EVENT_REMOVED))
            event->charges = charges_at_sleep(core, ending);
        if (event->type == EVENT_SLEEP || event->type == EVENT_WAKE || event->type == EVENT_REMOVED)
            array_remove_if(awake, *all, text_equal(awake->gpu, event->gpu));
        if (event->type == EVENT_WAKE)
            note_wake(core, begin(core, event->gpu), event, suspects);
    }
    array_remove_if(awake, *all, !is_awake(state_gpu(core->state, awake->gpu)));
    array_each (gpu, core->state->gpus)
        if (is_awake(gpu) && !array_find(*all, gpu, gpu->id))
            begin(core, gpu->id);
    array_each (awake, *all) {
        note_power_change(core, awake, &core->causes.latest[CAUSE_PROFILE]);
        note_power_change(core, awake, &core->causes.latest[CAUSE_SOURCE]);
    }
}

void awake_skip(struct core *core, const struct resume *resume)
{
    int64_t step_ms = (int64_t)number_or(resume->clock_step_ms, 0);
    /* The last moment that was observed, by the clock as it was then. */
    int64_t end_ms = resume->from - (step_ms < 0 ? step_ms : 0);
    array_each (awake, core->cache.awake) {
        count_to(awake, resume->from < core->now_ms ? resume->from : core->now_ms);
        awake->charges = charges_until(&core->arena, awake, end_ms);
        array_each (charge, awake->charges) {
            charge->from += step_ms;
            charge->to += step_ms;
        }
        awake->counted_to = awake->current_since = core->now_ms;
    }
}

struct awake_period awake_evidence(struct arena *arena, const struct awake_time *awake)
{
    struct awake_period period = {awake->gpu, awake->since, .woken_by = awake->woken_by,
                                  .traced = awake->traced, .other_use = awake->other_use};
    array_each (hold, awake->holds)
        if (hold->used_at)
            *array_add(arena, &period.uses) =
                (struct use){hold->time.process, hold->used_at, hold->seen_idle};
    return period;
}

struct awake_period awake_period_of(struct arena *arena, const struct awake_time *awake,
                                    int64_t now_ms)
{
    struct awake_period period = awake_evidence(arena, awake);
    period.held_by = list_holds(arena, awake, false, now_ms);
    period.charges = charges_until(arena, awake, now_ms);
    return *COPY(arena, awake_period, &period);
}
