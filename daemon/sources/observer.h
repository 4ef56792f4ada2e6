/* Turns one scan after another into facts: what changed, and what time went unobserved. */
#pragma once

#include "daemon/sources/drain_meter.h"
#include "daemon/sources/settle.h"
#include "protocol/fact.h"

#include <stdatomic.h>

struct clocks {
    int64_t wall_ms, boot_ms, slept_ms;
};

/* Only the scanner's thread uses it, except for its first member. */
struct observer {
    atomic_llong looking_since_ms; /* by the steady clock, until a scan succeeds; otherwise 0 */
    struct platform *platform;
    struct arena arena;
    const struct scan *last_scan;
    int64_t last_began_ms;
    struct clocks last_clocks;
    int64_t paused_ms;
    struct settler settler;
    struct drain_meter drain_meter;
    char *error; /* why a scan has failed since the last that succeeded */
};

struct scan_request {
    bool hinted, thorough;
    int64_t late_ms; /* how long ago it was due */
};

/* Valid until the next. A fact without a type has nothing to tell. */
struct observation {
    const char *error; /* if set, there is nothing else */
    struct fact resume, scan;
    const struct drain *drain; /* a reading of the battery, or NULL */
    bool use_changed;          /* a GPU woke, slept or took the mux: a process may be to blame */
};

void observer_init(struct observer *observer, struct platform *platform);
void observer_free(struct observer *observer);

struct observation observer_look(struct observer *observer, struct scan_request request);

/* The fact of a time without scans that ends now. `error` is NULL if they were blocked. */
struct fact blind_time_fact(struct arena *arena, int64_t blind_ms, const char *error);
