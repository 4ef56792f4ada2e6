/*
 * The state folder: its lock, and writing its files. Every call may block. One thread may append
 * while another saves. An error is NULL or a message, which the caller frees.
 */
#pragma once

#include "daemon/history/journal.h"

#include <uv.h>

#define CHANGE_FILE_COUNT 2 /* written in turn, so that one is whole whenever we are killed */

struct folder {
    char *path;
    char *cache_fault; /* why the cache and the change records must not be replaced */

    uv_mutex_t mutex; /* guards `lock` */
    int lock;

    /* Only for the thread that appends. */
    struct journal journal;
    unsigned next_change;
    bool marked; /* it may have a mark */
};

void folder_init(struct folder *folder, const char *path);
void folder_close(struct folder *folder);

/* False if another daemon has it. Any other trouble shows when it is written to. */
bool folder_lock(struct folder *folder);

const char *folder_cache_path(const struct folder *folder, struct arena *arena);
const char *folder_change_path(const struct folder *folder, struct arena *arena, unsigned index);

/* The newest seq that was sent to clients while nothing could be written, or 0. */
int64_t folder_read_mark(struct folder *folder);

/* The events after `after` up to `seq`. */
struct batch_to_append {
    char *change, *lines;
    int64_t after, seq;
};

struct append_outcome {
    bool change_written, lines_written;
    bool needs_cache; /* there is none, or no change record to go with it */
    char *error;
};

/* The change record goes first: it can repair a journal that was cut short. Nothing is renamed. */
struct append_outcome folder_append(struct folder *folder, const struct batch_to_append *batch);

/* Replaces the cache. With `sync`, it then survives a loss of power. */
char *folder_save(struct folder *folder, const char *cache, bool sync);

/* For when the cache has everything. */
void folder_remove_changes(const struct folder *folder);
