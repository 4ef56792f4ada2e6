/* Turns the growth of a client's GPU time into its load. No I/O and no clock. */
#pragma once

#include "protocol/holders.h"

struct load_mark {
    int64_t at_ms;
    double busy_ms;
};

/* Zeroed, it has no reading. */
struct load_history {
    int64_t read_ms, grew_ms;
    double busy_ms;            /* summed over all readings */
    struct load_mark marks[8]; /* the oldest first */
    size_t mark_count;
};

/* `busy_ms` is the growth since the last reading, and 0 for the first. */
void load_history_add(struct load_history *history, double busy_ms, int64_t now_ms);

/* Over the last second or two. Unknown until two readings are far enough apart. */
struct number load_percent(const struct load_history *history);

/*
 * Over the last five seconds, or as many of them as were measured if the client may be older. It is
 * above 0 if the client has worked at all in that time.
 */
double load_recent_percent(const struct load_history *history, bool is_new);

/* To a tenth, and at most 100: work on several engines at once can add up to more. */
struct number load_round_percent(double percent);
