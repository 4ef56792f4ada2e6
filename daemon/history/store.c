#include "daemon/history/store.h"

#include "base/log.h"
#include "protocol/limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define EVENT_WAIT_MS 2               /* for the journal; then a mark is enough to send them */
#define CACHE_WAIT_MS 500             /* for a commit without events */
#define RECENT_LIMIT 64               /* events of earlier commits in a change record */
#define LARGE_CHANGE_BYTES (16 * KIB) /* replacing the cache makes the next records small again */
#define FIRST_RETRY_MS SECOND_MS
#define LONGEST_RETRY_MS MINUTE_MS

static void review(void *context);
static void note_errors(struct store *store);

/* Of the newest event, counting those that are being committed. */
static int64_t numbered_seq(const struct store *store)
{
    return store->seq + (int64_t)store->events.count;
}

/* The numbering goes on, so that one journal can hold several streams in order. */
static void start_stream(struct store *store)
{
    uint64_t id = uv_hrtime();
    uv_random(NULL, NULL, &id, sizeof id, 0, NULL);
    snprintf(store->stream, sizeof store->stream, "%016" PRIx64, id);
    store->stream_start = store->seq;
    store->stream_may_be_stored = false;
}

static bool is_awaited(const struct disk_job *job)
{
    return job->running && !job->late;
}

/* Owns `text`. */
static void replace_text(char **field, char *text)
{
    free(*field);
    *field = text;
}

static char *print_cache(struct store *store, uint32_t members)
{
    array_each (event, store->recent)
        if (event->seq > store->seq)
            event->stream = store->stream;
    return cache_print(&(struct cache_record){.header = format_header(&cache_format),
                                              .booted_ms = boot_time_ms(),
                                              .stopped = store->saver.stopped,
                                              .stream = store->stream,
                                              .stream_start = store->stream_start,
                                              .seq = numbered_seq(store),
                                              .events = store->recent,
                                              .core = store->cache},
                       members);
}

/* The appender */

static void append(void *context)
{
    struct store *store = context;
    struct appender *appender = &store->appender;
    appender->outcome = folder_append(&store->folder, &appender->batch);
    free(appender->batch.change);
    free(appender->batch.lines);
}

static void start_appending(struct store *store)
{
    struct appender *appender = &store->appender;
    if (!store->opened || !appender->due || appender->job.running)
        return;
    appender->due = false;
    appender->batch = (struct batch_to_append){
        .change = print_cache(store, store->saver.changed | store->saver.saving),
        .lines = backlog_print(&store->backlog, store->events),
        .after = store->seq - store->backlog.count,
        .seq = numbered_seq(store)};
    store->saver.due |= strlen(appender->batch.change) > LARGE_CHANGE_BYTES;
    disk_job_start(&appender->job);
}

static void on_appended(void *context)
{
    struct store *store = context;
    struct appender *appender = &store->appender;
    struct append_outcome outcome = appender->outcome;
    int64_t newer = store->seq - appender->batch.seq;
    replace_text(&appender->error, outcome.error);
    store->stream_may_be_stored |= outcome.change_written || outcome.lines_written;
    store->saver.due |= outcome.needs_cache;
    if (outcome.lines_written)
        backlog_keep_newest(&store->backlog, newer > 0 ? newer : 0);
    if (outcome.lines_written && appender->batch.seq > appender->batch.after)
        appender->stored_seq = appender->batch.seq;
    /* It only moves forward: the journal does not know what was dropped from memory. */
    if (store->folder.journal.since > store->history_since)
        store->history_since = store->folder.journal.since;

    note_errors(store);
    review(store);
}

/* The saver */

static void save(void *context)
{
    struct store *store = context;
    struct saver *saver = &store->saver;
    saver->outcome = saver->stopped ? folder_save_at_stop(&store->folder, saver->text)
                                    : folder_save(&store->folder, saver->text, saver->sync);
    free(saver->text);
}

static void start_saving(struct store *store)
{
    struct saver *saver = &store->saver;
    if (!store->opened || !saver->due || saver->job.running || store->events.count)
        return;
    saver->due = false;
    saver->saving |= saver->changed;
    saver->changed = 0;
    saver->text = print_cache(store, ALL_MEMBERS);
    disk_job_start(&saver->job);
}

static void on_saved(void *context)
{
    struct store *store = context;
    struct saver *saver = &store->saver;
    replace_text(&saver->error, saver->outcome);
    if (!saver->error) {
        saver->saving = 0;
        saver->sync = false;
        store->stream_may_be_stored = true;
    }
    note_errors(store);
    review(store);
}

