#include "daemon/sources/demand.h"

#include "base/text.h"
#include "protocol/times.h"

#define FRESH_MS 950               /* a sample that arrived longer ago may be a second old */
#define OPEN_DELAY_MS 500          /* most openers have gone by then, and find the driver free */
#define TOOL_MS (15 * SECOND_MS)   /* how long nvidia-smi may need the driver to itself */
#define LINGER_MS 1500             /* a program opens its files before it is listed */
#define CONTEXT_MS (3 * SECOND_MS) /* the same, for one that is known to use CUDA */
#define SETTLE_MS (2 * SECOND_MS)
#define UNASKED_RETRIES 3

static const int64_t retry_delays_ms[] = {1000, 4000, 16000, 64000};

struct sampling demand_sampling(const struct demand *demand, int64_t now_ms)
{
    return (struct sampling){demand->may_wake, now_ms < demand->context_until_ms};
}

bool demand_is_met(const struct demand *demand, int64_t now_ms)
{
    return demand->answered_ms && now_ms - demand->answered_ms < FRESH_MS && !demand->may_wake;
}

static bool is_asked_for(const struct demand *demand, int64_t now_ms)
{
    return demand->asked_ms && now_ms - demand->asked_ms < SAMPLER_KEEP_MS;
}

bool demand_is_wanted(const struct demand *demand, const struct core *core, int64_t now_ms)
{
    return demand->owed || demand->may_wake || is_asked_for(demand, now_ms) ||
           now_ms < demand->linger_until_ms ||
           (core_state(core)->sampler.status != RUNTIME_ABSENT && live_cuda_in_use(core));
}

/* Resetting a card and changing MIG fail while anybody else has the driver open. */
static bool tool_has_just_started(const struct core *core)
{
    const struct holders *holders = core_holders(core);
    for (size_t i = 0; holders && i < holders->processes.count; i++) {
        const struct holder *holder = &holders->processes.items[i];
        if (text_equal(holder->name, "nvidia-smi") && wall_clock_ms() - holder->since < TOOL_MS)
            return !live_cuda_in_use(core);
    }
    return false;
}

bool demand_is_due(const struct demand *demand, const struct core *core, int64_t now_ms)
{
    if (demand->asked_ms > demand->answered_ms && is_asked_for(demand, now_ms))
        return !demand->failures_in_a_row || !demand_is_met(demand, now_ms);
    return demand->may_wake || (now_ms >= demand->start_after_ms && !tool_has_just_started(core));
}

bool demand_is_settled(const struct demand *demand, int64_t now_ms)
{
    return !demand->owed_since_ms || now_ms - demand->owed_since_ms >= SETTLE_MS;
}

void demand_owe_sample(struct demand *demand, int64_t now_ms)
{
    demand->owed = true;
    demand->owed_since_ms = now_ms;
    demand->start_after_ms = demand->failures_in_a_row ? demand->answered_ms + FRESH_MS : 0;
}

/* A pid of 0 matches any. */
static bool has_cuda_program(const struct holders *holders, int64_t pid)
{
    array_each (holder, holders->processes)
        if ((!pid || holder->pid == pid) && holder_is_cuda_program(holder))
            return true;
    return false;
}

void demand_note_holders(struct demand *demand, const struct holder_update *fact, int64_t now_ms)
{
    bool opened = false;
    bool by_cuda = !demand->saw_holders && has_cuda_program(&fact->table, 0);
    demand->saw_holders = true;
    array_each (open, fact->opens) {
        if (!text_starts_with(open->file, NVIDIA_FILE_PREFIX))
            continue;
        opened = true;
        by_cuda |= open->process.pid && has_cuda_program(&fact->table, open->process.pid);
    }
    if (by_cuda)
        demand->context_until_ms = now_ms + CONTEXT_MS;
    if (!opened)
        return;
    if (!demand->failures_in_a_row && (by_cuda || !demand->owed))
        demand->start_after_ms = now_ms + (by_cuda ? 0 : OPEN_DELAY_MS);
    demand->owed = true;
    demand->linger_until_ms = now_ms + LINGER_MS;
}

void demand_cancel(struct demand *demand)
{
    demand->owed = demand->may_wake = false;
    demand->owed_since_ms = 0;
}

void demand_note_answer(struct demand *demand, int64_t now_ms)
{
    demand_cancel(demand);
    demand->answered_ms = now_ms;
}

void demand_note_failure(struct demand *demand, enum runtime_status status, int64_t now_ms)
{
    size_t earlier = demand->failures_in_a_row++;
    size_t last = COUNT(retry_delays_ms) - 1;
    demand_note_answer(demand, now_ms);
    demand->owed = status_is_failing(status) && earlier < UNASKED_RETRIES;
    demand->start_after_ms = now_ms + retry_delays_ms[earlier < last ? earlier : last];
}
