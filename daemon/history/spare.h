/*
 * A change record beside the socket, for events that cannot wait for the state folder. That place
 * is normally in memory, so writing it is quick, and it outlives a killed daemon but not a reboot.
 */
#pragma once

#include "daemon/history/cache_file.h"
#include "daemon/history/disk_job.h"

struct spare {
    char *path; /* NULL if there is no place for it */
    bool may_exist;
    int64_t seq;  /* of the last record that it was given */
    bool written; /* once the job is done */

    struct disk_job job;
    char *change; /* NULL to remove it */
    void (*changed)(void *context);
    void *context;
};

/* `changed` is called when the job is done or late. */
void spare_init(struct spare *spare, uv_loop_t *loop, void (*changed)(void *), void *context);
void spare_place(struct spare *spare, const char *socket, const char *state_folder);

/* What an earlier run left. The caller deletes its `json`. It may block. */
struct cache_file spare_load(const struct spare *spare, struct arena *arena);

/* The job must not be running. Owns `change`. */
void spare_write(struct spare *spare, char *change, int64_t seq);

/* Does nothing while the job is running. */
void spare_remove(struct spare *spare);