/* The marker */

static void set_mark(void *context)
{
    struct store *store = context;
    struct marker *marker = &store->marker;
    marker->written = folder_mark_beside_socket(&store->folder, marker->seq);
}

/* Has the mark moved on if it lacks this commit. Returns whether there is no more to wait for. */
static bool try_mark(struct store *store)
{
    struct marker *marker = &store->marker;
    if (!marker->job.running && marker->seq < numbered_seq(store)) {
        marker->seq = numbered_seq(store);
        disk_job_start(&marker->job);
    }
    return !is_awaited(&marker->job);
}

static void remove_needless_mark(struct store *store)
{
    struct marker *marker = &store->marker;
    if (marker->seq && marker->seq <= store->appender.stored_seq && !marker->job.running) {
        marker->seq = 0;
        disk_job_start(&marker->job);
    }
}

/* Failures */

static void on_overdue(void *context)
{
    struct store *store = context;
    note_errors(store);
    review(store);
}

static void retry(uv_timer_t *timer)
{
    struct store *store = timer->data;
    if (!store->opened && !store->loader.job.running)
        disk_job_start(&store->loader.job);
    store->appender.due |= store->appender.error != NULL;
    store->saver.due |= store->saver.error != NULL;
    start_appending(store);
    start_saving(store);
}

static char *describe_error(const struct store *store)
{
    if (store->loader.job.late || store->appender.job.late || store->saver.job.late)
        return xasprintf("the disk that holds %s does not answer", store->folder.path);
    if (!store->opened)
        return xstrdup(store->loader.job.running ? NULL : store->loader.run.error);
    return xstrdup(store->appender.error ? store->appender.error : store->saver.error);
}

static void note_errors(struct store *store)
{
    char *error = describe_error(store);
    if (!text_equal(store->error, error))
        log_notice("%s", error ? error : "history is being stored again");
    replace_text(&store->error, error);

    uv_handle_t *timer = (uv_handle_t *)&store->retry;
    if (!error) {
        store->retry_ms = FIRST_RETRY_MS;
    } else if (!uv_is_active(timer) && !uv_is_closing(timer)) {
        uv_timer_start(&store->retry, retry, (uint64_t)store->retry_ms, 0);
        store->retry_ms =
            store->retry_ms < LONGEST_RETRY_MS ? 2 * store->retry_ms : store->retry_ms;
    }
}

/* Commits */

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
    uv_timer_stop(&store->wait);
    if (!written)
        add_to_backlog(store);
    if (store->events.count)
        store->quiet_since = store->events.items[store->events.count - 1].time;
    store->seq += (int64_t)store->events.count;
    store->events = (struct events){0};
    store->committing = store->has_waited = false;
    store->calls.committed(store->calls.context);
    if (!store->committing)
        review(store);
}

static void review_events(struct store *store)
{
    const struct appender *appender = &store->appender;
    const struct marker *marker = &store->marker;
    if (is_awaited(&appender->job)) {
        if (store->has_waited && try_mark(store) && !marker->job.running && marker->written)
            finish_commit(store, false);
    } else if (store->opened && !appender->job.running &&
               (appender->outcome.lines_written || appender->outcome.change_written)) {
        finish_commit(store, appender->outcome.lines_written);
    } else {
        /* The state folder lacks these events, and a later run may find no trace of them. */
        if (store->stream_may_be_stored)
            start_stream(store);
        if (try_mark(store))
            finish_commit(store, false);
    }
}

/* Starts the writes that are due, and ends a commit that may end. */
static void review(void *context)
{
    struct store *store = context;
    start_appending(store);
    start_saving(store);
    bool writing = is_awaited(&store->appender.job) || is_awaited(&store->saver.job);
    if (store->events.count)
        review_events(store);
    else if (store->committing && (!writing || store->has_waited))
        finish_commit(store, true);
    else
        remove_needless_mark(store);
}

static void on_waited(uv_timer_t *timer)
{
    struct store *store = timer->data;
    store->has_waited = true;
    review(store);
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
    uv_timer_start(&store->wait, on_waited, events.count ? EVENT_WAIT_MS : CACHE_WAIT_MS, 0);
    store->appender.due |= events.count > 0;
    review(store);
}

void store_hurry(struct store *store)
{
    if (store->committing && !store->events.count)
        finish_commit(store, true);
}

/* Starting and stopping */

static void read_folder(void *context)
{
    struct store *store = context;
    struct loader *loader = &store->loader;
    arena_free(&loader->run.arena);
    loader->run = (struct last_run){0};
    last_run_read(&loader->run, &store->folder, !loader->is_retry);
}

