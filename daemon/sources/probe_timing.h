/* When one runtime's probe may next start: the routine, back-off and the rate limit. */
#pragma once

#include "daemon/core/core.h"

#define NEVER INT64_MAX

/* Times are by the steady clock. */
struct probe_timing {
    bool refreshing; /* a refresh asked for it, so no back-off applies */
    bool may_wake;   /* that refresh allowed waking */
    int64_t started_ms, ended_ms;
    int64_t postponed_ms; /* since when every run has been postponed, or 0 */
    size_t failures_in_a_row;

    /* Each start moves one of these on, and they may run only so far ahead of the clock. */
    int64_t changes_used_ms, refreshes_used_ms;
};

/* `interval_ms` is that of routine probes, or 0 for none. */
int64_t probe_timing_due_ms(const struct probe_timing *timing, const struct probe_need *need,
                            int64_t interval_ms);

void probe_timing_started(struct probe_timing *timing, const struct probe_need *need,
                          int64_t now_ms);
