#include "base/text.h"
#include "daemon/core/internal.h"

#define RUN_LIMIT 16
#define SHORTEST_RUN 3
#define LONGEST_GAP_MS (15 * MINUTE_MS) /* some firmware wakes a card at each percent of charge */
#define GRACE_MS (5 * SECOND_MS)

bool repetition_goes_on(int64_t count, int64_t first_ms, int64_t last_ms, int64_t now_ms)
{
    return count < SHORTEST_RUN ||
           now_ms - last_ms <= 2 * (last_ms - first_ms) / (count - 1) + GRACE_MS;
}

/* Wakes are less even than polls, since one that comes while the GPU is awake is not seen. */
static bool has_ended(const struct wake_run *run, int64_t now_ms)
{
    return now_ms < run->last || now_ms - run->last > LONGEST_GAP_MS ||
           !repetition_goes_on(run->count, run->first, run->last, now_ms - SLEEP_DELAY_MS);
}

static struct wake_run *find_run(struct wake_runs runs, const struct event *wake)
{
    array_each (run, runs)
        if (wake_run_is_of(run, wake->gpu, wake->process))
            return run;
    return NULL;
}

static void count_wake(struct core *core, const struct event *wake)
{
    struct wake_runs *runs = &core->account.wake_runs;
    struct wake_run run = {wake->gpu, wake->process, 1, core->now_ms, core->now_ms};
    const struct wake_run *old = find_run(*runs, wake);
    if (old) {
        run.count += old->count;
        run.first = old->first;
    }
    old = !old && runs->count == RUN_LIMIT ? runs->items : old;
    array_remove_if(each, *runs, each == old);
    *array_add(&core->arena, runs) = run;
}

/* A display, a charger and the like are the user's own doing, however often they come. */
void wake_runs_follow(struct core *core, struct events events)
{
    array_remove_if(run, core->account.wake_runs, has_ended(run, core->now_ms));
    array_each (event, events)
        if (event->type == EVENT_WAKE &&
            (event->process || !event->cause || text_equal(event->cause, CAUSE_KERNEL)))
            count_wake(core, event);
}

void wake_runs_withdraw(struct core *core, const char *gpu_id, int64_t at_ms)
{
    struct wake_run *run = find_run(core->account.wake_runs, &(struct event){.gpu = gpu_id});
    if (run && run->last == at_ms)
        run->count--;
    array_remove_if(each, core->account.wake_runs, !each->count);
}

struct wake_runs wake_runs_now(struct arena *arena, const struct account *account, int64_t now_ms)
{
    struct wake_runs runs = {0};
    array_each (run, account->wake_runs)
        if (run->count >= SHORTEST_RUN && !has_ended(run, now_ms))
            *array_add(arena, &runs) = *COPY(arena, wake_run, run);
    return runs;
}
