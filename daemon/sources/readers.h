/*
 * What the system tells but a scan does not read, because it is slow or restarts a GPU's idle
 * timer: the figures of the GPUs that NVML does not serve, and the sleep facts.
 */
#pragma once

#include "daemon/core/sampling.h"
#include "daemon/sources/task.h"

struct readers {
    const struct core *core;
    void (*read)(void *context, const struct fact *fact);
    void *context;

    struct task figures, sleep_facts;
    uv_timer_t timer;
    struct sampling asked; /* what the calls that wait for the next run allow */
    bool asked_for_all;    /* and not just for those that decide `busy` */
    uint64_t drivers_hash; /* when the sleep facts were last asked for */
    int64_t facts_asked_ms;
};

/* Set the first three members before. */
void readers_start(struct readers *readers, uv_loop_t *loop);
void readers_stop(struct readers *readers);

/* Call it when the core has changed. It reads what the core needs. */
void readers_review(struct readers *readers);

/* Returns a ticket of `figures`. */
uint64_t readers_ask_figures(struct readers *readers, struct sampling sampling, bool all);
