/* Takes up the state folder: at the start, or whenever it can first be read. */
#include "daemon/history/store_parts.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

static void read_folder(void *context)
{
    struct store *store = context;
    struct loader *loader = &store->loader;
    arena_free(&loader->run.arena);
    loader->run = (struct last_run){0};
    struct cache_file spare = {0};
    if (!loader->has_read_spare)
        spare = spare_load(&store->spare, &loader->run.arena);
    loader->has_read_spare = true;
    loader->run.left_spare = spare.json || spare.damaged;
    last_run_read(&loader->run, &store->folder, &spare);
    cJSON_Delete(spare.json);
}

static void take_up(struct store *store, const struct last_run *run)
{
    store->opened = store->appender.due = true;
    store->spare.may_exist |= run->left_spare;
    /* Or else, after a loss of power, the old cache would say that nothing came after it. */
    store->saver.sync = run->seen_ms != 0;
    if (run->history_since)
        store->history_since = run->history_since;
}

static void go_on_from(struct store *store, const struct last_run *run)
{
    store->seq = store->stream_start = run->seq;
    if (run->stream) {
        memcpy(store->stream, run->stream, STREAM_ID_SIZE);
        store->stream_start = run->stream_start;
        store->stream_may_be_stored = true;
    }
    store->recent = run->unwritten;
    backlog_add(&store->backlog, run->unwritten);
    take_up(store, run);
}

static void on_read(void *context)
{
    struct store *store = context;
    struct last_run *run = &store->loader.run;
    if (!store->loader.missed)
        return;
    if (run->locked_out)
        run->error = "another daemon has locked the state folder";
    else if (run->seq > store->seq - store->backlog.count)
        run->error = "the state folder answered too late to be used; restart the daemon";
    if (!run->error && !uv_is_closing((uv_handle_t *)&store->retry)) {
        take_up(store, run);
        store->calls.opened_late(store->calls.context, run->cache);
        store_review(store);
    }
    store_note_errors(store);
}

static void on_overdue(void *context)
{
    store_note_errors(context);
}

void store_init_loader(struct store *store)
{
    store->loader.job = (struct disk_job){read_folder, on_read, on_overdue, .context = store};
    disk_job_init(&store->loader.job, store->loop);
}

const struct last_run *store_open(struct store *store, const char *path, const char *socket,
                                  const bool *cancelled)
{
    static const struct last_run unknown;
    struct loader *loader = &store->loader;
    folder_init(&store->folder, path);
    spare_place(&store->spare, socket, path);
    disk_job_start(&loader->job);
    while (loader->job.running && !loader->job.late && !*cancelled)
        uv_run(store->loop, UV_RUN_ONCE);

    if (loader->job.running || loader->run.error) {
        /* The stored seqs are unknown, but all are lower than the time in milliseconds. */
        store->seq = store->stream_start = wall_clock_ms();
        loader->missed = true;
        store_note_errors(store);
        return &unknown;
    }
    if (loader->run.locked_out) {
        folder_close(&store->folder);
        return NULL;
    }
    go_on_from(store, &loader->run);
    return &loader->run;
}

void store_do_without(struct store *store, const char *why)
{
    log_notice("%s", why);
    free(store->error);
    store->error = xstrdup(why);
}
