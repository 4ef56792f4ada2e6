#include "daemon/history/store_parts.h"

#include <inttypes.h>
#include <stdlib.h>

#define EVENT_PATIENCE_MS 2   /* then the spare record is written instead */
#define CACHE_PATIENCE_MS 500 /* for a commit without events */
#define RECENT_LIMIT 64       /* events of earlier commits in a change record */

/* The numbering goes on, so that one journal can hold several streams in order. */
void store_start_stream(struct store *store)
{
    uint64_t id = uv_hrtime();
    uv_random(NULL, NULL, &id, sizeof id, 0, NULL);
    snprintf(store->stream, sizeof store->stream, "%016" PRIx64, id);
    store->stream_start = store->seq;
    store->stream_may_be_stored = false;
}

int64_t store_numbered_seq(const struct store *store)
{
    return store->seq + (int64_t)store->events.count;
}

static void on_spare_changed(void *context)
{
    store_review(context);
}

void store_init(struct store *store, uv_loop_t *loop, struct store_calls calls)
{
    static const struct cache nothing;
    *store = (struct store){.loop = loop, .calls = calls, .cache = &nothing};
    store->history_since = store->quiet_since = wall_clock_ms();
    uv_timer_init(loop, &store->patience);
    store->patience.data = store;
    store_init_loader(store);
    store_init_writers(store);
    spare_init(&store->spare, loop, on_spare_changed, store);
    store_start_stream(store);
}

/* A change record is enough for events, but after a resume the cache's boot time may be wrong. */
static bool calls_for_cache(struct events events)
{
    array_each (event, events)
        if (event->type == EVENT_RESUME)
            return true;
    return !events.count;
}

/* Keeps the events that the journal lacks and the one before, which may yet be cut short. */
static void remember(struct store *store, const struct cache *saved)
{
    struct arena old = store->arena;
    struct events earlier = store->recent;
    int64_t kept = store->backlog.count < RECENT_LIMIT ? store->backlog.count + 1 : RECENT_LIMIT;
    store->arena = (struct arena){0};
    store->recent = (struct events){0};
    array_each (event, earlier)
        if (earlier.items + earlier.count - event <= kept)
            *array_add(&store->arena, &store->recent) = *COPY(&store->arena, event, event);
    array_each (event, store->events)
        *array_add(&store->arena, &store->recent) = *COPY(&store->arena, event, event);

    store->saver.changed |= cache_changed_members(store->cache, saved);
    store->cache = COPY(&store->arena, cache, saved);
    store->saver.due |= calls_for_cache(store->events);
    arena_free(&old);
    if (store->opened)
        arena_free(&store->loader.run.arena);
}

static void add_to_backlog(struct store *store)
{
    int64_t dropped_until = backlog_add(&store->backlog, store->events);
    if (dropped_until)
        store->history_since = dropped_until;
}

static void finish_commit(struct store *store, bool written)
{
    uv_timer_stop(&store->patience);
    if (!written)
        add_to_backlog(store);
    if (store->events.count)
        store->quiet_since = store->events.items[store->events.count - 1].time;
    store->seq += (int64_t)store->events.count;
    store->events = (struct events){0};
    store->committing = store->impatient = false;
    store->calls.committed(store->calls.context);
    if (!store->committing)
        store_review(store);
}

static bool is_awaited(const struct disk_job *job)
{
    return job->running && !job->late;
}

/* Has the spare record written if it lacks this commit. Returns whether it is done with it. */
static bool try_spare(struct store *store)
{
    struct spare *spare = &store->spare;
    if (!spare->job.running && spare->seq < store_numbered_seq(store))
        spare_write(spare, store_print_change(store), store_numbered_seq(store));
    return !is_awaited(&spare->job);
}

static void review_events(struct store *store)
{
    const struct appender *appender = &store->appender;
    const struct spare *spare = &store->spare;
    if (is_awaited(&appender->job)) {
        if (store->impatient && try_spare(store) && !spare->job.running && spare->written)
            finish_commit(store, false);
    } else if (store->opened && !appender->job.running &&
               (appender->outcome.lines_written || appender->outcome.change_written)) {
        finish_commit(store, appender->outcome.lines_written);
    } else {
        /* The state folder does not have these events, and a later run may find no trace of them.
         */
        if (store->stream_may_be_stored)
            store_start_stream(store);
        if (try_spare(store))
            finish_commit(store, false);
    }
}

void store_review(struct store *store)
{
    store_append(store);
    store_save(store);
    bool writing = is_awaited(&store->appender.job) || is_awaited(&store->saver.job);
    if (store->events.count)
        review_events(store);
    else if (store->committing && (!writing || store->impatient))
        finish_commit(store, true);
    else if (store->opened && !store->backlog.count)
        spare_remove(&store->spare);
}

static void on_impatient(uv_timer_t *timer)
{
    struct store *store = timer->data;
    store->impatient = true;
    store_review(store);
}

void store_commit(struct store *store, struct events events, const struct cache *saved)
{
    int64_t seq = store->seq;
    array_each (event, events) {
        event->stream = store->stream;
        event->seq = ++seq;
    }
    store->committing = true;
    store->events = events;
    if (!store->folder.path) {
        finish_commit(store, false);
        return;
    }
    remember(store, saved);
    uv_update_time(store->loop);
    uv_timer_start(&store->patience, on_impatient,
                   events.count ? EVENT_PATIENCE_MS : CACHE_PATIENCE_MS, 0);
    store->appender.due |= events.count > 0;
    store_review(store);
}

void store_hurry(struct store *store)
{
    if (store->committing && !store->events.count)
        finish_commit(store, true);
}

static bool await_writers(struct store *store)
{
    return disk_job_await(&store->appender.job) && disk_job_await(&store->saver.job);
}

bool store_stop(struct store *store, const struct cache *saved)
{
    uv_close((uv_handle_t *)&store->retry, NULL);
    store->appender.due = store->backlog.count > 0;
    store_append(store);
    if (await_writers(store) && saved && store->opened) {
        remember(store, saved);
        store->saver.sync = store->saver.stopped = true;
        store_save(store);
        await_writers(store);
    }
    disk_job_await(&store->spare.job);
    uv_close((uv_handle_t *)&store->patience, NULL);
    struct disk_job *jobs[] = {&store->loader.job, &store->appender.job, &store->saver.job,
                               &store->spare.job};
    bool stuck = false;
    for (size_t i = 0; i < COUNT(jobs); i++) {
        stuck |= jobs[i]->running;
        disk_job_close(jobs[i]);
    }
    return !stuck;
}

void store_free(struct store *store)
{
    folder_close(&store->folder);
    free(store->spare.path);
    buffer_free(&store->backlog.lines);
    arena_free(&store->arena);
    arena_free(&store->loader.run.arena);
    free(store->appender.error);
    free(store->saver.error);
    free(store->error);
}
