/* Reads what the run before this one left, and decides where the numbering of events goes on. */
#pragma once

#include "daemon/history/cache_file.h"
#include "daemon/history/folder.h"

#define STREAM_ID_SIZE sizeof("9f2c41d07be35a68")

struct last_run {
    struct arena arena;
    bool locked_out;   /* another daemon has the folder */
    const char *error; /* why it cannot be read. After either of these two, the rest is zeroed */

    const struct cache *cache;
    int64_t seen_ms, history_since;
    int64_t seq;        /* no client has seen a higher one */
    const char *stream; /* NULL if it cannot go on */
    int64_t stream_start;
    bool left_beside_socket;
    struct events unwritten; /* those that the journal lacks */
};

/*
 * Locks the folder too, and sets a damaged cache aside. It may block. Only the `first` try looks
 * beside the socket: later, what is there may be this run's.
 */
void last_run_read(struct last_run *run, struct folder *folder, bool first);
