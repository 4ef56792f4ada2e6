#include "daemon/history/last_run.h"

#include "base/log.h"
#include "protocol/times.h"

#include <stdlib.h>
#include <string.h>

#define SAME_BOOT_MS (30 * SECOND_MS)
#define READ_TRIES 3
#define RETRY_PAUSE_MS 10

/* To skip all seqs that were sent but not stored: this many, and one for each such period. */
#define SKIPPED_SEQS 10000
#define SKIPPED_SEQ_MS (10 * SECOND_MS)

struct leftovers {
    const struct cache_record *cache; /* with the newest change record applied */
    bool lost_power; /* its files were never synced, and the machine has restarted */
    struct journal_summary journal;
    int64_t mark;
    int read_error;
};

static bool may_have_lost_power(const struct cache_record *cache)
{
    return cache && !cache->stopped && llabs(cache->booted_ms - boot_time_ms()) >= SAME_BOOT_MS;
}

static struct cache_file load_cache(struct arena *arena, struct folder *folder)
{
    const char *path = folder_cache_path(folder, arena);
    struct cache_file file = cache_load(arena, path, false);
    const char *aside = arena_printf(arena, "%s.damaged", path);
    if (file.damaged && rename(path, aside) == 0)
        log_notice("%s is damaged: moved to %s, and starting a new one", path, aside);
    free(folder->cache_fault);
    folder->cache_fault = xstrdup(file.too_new);
    return file;
}

/* `newest` is a change record from elsewhere, or NULL. */
static struct leftovers find(struct arena *arena, struct folder *folder, const cJSON *newest)
{
    struct cache_file cache = load_cache(arena, folder);
    struct leftovers found = {.journal = journal_summarise(arena, folder->path),
                              .mark = mark_read(folder->marks)};
    folder->marked = found.mark > 0;
    found.read_error = cache.read_error ? cache.read_error : found.journal.read_error;

    cJSON *changes = cJSON_CreateArray();
    for (unsigned i = 0; i < CHANGE_FILE_COUNT; i++) {
        struct cache_file change = cache_load(arena, folder_change_path(folder, arena, i), true);
        found.read_error = found.read_error ? found.read_error : change.read_error;
        if (format_seq(json_append(changes, change.json)) > format_seq(newest)) {
            newest = change.json;
            folder->next_change = (i + 1) % CHANGE_FILE_COUNT;
        }
    }
    found.cache = cache_decode(arena, cache.json, newest);
    found.lost_power = found.cache
                           ? may_have_lost_power(found.cache) ||
                                 may_have_lost_power(cache_decode(arena, cache.json, NULL))
                           : found.journal.modified && found.journal.modified < boot_time_ms();
    cJSON_Delete(changes);
    cJSON_Delete(cache.json);
    return found;
}

/* No later line can show the last one's seq to be damaged, but the cache can. */
static int64_t newest_stored_seq(const struct leftovers *found)
{
    int64_t seq = found->journal.newest->seq;
    int64_t before = found->journal.before_newest;
    bool damaged =
        found->cache && seq > found->cache->seq && before <= found->cache->seq && seq > before + 1;
    return damaged ? before : seq;
}

static bool is_stream_id(const char *text)
{
    return text && strspn(text, "0123456789abcdef") == STREAM_ID_SIZE - 1 &&
           !text[STREAM_ID_SIZE - 1];
}

static int64_t skip_ahead(int64_t seq, int64_t seen_ms)
{
    int64_t unseen_ms = seen_ms ? llabs(wall_clock_ms() - seen_ms) : 0;
    return (seq + SKIPPED_SEQS + unseen_ms / SKIPPED_SEQ_MS) / 1000 * 1000 + 999;
}

static void continue_from(struct last_run *run, const struct leftovers *found)
{
    const struct cache_record *cache = found->cache;
    const struct event *newest = found->journal.newest;
    int64_t stored = newest_stored_seq(found);
    bool from_cache = cache && cache->seq >= stored;
    run->cache = cache ? cache->core : NULL;
    run->history_since = found->journal.since;
    run->seen_ms = from_cache     ? cache->header.time
                   : newest->time ? newest->time
                                  : run->history_since;
    run->seq = from_cache ? cache->seq : stored;
    if (from_cache) {
        run->unwritten = cache->events;
        array_remove_if(event, run->unwritten, event->seq <= stored || event->seq > run->seq);
    }

    const char *stream = from_cache ? cache->stream : newest->stream;
    bool whole = from_cache || (!cache && !found->journal.torn);
    if (whole && !found->lost_power && found->mark <= run->seq && is_stream_id(stream)) {
        run->stream = stream;
        run->stream_start = cache ? cache->stream_start : 0;
    }
    run->seq = found->mark > run->seq ? found->mark : run->seq;
    if (found->lost_power)
        run->seq = skip_ahead(run->seq, run->seen_ms);
}

void last_run_read(struct last_run *run, struct folder *folder, bool first)
{
    int64_t mark = first && folder->socket_marks ? mark_read(folder->socket_marks) : 0;
    if (!folder_lock(folder)) {
        run->locked_out = true;
        return;
    }
    cJSON *change = file_is_ours(folder->socket_change)
                        ? cache_load(&run->arena, folder->socket_change, true).json
                        : NULL;
    struct leftovers found = find(&run->arena, folder, change);
    for (int tries = 1; found.read_error && tries < READ_TRIES; tries++) {
        uv_sleep(RETRY_PAUSE_MS);
        found = find(&run->arena, folder, change);
    }
    run->left_beside_socket = mark || change;
    found.mark = mark > found.mark ? mark : found.mark;
    if (found.read_error)
        run->error = arena_printf(&run->arena, "cannot read the files in %s: %s", folder->path,
                                  strerror(found.read_error));
    else
        continue_from(run, &found);
    cJSON_Delete(change);
}
