/* One GPU's time awake, while it lasts. The cache file holds it from one run to the next. */
#pragma once

#include "protocol/awake.h"
#include "protocol/times.h"

struct counted_hold {
    struct held_time time;
    int64_t released_at; /* 0 while it holds the GPU */
    bool idle;           /* it held the GPU while that slept, and has not been seen to use it */
    enum tristate may_have_worked; /* NO while its engine time is measured and has not grown */
    enum tristate had_context;     /* NO while NVML has listed it only on other cards */
    int64_t used_at;               /* these two as in struct use; 0 if it has done nothing */
    bool seen_idle;
};
struct counted_holds ARRAY_OF(struct counted_hold);

struct awake_time {
    const char *gpu;
    int64_t since, counted_to;
    struct counted_holds holds;

    const struct process *woken_by; /* these three as in struct awake_period */
    bool traced;
    const struct other_use *other_use;

    const struct first_reason *first_reason; /* as of the last fact */

    /* Who shares the time from `current_since` on, and who did before. Their times are unused. */
    struct charges current, previous;
    int64_t current_since, checked_at;
    bool current_is_certain;
    struct charges charges; /* up to `current_since` */
};
struct awake_times ARRAY_OF(struct awake_time);

extern const struct schema awake_time_schema;

/* What the reasons need of it. It shares text with `awake`. */
struct awake_period awake_evidence(struct arena *arena, const struct awake_time *awake);

/* As clients see it. */
struct awake_period awake_period_of(struct arena *arena, const struct awake_time *awake,
                                    int64_t now_ms);
