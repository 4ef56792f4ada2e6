/*
 * Numbers events, and has them on record before anyone sees them: that is why no seq is ever used
 * twice. When the disk fails, the stream gets a new id and history goes on in memory.
 * docs/contributing/storage.md has the order of the writes, and what each failure leads to.
 */
#pragma once

#include "daemon/history/backlog.h"
#include "daemon/history/disk_job.h"
#include "daemon/history/last_run.h"
#include "protocol/times.h"

struct store_calls {
    void (*committed)(void *context);
    /* The folder could not be read at the start, and now has been. `cache` may be NULL. */
    void (*opened_late)(void *context, const struct cache *cache);
    void *context;
};

/* Reads the folder. */
struct loader {
    struct disk_job job;
    bool is_retry;
    struct last_run run;
    bool too_late; /* the daemon has started without it */
};

/* Writes a change record, and appends to the journal. */
struct appender {
    struct disk_job job;
    bool due;
    struct batch_to_append batch;
    struct append_outcome outcome;
    int64_t stored_seq; /* the newest that this run has put in the journal */
    char *error;
};

/* Replaces the cache. */
struct saver {
    struct disk_job job;
    bool due, sync, stopped;
    uint32_t changed, saving; /* members of the cache that its file may lack */
    char *text, *outcome, *error;
};

/* Moves the mark beside the socket, for events that cannot wait for the state folder. */
struct marker {
    struct disk_job job;
    int64_t seq; /* 0 for no mark */
    bool written;
};

struct store {
    /* Others may read these. */
    uv_loop_t *loop;
    char stream[STREAM_ID_SIZE];
    int64_t seq;           /* of the newest event committed */
    int64_t stream_start;  /* what `seq` was when the stream got its id */
    char *error;           /* why history cannot be stored, or NULL */
    int64_t history_since; /* from this time on it is complete */
    int64_t quiet_since;   /* there has been no event after this time */
    struct folder folder;  /* its path is NULL if history lives in memory alone */
    bool opened;           /* the folder has been read, and may be written */
    struct backlog backlog;

    struct store_calls calls;
    bool stream_may_be_stored;
    bool committing, has_waited;
    struct events events; /* being committed */
    uv_timer_t wait, retry;
    int64_t retry_ms;

    /* What is to be saved. */
    struct arena arena;
    const struct cache *cache;
    struct events recent;

    struct loader loader;
    struct appender appender;
    struct saver saver;
    struct marker marker;
};

void store_init(struct store *store, uv_loop_t *loop, struct store_calls calls);

/*
 * Starts to use the folder, and runs the loop until it is read, is late or `*cancelled` is true.
 * The result is valid until the first commit; it is NULL if another daemon has the folder.
 */
const struct last_run *store_open(struct store *store, const char *path, const char *socket,
                                  const bool *cancelled);

/* Before a stop: if events wait for a folder that could not be read, tries it once more. */
void store_open_again(struct store *store);

/* Says why there is no folder. */
void store_do_without(struct store *store, const char *why);

/*
 * Gives `events` their stream and seq, and stores them with what the core knows.
 * Then calls `committed`, perhaps before it returns. One commit at a time.
 */
void store_commit(struct store *store, struct events events, const struct cache *saved);

/* Events are waiting: a commit that has none must not hold them up. */
void store_hurry(struct store *store);

/* Writes a last time, unless `saved` is NULL. False if a thread is stuck on the disk. */
bool store_stop(struct store *store, const struct cache *saved);
void store_free(struct store *store);
