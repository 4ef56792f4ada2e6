/*
 * Keeps the table of holders on a thread of its own, so that looking at processes delays neither a
 * scan nor a client. The thread sleeps until a device file is opened or closed, or somebody asks.
 */
#pragma once

#include "daemon/platform.h"
#include "daemon/sources/worker.h"

struct holder_watch {
    /* On the loop, when the table has changed or `delivered` has grown. `facts` may be empty. */
    void (*looked)(void *context, struct facts facts);
    void *context;
    uint64_t delivered; /* the newest ticket that has been answered */
    bool late;          /* it was answered from an old table, because the thread is stuck */

    uv_timer_t deadline;
    uint64_t timed_ticket;
    struct worker worker;

    /* The thread's input */
    struct arena scan_arena;
    const struct scan *scan;
    bool scan_is_new;
    struct tickets changes; /* one for each call of holder_watch_explain */
};

/* Set the first two members before. */
void holder_watch_start(struct holder_watch *watch, uv_loop_t *loop);

/* False if its thread hangs. The process must then exit without waiting for that. */
bool holder_watch_stop(struct holder_watch *watch);

/* Says which GPUs there are. Nothing is watched before the first call. */
void holder_watch_set_scan(struct holder_watch *watch, const struct scan *scan);

/*
 * Asks for the table to be brought up to date, and for use to be measured for the next ten
 * seconds. Returns a ticket, to compare with `delivered`. It is answered within three seconds.
 */
uint64_t holder_watch_request(struct holder_watch *watch);

/*
 * For the scanner's thread, when a GPU woke, slept or took the display: waits, for at most half a
 * second, until whoever has just opened a GPU is among the facts that wait for the loop.
 */
void holder_watch_explain(struct holder_watch *watch, const struct scan *scan);

/* Delivers the facts that are waiting, so that they reach the core before a scan does. */
void holder_watch_flush(struct holder_watch *watch);
