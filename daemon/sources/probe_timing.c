#include "daemon/sources/probe_timing.h"

#define PREMATURE_RETRY_MS 2000
#define POSTPONED_RETRY_MS 500

/* After a burst, probes start this far apart. Refreshes cannot use up the burst of changes. */
#define RATE_LIMIT_MS INT64_C(1000)
#define BURST_OF_CHANGES 5
#define BURST_OF_REFRESHES 10

/* The wait after each failure in a row. Every try keeps a GPU awake, so one that can sleep gets
 * fewer. */
static const int64_t retry_delays_ms[] = {1000, 4000, 16000, 64000, 256000};
#define RETRIES_IF_IT_CAN_SLEEP 3

static int64_t later(int64_t a_ms, int64_t b_ms)
{
    return a_ms > b_ms ? a_ms : b_ms;
}

static int64_t routine_delay_ms(const struct probe_timing *timing, const struct probe_need *need,
                                int64_t interval_ms)
{
    size_t retries = need->touches_sleeper ? RETRIES_IF_IT_CAN_SLEEP : COUNT(retry_delays_ms);
    if (need->failing && timing->failures_in_a_row && timing->failures_in_a_row <= retries)
        return retry_delays_ms[timing->failures_in_a_row - 1];
    if (need->premature)
        return PREMATURE_RETRY_MS;
    if (!interval_ms || need->touches_sleeper || need->would_delay || need->absent)
        return NEVER;
    return later(interval_ms, need->failing ? retry_delays_ms[COUNT(retry_delays_ms) - 1] : 0);
}

static int64_t wanted_ms(const struct probe_timing *timing, const struct probe_need *need,
                         int64_t interval_ms)
{
    if (timing->refreshing)
        return timing->refreshes_used_ms - (BURST_OF_REFRESHES - 1) * RATE_LIMIT_MS;
    /* After a failure, even a burst of changes must wait before it loads the driver again. */
    if (need->needed)
        return later(timing->changes_used_ms - (BURST_OF_CHANGES - 1) * RATE_LIMIT_MS,
                     timing->failures_in_a_row ? timing->started_ms + retry_delays_ms[0] : 0);
    int64_t delay_ms = routine_delay_ms(timing, need, interval_ms);
    return delay_ms == NEVER ? NEVER : timing->ended_ms + delay_ms;
}

int64_t probe_timing_due_ms(const struct probe_timing *timing, const struct probe_need *need,
                            int64_t interval_ms)
{
    if (need->would_wake && !timing->may_wake)
        return NEVER;
    return later(wanted_ms(timing, need, interval_ms),
                 timing->postponed_ms ? timing->started_ms + POSTPONED_RETRY_MS : 0);
}

void probe_timing_started(struct probe_timing *timing, const struct probe_need *need,
                          int64_t now_ms)
{
    if (timing->refreshing)
        timing->refreshes_used_ms = later(timing->refreshes_used_ms, now_ms) + RATE_LIMIT_MS;
    else if (need->needed)
        timing->changes_used_ms = later(timing->changes_used_ms, now_ms) + RATE_LIMIT_MS;
    timing->refreshing = timing->may_wake = false;
    timing->started_ms = now_ms;
}
