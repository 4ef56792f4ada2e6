/* Work on files, done off the loop, that is called late if the disk does not answer in time. */
#pragma once

#include <stdbool.h>
#include <uv.h>

struct disk_job {
    void (*run)(void *context);     /* on a worker thread */
    void (*done)(void *context);    /* on the loop, however late */
    void (*overdue)(void *context); /* on the loop, every few seconds while it is late */
    void *context;

    bool running, late;
    uv_work_t work;
    uv_timer_t deadline;
};

/* Set the first four members before. */
void disk_job_init(struct disk_job *job, uv_loop_t *loop);
void disk_job_close(struct disk_job *job);

/* It must not be running. */
void disk_job_start(struct disk_job *job);

/* Has `overdue` called soon. It must be late. */
void disk_job_remind(struct disk_job *job);

/* Runs the loop until the job is done or late. False if it is late. */
bool disk_job_await(struct disk_job *job);
