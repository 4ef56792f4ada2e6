/* Decides when each runtime is probed, and hands over the answers. */
#pragma once

#include "base/list.h"
#include "daemon/core/core.h"
#include "protocol/status.h"

#include <uv.h>

struct scheduler_calls {
    /* Asks for a scan, after which scheduler_run must be called. */
    void (*request_scan)(void *context);
    void (*tell)(void *context, const struct fact *fact);
    void *context;
};

struct scheduler {
    const struct core *core;
    struct scheduler_calls calls;
    int64_t interval_ms; /* 0 for none */
    int64_t timeout_ms;
    uv_timer_t timer;
    struct list probes;
    uint64_t starts;       /* how many probes have been started */
    int64_t scan_asked_ms; /* when a due probe began to wait for its scan, or 0 */
};

/* Set the first four members before. */
void scheduler_start(struct scheduler *scheduler, uv_loop_t *loop);
void scheduler_stop(struct scheduler *scheduler);

/* Starts what is due. Only a fresh scan can tell that nothing will be woken. */
void scheduler_run(struct scheduler *scheduler);

/* Sets the timer that asks for that scan. A job or a display can make a probe due. */
void scheduler_review(struct scheduler *scheduler);

/* Has these APIs probed at the next run; those in `waking` even if that wakes a GPU. */
void scheduler_refresh(struct scheduler *scheduler, unsigned apis_asked, unsigned waking);

/*
 * A caller takes a ticket, and waits for the probes that a change or a refresh has called for: for
 * each runtime, until none is called for, or until one that started after the ticket has ended.
 */
uint64_t scheduler_ticket(const struct scheduler *scheduler);

bool scheduler_has_served(const struct scheduler *scheduler, uint64_t ticket, unsigned apis_asked);

/* Whether no probe can start, because the scan that must come first is stuck. */
bool scheduler_lacks_scan(const struct scheduler *scheduler);

struct probes_totals scheduler_totals(const struct scheduler *scheduler, struct arena *arena);
