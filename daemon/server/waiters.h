/* Calls that are answered with State, but only once something has happened. */
#pragma once

#include "daemon/pipeline.h"
#include "daemon/server/rpc.h"
#include "daemon/sources/sources.h"

/* What a call waits for, in this order. */
enum {
    AWAIT_REFRESH = 1, /* a new scan, which then calls for every probe */
    AWAIT_WAKING = 2,  /* even those that wake a GPU */
    AWAIT_PROBES = 4,
    AWAIT_REPLAY_END = 8,
    /* And always for what has been learned by then to be published. */
};

struct waiters {
    const struct pipeline *pipeline;
    struct sources *sources;
    struct list calls;
    int64_t started_ms;
    uv_timer_t timer; /* notices what gets stuck, of which there is no other sign */
};

void waiters_start(struct waiters *waiters, const struct pipeline *pipeline,
                   struct sources *sources);
void waiters_stop(struct waiters *waiters);

/* Only the probes of the APIs in the call's `apis` parameter count, if it has one. */
void waiters_add(struct waiters *waiters, struct call *call, unsigned awaited);

/* Call it after a scan, before the scheduler runs. */
void waiters_scanned(struct waiters *waiters);

/* Answers the calls that have nothing more to wait for. */
void waiters_review(struct waiters *waiters);
