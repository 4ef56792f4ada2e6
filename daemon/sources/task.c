#include "daemon/sources/task.h"

static void begin_run(struct task *task);

static void free_run(const struct task *task, struct task_run *run)
{
    if (run->data && task->calls->release)
        task->calls->release(run->data);
    arena_free(&run->arena);
    run->data = NULL;
}

static void work(uv_work_t *work)
{
    struct task *task = work->data;
    task->calls->run(&task->running.arena, task->running.data);
}

static void on_worked(uv_work_t *work, int status)
{
    (void)status;
    struct task *task = work->data;
    if (task->stopped) {
        free_run(task, &task->running);
        return;
    }
    task_forget(task);
    task->last = task->running;
    task->running = (struct task_run){0};
    task->delivered = task->begun;
    if (task->calls->done)
        task->calls->done(task->context, task->last.data);
    begin_run(task);
}

static void begin_run(struct task *task)
{
    if (task->running.data || task->stopped || task_is_idle(task))
        return;
    task->begun = task->asked;
    task->running.data = task->calls->prepare(task->context, &task->running.arena);
    task->work.data = task;
    if (task->running.data) {
        uv_queue_work(task->loop, &task->work, work, on_worked);
    } else {
        free_run(task, &task->running);
        task->delivered = task->begun;
    }
}

uint64_t task_request(struct task *task)
{
    uint64_t ticket = ++task->asked;
    begin_run(task);
    return ticket;
}

bool task_is_idle(const struct task *task)
{
    return task->delivered == task->asked;
}

void task_forget(struct task *task)
{
    free_run(task, &task->last);
}

void task_stop(struct task *task)
{
    task->stopped = true;
    task_forget(task);
}
