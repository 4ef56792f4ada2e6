/* Each time that a GPU is busy: whose jobs it ran, and for how long. */
#include "daemon/core/internal.h"

#include <inttypes.h>

#define JOB_LIMIT 64   /* per GPU; of more, the start is not kept */
#define TIME_LIMIT 64  /* beyond it, two times of one user are joined */
#define NAMING_MS 2000 /* a job is listed a moment before its user is known */

static struct user_time *find_user(struct user_times times, struct number uid)
{
    array_each (time, times)
        if (number_or(time->uid, -1) == number_or(uid, -1))
            return time;
    return NULL;
}

static void count_until(struct busy_time *busy, int64_t until_ms)
{
    int64_t ms = until_ms > busy->counted_to ? until_ms - busy->counted_to : 0;
    array_each (time, busy->current) {
        time->ms += ms / (int64_t)busy->current.count;
        time->to = until_ms > time->to ? until_ms : time->to;
    }
    busy->counted_to = until_ms;
}

/* The two that are closest to each other, so that little is blurred. */
static void join_two(struct user_times *times)
{
    struct user_time *first = NULL, *second = NULL;
    array_each (time, *times) {
        size_t later_count = times->count - (size_t)(time - times->items) - 1;
        struct user_time *next =
            find_user((struct user_times){time + 1, .count = later_count}, time->uid);
        if (next && (!first || next->to - time->from < second->to - first->from))
            first = time, second = next;
    }
    if (!first)
        return;
    first->ms += second->ms;
    first->to = second->to;
    array_remove_if(time, *times, time == second);
}

static void close_current(struct arena *arena, struct busy_time *busy)
{
    array_each (time, busy->current) {
        if (time->ms > (time->uid.known ? 0 : NAMING_MS))
            *array_add(arena, &busy->earlier) = *time;
        if (busy->earlier.count > TIME_LIMIT)
            join_two(&busy->earlier);
    }
    busy->current = (struct user_times){0};
}

static void follow_users(struct core *core, struct busy_time *busy, struct holder_list jobs)
{
    struct user_times users = {0};
    array_each (job, jobs)
        if (!find_user(users, job->uid))
            *array_add(&core->arena, &users) =
                (struct user_time){job->user, job->uid, .from = core->now_ms, .to = core->now_ms};
    if (!jobs.count) /* its load or its memory shows one */
        *array_add(&core->arena, &users) =
            (struct user_time){.from = core->now_ms, .to = core->now_ms};

    bool same = users.count == busy->current.count;
    array_each (user, users) {
        struct user_time *known = find_user(busy->current, user->uid);
        same &= known != NULL;
        if (known && user->user)
            known->user = user->user;
    }
    if (same)
        return;
    close_current(&core->arena, busy);
    busy->current = users;
    core->unsaved = true;
}

static void follow_jobs(struct core *core, struct busy_time *busy, struct holder_list jobs,
                        bool saw_start)
{
    struct running_jobs now = {0};
    array_each (job, jobs) {
        if (job->pid <= 0 || now.count == JOB_LIMIT)
            continue;
        int64_t since = saw_start && busy->jobs.count < JOB_LIMIT ? core->now_ms : 0;
        array_each (known, busy->jobs)
            since = known->process.pid == job->pid ? known->since : since;
        *array_add(&core->arena, &now) = (struct running_job){holder_process(job), since};
    }
    if (now.count) {
        busy->jobs = now;
        busy->jobs_ended_at = 0;
        busy->interrupted = false;
    } else if (!busy->jobs_ended_at && !busy->interrupted) {
        busy->jobs_ended_at = core->now_ms;
    }
}

static void follow_gpu(struct core *core, const struct gpu *gpu)
{
    struct busy_times *all = &core->cache.busy_times;
    struct busy_time *busy = array_find(*all, gpu, gpu->id);
    if (!busy && gpu->busy != YES)
        return;
    if (!busy)
        *(busy = array_add(&core->arena, all)) = (struct busy_time){.gpu = gpu->id};
    count_until(busy, core->now_ms);
    if (gpu->busy == UNKNOWN)
        return;

    struct holder_list jobs = {0};
    array_each (holder, core->account.processes)
        if (holder->job == YES && text_equal(holder->gpu, gpu->id))
            *array_add(&core->arena, &jobs) = *holder;
    const struct gpu_account *own = account_of(core, gpu->id);
    follow_jobs(core, busy, jobs,
                own->announced != UNKNOWN && !own->recalled && !busy->interrupted);
    if (gpu->busy == YES)
        follow_users(core, busy, jobs);
}

void busy_follow(struct core *core)
{
    array_remove_if(busy, core->cache.busy_times, !state_gpu(core->state, busy->gpu));
    array_each (gpu, core->state->gpus)
        follow_gpu(core, gpu);
}

struct user_times busy_users_until(struct arena *arena, const struct busy_time *busy,
                                   int64_t until_ms)
{
    struct busy_time *copy = COPY(arena, busy_time, busy);
    count_until(copy, until_ms);
    close_current(arena, copy);
    return copy->earlier;
}

/* Of the jobs that ended last, the one that ran longest. */
static void name_last_job(struct core *core, struct event *event, const struct busy_time *busy)
{
    const struct running_job *last = NULL;
    array_each (job, busy->jobs)
        last = !last || job->since < last->since ? job : last;
    if (!last)
        return;
    bool remains = holders_search(core->account.processes, busy->gpu, last->process.pid);
    event->process = &last->process;
    event->cause = arena_printf(&core->arena, "%s (pid %" PRId64 ") %s",
                                last->process.name ? last->process.name : "a process",
                                last->process.pid, remains ? "stopped using it" : "ended");
    if (last->since && busy->jobs_ended_at >= last->since)
        event->ran_ms = number_of((double)(busy->jobs_ended_at - last->since));
}

void busy_end(struct core *core, struct events events)
{
    array_each (event, events) {
        const struct busy_time *busy =
            event->type == EVENT_IDLE ? array_find(core->cache.busy_times, gpu, event->gpu) : NULL;
        if (!busy)
            continue;
        event->used_by = busy_users_until(&core->arena, busy, core->now_ms);
        if (!event->cause)
            name_last_job(core, event, busy);
    }
    array_remove_if(busy, core->cache.busy_times,
                    account_of(core, busy->gpu)->announced != YES &&
                        state_gpu(core->state, busy->gpu)->busy != YES);
    core->cache.busy_times.known = true;
}

static void shift_times(struct user_times times, int64_t step_ms)
{
    array_each (time, times) {
        time->from += step_ms;
        time->to += step_ms;
    }
}

void busy_skip(struct core *core, const struct resume *resume)
{
    int64_t step_ms = (int64_t)number_or(resume->clock_step_ms, 0);
    array_each (busy, core->cache.busy_times) {
        shift_times(busy->current, step_ms);
        shift_times(busy->earlier, step_ms);
        array_each (job, busy->jobs)
            job->since += job->since ? step_ms : 0;
        busy->jobs_ended_at += busy->jobs_ended_at ? step_ms : 0;
        busy->counted_to += step_ms;
        count_until(busy, resume->to - resume_unobserved_ms(resume));
        busy->counted_to = resume->to;
        busy->interrupted |= resume_unobserved_ms(resume) > 0;
    }
}
