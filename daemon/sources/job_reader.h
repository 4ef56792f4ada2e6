/*
 * What the sampler reads on a worker thread, because it can hang: the jobs that the kernel lists,
 * and who the listed processes are.
 */
#pragma once

#include "daemon/core/core.h"
#include "daemon/sources/task.h"

struct job_reader {
    const struct core *core;
    /* On the loop. `kernel_jobs` is NULL if there are only new identities. */
    void (*read)(struct job_reader *reader, const struct sample *kernel_jobs);

    struct task task;
    uv_timer_t timer;
    const struct sample *sample; /* whose processes the next run is to identify */
    int64_t began_ms;            /* of the latest run, by the steady clock */
    int64_t seen_ms;             /* when a sample last showed the processes that are known */
    bool brings_news;            /* callers should wait for that run */
};

/* Set the first two members before. */
void job_reader_start(struct job_reader *reader, uv_loop_t *loop);
void job_reader_stop(struct job_reader *reader);

/* Call it after each scan: it reads twice a second while the kernel lists a process. */
void job_reader_follow(struct job_reader *reader);

/* Names the sample's processes that it knows, and starts to look up the others. */
void job_reader_identify(struct job_reader *reader, struct arena *arena, struct sample *sample);

/* False for a moment, while a run is under way. */
bool job_reader_is_current(const struct job_reader *reader);
