/* Every event exactly once, or a gap, even if the daemon restarts or disconnects a slow reader. */
#pragma once

#include "client/connection/history_pages.h"
#include "client/connection/query.h"

enum news {
    NEWS_EVENT,
    NEWS_STATE,
    NEWS_LOST, /* the daemon has gone; later calls wait for it, but never start it */
    NEWS_TIMED_OUT,
    NEWS_ENDED, /* by `failure`, if that is set; otherwise nobody reads standard output */
};

struct subscription {
    const char *socket;            /* as for locate_running */
    bool ends_with_output;         /* once nobody reads standard output */
    bool detects_freeze;           /* in seconds, because someone is waiting */
    bool never_pings;              /* so that nothing wakes the program between events */
    struct connection *connection; /* NULL while the daemon is away */
    int64_t seq;                   /* of the last event, or FROM_THE_START for only new events */
    struct received event, state;  /* the newest of each; no State while the daemon is away */
    struct failure failure;
    char *stream;
    int retry_ms;
    bool state_asked;
    unsigned asked_parts; /* without any, an old State will do */
};

/* Set the members up to `seq` first. Gives NEWS_STATE or NEWS_ENDED. */
enum news subscription_open(struct subscription *subscription);
enum news subscription_next(struct subscription *subscription, int64_t deadline_ms);

/* Asks for a NEWS_STATE, unless one is on its way. Events go on meanwhile. */
void subscription_query(struct subscription *subscription, struct query query);

void subscription_close(struct subscription *subscription);
