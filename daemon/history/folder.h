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
    char *marks, *socket_marks; /* a mark's path without its seq; the second may be NULL */
    char *socket_change;        /* where 0.1.0 put a change record in place of that mark, or NULL */
    char *cache_fault;          /* why the cache and the change records must not be replaced */

    uv_mutex_t mutex; /* guards `lock` */
    int lock;

    /* Only for the thread that appends. */
    struct journal journal;
    unsigned next_change;
    bool marked; /* it may have a mark */
};

/* `socket` may be NULL. */
void folder_init(struct folder *folder, const char *path, const char *socket);
void folder_close(struct folder *folder);

/* False if another daemon has it. Any other trouble shows when it is written to. */
bool folder_lock(struct folder *folder);

const char *folder_cache_path(const struct folder *folder, struct arena *arena);
const char *folder_change_path(const struct folder *folder, struct arena *arena, unsigned index);

/*
 * A mark is an empty file with a seq in its name: events up to there were sent, stored or not. A
 * full disk still has room for one. While the folder hangs or is read-only, one goes beside the
 * socket, which is normally in memory. This gives the highest, or 0.
 */
int64_t mark_read(const char *marks);

/* A `seq` of 0 removes all that is beside the socket. A third thread may call it. */
bool folder_mark_beside_socket(const struct folder *folder, int64_t seq);

/* Whether it is a plain file of our user's. Others may be able to write beside the socket. */
bool file_is_ours(const char *path);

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

/* The same, but syncs the journal too, and removes the change records. */
char *folder_save_at_stop(struct folder *folder, const char *cache);
