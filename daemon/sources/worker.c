#include "daemon/sources/worker.h"

#include "protocol/times.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define QUEUED_LIMIT 64 /* facts that the loop has yet to take */
#define SHORTAGE_PAUSE_MS 50
#define NANOSECONDS_PER_MS UINT64_C(1000000)

enum { READ_END, WRITE_END };

void worker_lock(struct worker *worker)
{
    uv_mutex_lock(&worker->mutex);
}

void worker_unlock(struct worker *worker)
{
    uv_mutex_unlock(&worker->mutex);
}

/* The pipe holds one byte while `woken` is set, and else none, so neither end ever blocks. */
void worker_wake(struct worker *worker)
{
    if (!worker->woken && !worker->ended)
        worker->woken = write(worker->wake_pipe[WRITE_END], "", 1) == 1;
}

uint64_t worker_request(struct worker *worker)
{
    worker_wake(worker);
    return ++worker->tickets.issued;
}

bool worker_take(struct worker *worker)
{
    char byte;
    if (worker->woken)
        worker->woken = read(worker->wake_pipe[READ_END], &byte, 1) != 1;
    worker->tickets.taken = worker->tickets.issued;
    return !worker->stopping;
}

void worker_wait(struct worker *worker, int fd, int64_t timeout_ms)
{
    struct pollfd watched[] = {{worker->wake_pipe[READ_END], POLLIN, 0}, {fd, POLLIN, 0}};
    int64_t end_ms = steady_clock_ms() + timeout_ms;
    for (int64_t left_ms = timeout_ms; timeout_ms < 0 || left_ms > 0;
         left_ms = end_ms - steady_clock_ms()) {
        int part_ms = timeout_ms < 0 ? -1 : left_ms < INT_MAX ? (int)left_ms : INT_MAX;
        int ready = poll(watched, COUNT(watched), part_ms);
        if (ready < 0 && errno != EINTR) {
            uv_sleep(SHORTAGE_PAUSE_MS);
            return;
        }
        if (ready > 0 || (ready == 0 && part_ms < INT_MAX))
            return;
    }
}

bool worker_await(struct worker *worker, int64_t end_ms)
{
    int64_t left_ms = end_ms - steady_clock_ms();
    return left_ms > 0 && uv_cond_timedwait(&worker->progress, &worker->mutex,
                                            (uint64_t)left_ms * NANOSECONDS_PER_MS) == 0;
}

void worker_announce(struct worker *worker)
{
    uv_cond_broadcast(&worker->progress);
}

void worker_add_fact(struct worker *worker, const struct fact *fact)
{
    if (!fact->type)
        return;
    while (!worker->stopping && worker->facts.count >= QUEUED_LIMIT) {
        worker_publish(worker, false);
        uv_cond_wait(&worker->progress, &worker->mutex);
    }
    *array_add(&worker->arena, &worker->facts) = *COPY(&worker->arena, fact, fact);
}

void worker_publish(struct worker *worker, bool serves)
{
    if (serves)
        worker->tickets.served = worker->tickets.taken;
    if (!worker->stopping)
        uv_async_send(&worker->wake_loop);
}

void worker_flush(struct worker *worker)
{
    worker_lock(worker);
    struct arena arena = worker->arena;
    struct facts facts = worker->facts;
    uint64_t served = worker->tickets.served;
    worker->arena = (struct arena){0};
    worker->facts = (struct facts){0};
    if (facts.count >= QUEUED_LIMIT)
        worker_announce(worker);
    worker_unlock(worker);

    worker->deliver(worker->context, facts, served);
    arena_free(&arena);
}

static void on_published(uv_async_t *handle)
{
    worker_flush(handle->data);
}

static void run_thread(void *context)
{
    struct worker *worker = context;
    worker->run(worker->context);
    worker_lock(worker);
    worker->ended = true;
    worker_announce(worker);
    worker_unlock(worker);
}

void worker_start(struct worker *worker, uv_loop_t *loop)
{
    uv_mutex_init(&worker->mutex);
    uv_cond_init(&worker->progress);
    uv_async_init(loop, &worker->wake_loop, on_published);
    worker->wake_loop.data = worker;
    if (pipe(worker->wake_pipe) < 0)
        abort();
    fcntl(worker->wake_pipe[READ_END], F_SETFD, FD_CLOEXEC);
    fcntl(worker->wake_pipe[WRITE_END], F_SETFD, FD_CLOEXEC);
    if (uv_thread_create(&worker->thread, run_thread, worker) != 0)
        abort();
}

bool worker_stop(struct worker *worker, int64_t timeout_ms)
{
    int64_t end_ms = steady_clock_ms() + timeout_ms;
    worker_lock(worker);
    worker->stopping = true;
    worker_wake(worker);
    worker_announce(worker);
    while (!worker->ended && worker_await(worker, end_ms))
        continue;
    bool ended = worker->ended;
    worker_unlock(worker);
    uv_close((uv_handle_t *)&worker->wake_loop, NULL);
    return ended;
}

void worker_free(struct worker *worker)
{
    uv_thread_join(&worker->thread);
    close(worker->wake_pipe[READ_END]);
    close(worker->wake_pipe[WRITE_END]);
    arena_free(&worker->arena);
    worker->facts = (struct facts){0};
}
