#include "daemon/linux/holders/slow_reads.h"

#include "daemon/linux/failures.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#define PATIENCE_NS UINT64_C(500000000) /* a read that hangs is noticed within twice this */
#define HANGING_LIMIT 64

/* The caller frees it, unless it is left behind: then its thread does. */
struct batch {
    struct slow_read *next, *end; /* the caller's */
    struct slow_read current;
    bool reading, left_behind;
    uv_cond_t ended;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* guards these, and every batch */
static const char *subjects[HANGING_LIMIT];
static struct texts hanging = {.items = subjects};

void slow_reads_add(struct arena *arena, struct slow_reads *reads, slow_reader *reader,
                    const char *format, ...)
{
    struct slow_read *read = array_add(arena, reads);
    read->reader = reader;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(read->subject, sizeof read->subject, format, arguments);
    va_end(arguments);
}

static void perform(struct slow_read *read)
{
    struct failure_log log = {0};
    files_log_to(&log);
    read->result = read->reader(read->subject);
    files_log_to(NULL);
    read->error = failure_log_shortage(&log);
    arena_free(&log.arena);
}

static void free_batch(struct batch *batch)
{
    uv_cond_destroy(&batch->ended);
    free(batch);
}

static void *run_batch(void *context)
{
    struct batch *batch = context;
    pthread_mutex_lock(&mutex);
    while (!batch->left_behind && batch->next < batch->end) {
        if (texts_contain(hanging, batch->next->subject)) {
            batch->next++->error = ETIMEDOUT;
            continue;
        }
        batch->current = *batch->next;
        batch->reading = true;
        pthread_mutex_unlock(&mutex);
        perform(&batch->current);
        pthread_mutex_lock(&mutex);
        if (!batch->left_behind)
            *batch->next++ = batch->current;
    }
    uv_cond_signal(&batch->ended);
    if (batch->left_behind) {
        array_remove_if(subject, hanging, *subject == batch->current.subject);
        free(batch->current.result);
        free_batch(batch);
    }
    pthread_mutex_unlock(&mutex);
    return NULL;
}

/* Runs them up to the first that hangs. Returns the first that is still to be run. */
static struct slow_read *run_until_one_hangs(struct slow_read *next, struct slow_read *end)
{
    struct batch *batch = xcalloc(1, sizeof *batch);
    *batch = (struct batch){.next = next, .end = end};
    uv_cond_init(&batch->ended);
    pthread_t thread;
    int error = hanging.count == HANGING_LIMIT ? ETIMEDOUT
                                               : pthread_create(&thread, NULL, run_batch, batch);
    if (!error)
        pthread_detach(thread);
    while (!error && next < end) {
        bool was_reading = batch->reading;
        bool timed_out = uv_cond_timedwait(&batch->ended, &mutex, PATIENCE_NS) != 0;
        batch->left_behind = timed_out && was_reading && batch->next == next;
        error = batch->left_behind ? ETIMEDOUT : 0;
        next = batch->next;
    }
    if (batch->left_behind)
        hanging.items[hanging.count++] = batch->current.subject;
    else
        free_batch(batch);
    if (error)
        next++->error = error;
    return next;
}

void slow_reads_run(struct slow_reads reads)
{
    pthread_mutex_lock(&mutex);
    for (struct slow_read *next = reads.items; next && next < reads.items + reads.count;)
        next = run_until_one_hangs(next, reads.items + reads.count);
    pthread_mutex_unlock(&mutex);
}
