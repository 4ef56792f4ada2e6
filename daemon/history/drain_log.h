/*
 * Battery readings. They gather in memory, and are appended to a file along with events, at a stop,
 * and otherwise every quarter of an hour, so that an idle machine's disk is left alone.
 */
#pragma once

#include "daemon/history/store.h"
#include "protocol/drain.h"

struct drain_log {
    const struct store *store;
    struct disk_job job;
    char *lines;
    bool written;

    uv_mutex_t mutex; /* guards the rest */
    struct arena arena;
    struct drains drains;
    size_t closed;  /* so many take no more readings, and are being written if the job runs */
    int64_t due_ms; /* on the steady clock; 0 if nothing waits */
};

void drain_log_init(struct drain_log *log, const struct store *store);

/* False if a thread is stuck on the disk. */
bool drain_log_stop(struct drain_log *log);
void drain_log_free(struct drain_log *log);

/* Any thread may call these two. `reading` has one reading. */
void drain_log_add(struct drain_log *log, const struct drain *reading);
bool drain_log_is_due(struct drain_log *log);

void drain_log_write(struct drain_log *log);

struct drains drain_log_unwritten(struct drain_log *log, struct arena *arena);

/* `unwritten`, and the stored readings that end at `from` or later. `folder` may be NULL. */
struct drains drain_log_read(struct arena *arena, const char *folder, int64_t from,
                             struct drains unwritten);
