/*
 * A long-lived thread that takes input, and sends facts to the loop. Requests are numbered with
 * tickets, and serving one serves all before it. Work that is done once belongs on libuv's pool.
 */
#pragma once

#include "protocol/fact.h"

#include <uv.h>

struct tickets {
    uint64_t issued, taken, served;
};

struct worker {
    /* The thread. It returns once worker_take has said that it must. */
    void (*run)(void *context);
    /* On the loop, with what was published since the last call, which may be nothing. */
    void (*deliver)(void *context, struct facts facts, uint64_t served);
    void *context;

    uv_thread_t thread;
    uv_async_t wake_loop;
    int wake_pipe[2];

    uv_mutex_t mutex; /* guards the rest, and the input that the worker's owner keeps for it */
    uv_cond_t progress;
    struct tickets tickets; /* only the loop issues them, and only the thread takes and serves */
    bool woken, stopping, ended;
    struct arena arena;
    struct facts facts;
};

/* Set the first three members before. */
void worker_start(struct worker *worker, uv_loop_t *loop);

/* False if the thread has not ended in this time. It must then be left all that it may use. */
bool worker_stop(struct worker *worker, int64_t timeout_ms);

/* For a worker whose thread has ended. It drops the facts that were not delivered. */
void worker_free(struct worker *worker);

/* On the loop: has `deliver` called now. */
void worker_flush(struct worker *worker);

/* For the thread: until it is woken, `fd` is readable or the time is up. Either may be -1. */
void worker_wait(struct worker *worker, int fd, int64_t timeout_ms);

void worker_lock(struct worker *worker);
void worker_unlock(struct worker *worker);

/* The rest need the lock. */

/* Says that there is new input. The second also returns a new ticket. */
void worker_wake(struct worker *worker);
uint64_t worker_request(struct worker *worker);

/* For the thread, as it takes its input: takes the tickets too. False if it must stop. */
bool worker_take(struct worker *worker);

/* Queues a copy, unless it has no type. If the loop is far behind, this waits for it. */
void worker_add_fact(struct worker *worker, const struct fact *fact);

/* Has `deliver` called soon. `serves` says that the tickets taken are now served. */
void worker_publish(struct worker *worker, bool serves);

/* For any other thread: waits until the worker next announces progress. False after `end_ms`. */
bool worker_await(struct worker *worker, int64_t end_ms);
void worker_announce(struct worker *worker);
