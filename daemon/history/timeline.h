/* Works out how each GPU spent a period of time. Pure: no I/O and no clock. */
#pragma once

#include "protocol/event.h"
#include "protocol/timeline.h"

struct timeline_input {
    int64_t from; /* 0: from the start of the history */
    int64_t to;
    size_t slice_count;

    const struct state *state;                            /* at the end of the period */
    struct awake_periods awake;                           /* those that have not ended by then */
    struct gpu_users ARRAY_OF(struct user_times) used_by; /* the same, by the State's GPUs */
    int64_t history_start; /* nothing is known about the time before this */
    int64_t quiet_since;   /* there has been no event after this time */

    /* Gives the events after `since` and up to the State's, oldest first, then NULL. */
    int64_t since;
    const struct event *(*read)(void *source);
    void *source;
    bool starts_at_first; /* in place of `from`, the period starts with the first of them */
};

/*
 * Times are by the clock as it is now. `clock_ms` is set to how far it was put forward in the
 * period, which then takes in events whose times are that much earlier.
 */
struct timeline timeline_build(struct arena *arena, const struct timeline_input *input,
                               int64_t *clock_ms);