static void start_using(struct store *store, const struct last_run *run)
{
    store->opened = store->appender.due = true;
    /* Or else, after a loss of power, the old cache would say that nothing came after it. */
    store->saver.sync = run->seen_ms != 0;
    if (run->history_since)
        store->history_since = run->history_since;
}

static void continue_from(struct store *store, const struct last_run *run)
{
    store->seq = store->stream_start = run->seq;
    if (run->stream) {
        memcpy(store->stream, run->stream, STREAM_ID_SIZE);
        store->stream_start = run->stream_start;
        store->stream_may_be_stored = true;
    }
    store->marker.seq = run->left_beside_socket ? run->seq : 0;
    store->recent = run->unwritten;
    backlog_add(&store->backlog, run->unwritten);
    start_using(store, run);
}

static void on_read(void *context)
{
    struct store *store = context;
    struct last_run *run = &store->loader.run;
    store->loader.is_retry = true;
    if (!store->loader.too_late)
        return;
    if (run->locked_out)
        run->error = "another daemon has locked the state folder";
    else if (run->seq > store->seq - store->backlog.count)
        run->error = "the state folder answered too late to be used; restart the daemon";
    if (!run->error && !uv_is_closing((uv_handle_t *)&store->retry)) {
        start_using(store, run);
        store->calls.opened_late(store->calls.context, run->cache);
        review(store);
    }
    note_errors(store);
}

void store_init(struct store *store, uv_loop_t *loop, struct store_calls calls)
{
    static const struct cache nothing;
    *store = (struct store){
        .loop = loop,
        .calls = calls,
        .cache = &nothing,
        .retry_ms = FIRST_RETRY_MS,
        .loader.job = {read_folder, on_read, on_overdue, .context = store},
        .appender.job = {append, on_appended, on_overdue, .context = store},
        .saver.job = {save, on_saved, on_overdue, .context = store},
        .marker.job = {set_mark, review, review, .context = store},
    };
    store->history_since = store->quiet_since = wall_clock_ms();
    disk_job_init(&store->loader.job, loop);
    disk_job_init(&store->appender.job, loop);
    disk_job_init(&store->saver.job, loop);
    disk_job_init(&store->marker.job, loop);
    uv_timer_init(loop, &store->wait);
    uv_timer_init(loop, &store->retry);
    uv_unref((uv_handle_t *)&store->retry);
    store->wait.data = store->retry.data = store;
    start_stream(store);
}

const struct last_run *store_open(struct store *store, const char *path, const char *socket,
                                  const bool *cancelled)
{
    static const struct last_run unknown;
    struct loader *loader = &store->loader;
    folder_init(&store->folder, path, socket);
    disk_job_start(&loader->job);
    while (loader->job.running && !loader->job.late && !*cancelled)
        uv_run(store->loop, UV_RUN_ONCE);

    if (loader->job.running || loader->run.error) {
        /* The stored seqs are unknown, but all are lower than the time in milliseconds. */
        store->seq = store->stream_start = wall_clock_ms();
        loader->too_late = true;
        note_errors(store);
        return &unknown;
    }
    if (loader->run.locked_out) {
        folder_close(&store->folder);
        return NULL;
    }
    continue_from(store, &loader->run);
    return &loader->run;
}

void store_open_again(struct store *store)
{
    if (store->opened || !store->backlog.count || !store->folder.path)
        return;
    if (!store->loader.job.running)
        disk_job_start(&store->loader.job);
    disk_job_await(&store->loader.job);
}

void store_do_without(struct store *store, const char *why)
{
    log_notice("%s", why);
    free(store->error);
    store->error = xstrdup(why);
}

static bool await_writers(struct store *store)
{
    return disk_job_await(&store->appender.job) && disk_job_await(&store->saver.job);
}

bool store_stop(struct store *store, const struct cache *saved)
{
    uv_close((uv_handle_t *)&store->retry, NULL);
    store->appender.due = store->backlog.count > 0;
    start_appending(store);
    if (await_writers(store) && saved && store->opened) {
        remember(store, saved);
        store->saver.stopped = true;
        start_saving(store);
        await_writers(store);
    }
    disk_job_await(&store->marker.job);
    uv_close((uv_handle_t *)&store->wait, NULL);
    struct disk_job *jobs[] = {&store->loader.job, &store->appender.job, &store->saver.job,
                               &store->marker.job};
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
    buffer_free(&store->backlog.lines);
    arena_free(&store->arena);
    arena_free(&store->loader.run.arena);
    free(store->appender.error);
    free(store->saver.error);
    free(store->error);
}
