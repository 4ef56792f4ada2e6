#include "daemon/history/disk_job.h"

#define DISK_TIMEOUT_MS 3000

static void run(uv_work_t *work)
{
    const struct disk_job *job = work->data;
    job->run(job->context);
}

static void on_done(uv_work_t *work, int status)
{
    (void)status;
    struct disk_job *job = work->data;
    job->running = job->late = false;
    uv_timer_stop(&job->deadline);
    job->done(job->context);
}

static void on_deadline(uv_timer_t *timer)
{
    struct disk_job *job = timer->data;
    job->late = true;
    job->overdue(job->context);
}

void disk_job_init(struct disk_job *job, uv_loop_t *loop)
{
    uv_timer_init(loop, &job->deadline);
    job->work.data = job->deadline.data = job;
}

void disk_job_close(struct disk_job *job)
{
    uv_close((uv_handle_t *)&job->deadline, NULL);
}

void disk_job_start(struct disk_job *job)
{
    job->running = true;
    uv_update_time(job->deadline.loop);
    uv_timer_start(&job->deadline, on_deadline, DISK_TIMEOUT_MS, DISK_TIMEOUT_MS);
    uv_queue_work(job->deadline.loop, &job->work, run, on_done);
}

void disk_job_remind(struct disk_job *job)
{
    /* A timer of 0 would run again before any client does. */
    uv_timer_start(&job->deadline, on_deadline, 1, DISK_TIMEOUT_MS);
}

bool disk_job_await(struct disk_job *job)
{
    while (job->running && !job->late)
        uv_run(job->deadline.loop, UV_RUN_ONCE);
    return !job->late;
}
