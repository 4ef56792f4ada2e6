/* The store's two writers. They run side by side, so that no event waits for the cache. */
#include "daemon/history/store_parts.h"

#include "base/log.h"
#include "protocol/limits.h"

#include <stdlib.h>
#include <string.h>

#define LARGE_CHANGE_BYTES (16 * KIB) /* replacing the cache makes the next records small again */
#define FIRST_RETRY_MS SECOND_MS
#define LONGEST_RETRY_MS MINUTE_MS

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
                                              .seq = store_numbered_seq(store),
                                              .events = store->recent,
                                              .core = store->cache},
                       members);
}

char *store_print_change(struct store *store)
{
    return print_cache(store, store->saver.changed | store->saver.saving);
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

void store_append(struct store *store)
{
    struct appender *appender = &store->appender;
    if (!store->opened || !appender->due || appender->job.running)
        return;
    appender->due = false;
    appender->batch =
        (struct batch_to_append){.change = store_print_change(store),
                                 .lines = backlog_print(&store->backlog, store->events),
                                 .after = store->seq - store->backlog.count,
                                 .seq = store_numbered_seq(store)};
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
    /* It only moves forward: the journal does not know what was dropped from memory. */
    if (store->folder.journal.since > store->history_since)
        store->history_since = store->folder.journal.since;

    store_note_errors(store);
    store_review(store);
}

/* The saver */

static void save(void *context)
{
    struct store *store = context;
    struct saver *saver = &store->saver;
    if (saver->stopped)
        journal_sync(store->folder.path);
    saver->outcome = folder_save(&store->folder, saver->text, saver->sync);
    if (saver->stopped && !saver->outcome)
        folder_remove_changes(&store->folder);
    free(saver->text);
}

void store_save(struct store *store)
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
    store_note_errors(store);
    store_review(store);
}

/* Failures */

static void on_overdue(void *context)
{
    struct store *store = context;
    store_note_errors(store);
    store_review(store);
}

static void retry(uv_timer_t *timer)
{
    struct store *store = timer->data;
    if (!store->opened && !store->loader.job.running)
        disk_job_start(&store->loader.job);
    store->appender.due |= store->appender.error != NULL;
    store->saver.due |= store->saver.error != NULL;
    store_append(store);
    store_save(store);
}

static char *describe_error(const struct store *store)
{
    if (store->loader.job.late || store->appender.job.late || store->saver.job.late)
        return xasprintf("the disk that holds %s does not answer", store->folder.path);
    if (!store->opened)
        return xstrdup(store->loader.job.running ? NULL : store->loader.run.error);
    return xstrdup(store->appender.error ? store->appender.error : store->saver.error);
}

void store_note_errors(struct store *store)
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

void store_init_writers(struct store *store)
{
    store->appender.job = (struct disk_job){append, on_appended, on_overdue, .context = store};
    store->saver.job = (struct disk_job){save, on_saved, on_overdue, .context = store};
    disk_job_init(&store->appender.job, store->loop);
    disk_job_init(&store->saver.job, store->loop);
    uv_timer_init(store->loop, &store->retry);
    uv_unref((uv_handle_t *)&store->retry);
    store->retry.data = store;
    store->retry_ms = FIRST_RETRY_MS;
}
