/*
 * Work that may hang, done on libuv's pool, one run at a time. Those who ask during a run share the
 * next one.
 */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <uv.h>

struct task_calls {
    /* On the loop. Copies what a run needs, which must be all that it touches. NULL for no run. */
    void *(*prepare)(void *context, struct arena *arena);
    void (*run)(struct arena *arena, void *data);  /* on a worker thread */
    void (*done)(void *context, const void *data); /* on the loop; may be NULL */
    void (*release)(void *data);                   /* what is not in the arena; may be NULL */
};

struct task_run {
    struct arena arena;
    void *data;
};

struct task {
    const struct task_calls *calls;
    void *context;
    uv_loop_t *loop;

    uint64_t asked, begun, delivered; /* tickets */
    struct task_run running, last;
    uv_work_t work;
    bool stopped;
};

/* Set the first three members before. `delivered` reaches the ticket after a run that begins later.
 */
uint64_t task_request(struct task *task);
bool task_is_idle(const struct task *task);

/* Frees `last`. */
void task_forget(struct task *task);

/* There are no more callbacks. The task must stay in memory, since a run may still be going on. */
void task_stop(struct task *task);
