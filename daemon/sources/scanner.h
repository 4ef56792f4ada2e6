/*
 * Scans the machine on a thread of its own, which is also the daemon's only timer: while nothing
 * changes, that thread wakes once per interval and the loop never does.
 */
#pragma once

#include "daemon/sources/observer.h"
#include "daemon/sources/worker.h"

struct scanner_calls {
    /* On the loop, after a scan that found a change or was asked for. `facts` may be empty. */
    void (*scanned)(void *context, struct facts facts);
    /* On the scanner's thread, after every scan. True has `scanned` called. */
    bool (*needs_attention)(void *context);
    void *context;
    /* On the scanner's thread, before it tells that a GPU woke, slept or took the display. */
    void (*use_changed)(void *context, const struct scan *scan);
    /* On the loop, once, when scans are found to fail or block. The next scan ends that. */
    void (*late)(void *context, const struct fact *fact);
    /* On the scanner's thread, with a reading of the battery. */
    void (*drained)(void *context, const struct drain *reading);
    /* On the loop, just before `scanned`, while `delivered` still leaves out that scan. */
    void (*before_scanned)(void *context);
};

struct scanner {
    struct scanner_calls calls;
    int64_t interval_ms;
    uint64_t delivered; /* the newest ticket whose scan has reached the loop */

    struct observer observer;
    struct worker worker;
    uv_timer_t watchdog; /* runs only while someone may be waiting for a scan */
    bool is_late;        /* `late` has been called, and no scan has come since */

    atomic_llong due_ms;   /* of the next scan */
    atomic_llong slept_ms; /* how long the machine had slept at the last scan that was on time */

    /* The worker's lock guards these. */
    bool hinted, thorough;
    char *error; /* why the last scan failed */
};

/* Set the first two members before. */
void scanner_start(struct scanner *scanner, uv_loop_t *loop);

/* False if the thread hangs. It is then left as it is, and so is all that it may use. */
bool scanner_stop(struct scanner *scanner);

/* Has `late` called if it is time. An idle loop has no timer, so call this before answering. */
void scanner_check_lateness(struct scanner *scanner);

/* Whether the machine has gone unwatched for a while, as in the moment after a resume. */
bool scanner_is_behind(const struct scanner *scanner);

/* Asks for a scan that begins after this call. `delivered` reaches the ticket once one succeeds. */
uint64_t scanner_request(struct scanner *scanner, bool thorough);
