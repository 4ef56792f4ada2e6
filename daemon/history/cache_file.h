/*
 * The cache file: what the core knows, and where the numbering of events stands. A change record
 * has the same form, but only those members of `core` that the cache may not have yet.
 */
#pragma once

#include "daemon/core/cache.h"
#include "daemon/history/format.h"
#include "protocol/event.h"

struct cache_record {
    struct file_header header;
    int64_t booted_ms;
    bool stopped; /* the daemon ended normally, and synced its files */
    const char *stream;
    int64_t stream_start, seq;
    struct events events; /* the newest, which the journal may lack */
    const struct cache *core;
};

#define ALL_MEMBERS UINT32_MAX

/* One line with a checksum, to be freed. `members` has a BIT for each row of `core` to include. */
char *cache_print(const struct cache_record *cache, uint32_t members);

/* A BIT for each row in which they differ. */
uint32_t cache_changed_members(const struct cache *before, const struct cache *after);

struct cache_file {
    cJSON *json; /* NULL if it cannot be used; at most one of the next three then says why */
    int read_error;
    const char *too_new;
    bool damaged;
};

/* The caller deletes `json`. A change record ends at the first newline. */
struct cache_file cache_load(struct arena *arena, const char *path, bool is_change);

/* The cache as it would be after `change`. Either may be NULL; with both, so is the result. */
const struct cache_record *cache_decode(struct arena *arena, const cJSON *cache,
                                        const cJSON *change);

/* When the machine was started, by today's clock. */
int64_t boot_time_ms(void);
