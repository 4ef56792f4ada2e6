/* Decides when the machine has settled: a scan is as many readings as it takes to be sure of one.
 */
#pragma once

#include "daemon/platform.h"

#define BLIND_MS 3000 /* without a scan that succeeds, after which State counts as late */

/* What one scan leaves for the next. Zeroed at first. */
struct settler {
    unsigned stuck_gpus; /* in transit, and for longer than it was waited for */
};

/*
 * A reading that does not catch the machine halfway through a change from `last`, which may be
 * NULL. If the change was `announced`, its burst of notifications has ended already. It may sleep.
 * `arena` must be empty.
 */
struct machine_reading settled_reading(struct settler *settler, struct platform *platform,
                                       struct arena *arena, const struct scan *last,
                                       enum read_depth depth, bool announced);
