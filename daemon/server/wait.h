/*
 * The one way for a call to wait: it passes through a list of stages, each with its own name and
 * deadline. Nobody has to say when to look again, since every turn of the loop does.
 */
#pragma once

#include "base/list.h"
#include "protocol/schema.h"

#include <uv.h>

struct call;
struct daemon; /* only passed on */

struct stage {
    const char *name; /* it completes "the daemon is stuck in" */
    /* Asks for what the stage waits for. Returns how long that may take; 0 skips the stage. */
    int64_t (*begin)(struct daemon *daemon, struct call *call);
    bool (*is_over)(const struct daemon *daemon, struct call *call);
    bool may_run_out; /* its deadline is only a limit, and passing it is no fault */
};

/* One call's wait. */
struct call_wait {
    uint32_t stages; /* a BIT for each index in the table. They are taken in that order */
    void (*answer)(struct daemon *daemon, struct call *call);
    bool is_patient;  /* a stuck stage is left behind, and does not fail the call */
    int64_t limit_ms; /* by the steady clock, for all of it; or 0 */

    /* What the stages and the answer need of the parameters. */
    unsigned apis, parts;
    bool wake, must_know, asks_again;

    struct list link;
    const struct stage *stage; /* NULL between two */
    int64_t began_ms, deadline_ms;
    uint64_t ticket;   /* for the present stage's own use */
    uint32_t passed;   /* the stages that ended in time */
    const char *stuck; /* the name of the first that did not */
};

struct waits {
    struct daemon *daemon;
    const struct stage *table;
    struct list calls;
    uv_timer_t timer;
};

/* Set the first two members before. */
void waits_start(struct waits *waits, uv_loop_t *loop);
void waits_stop(struct waits *waits);

/* Set the first members of the call's wait before. It may be answered before this returns. */
void waits_add(struct waits *waits, struct call *call);

/* Call it before the loop sleeps. Returns whether any call got further. */
bool waits_review(struct waits *waits);
