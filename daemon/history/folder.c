#include "daemon/history/folder.h"

#include "base/files.h"
#include "daemon/history/format.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HANDOVER_MS 2000 /* for a daemon that is on its way out */
#define MARK_PREFIX "sent-"

void folder_init(struct folder *folder, const char *path)
{
    *folder = (struct folder){.path = xstrdup(path), .lock = -1};
    folder->journal.folder = folder->path;
    uv_mutex_init(&folder->mutex);
}

void folder_close(struct folder *folder)
{
    if (!folder->path)
        return;
    if (folder->lock >= 0)
        close(folder->lock);
    uv_mutex_destroy(&folder->mutex);
    free(folder->path);
    free(folder->cache_fault);
    *folder = (struct folder){0};
}

/* Someone may have deleted the folder, or made it writable, since the last time. Gives errno. */
static int hold_lock(struct folder *folder)
{
    char *path = xasprintf("%s/lock", folder->path);
    uv_mutex_lock(&folder->mutex);
    if (!lock_is_intact(folder->lock, path)) {
        if (folder->lock >= 0)
            close(folder->lock);
        folder->lock = folder_make(folder->path, 0700) ? lock_take(path) : -1;
    }
    int reason = folder->lock >= 0 ? 0 : errno;
    uv_mutex_unlock(&folder->mutex);
    free(path);
    return reason;
}

static char *lock_to_write(struct folder *folder)
{
    int reason = hold_lock(folder);
    if (!reason)
        return NULL;
    return xasprintf("cannot write in %s: %s", folder->path,
                     reason == EWOULDBLOCK ? "another daemon has it" : strerror(reason));
}

bool folder_lock(struct folder *folder)
{
    for (int waited_ms = 0; hold_lock(folder) == EWOULDBLOCK; waited_ms += 10) {
        if (waited_ms >= HANDOVER_MS)
            return false;
        uv_sleep(10);
    }
    return true;
}

const char *folder_cache_path(const struct folder *folder, struct arena *arena)
{
    return arena_printf(arena, "%s/cache.json", folder->path);
}

const char *folder_change_path(const struct folder *folder, struct arena *arena, unsigned index)
{
    return arena_printf(arena, "%s/change.%u", folder->path, index);
}

/* The mark is an empty file with a seq in its name, because a full disk still has room for that. */
int64_t folder_read_mark(struct folder *folder)
{
    DIR *entries = opendir(folder->path);
    if (!entries)
        return 0;
    int64_t seq = 0;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        bool is_mark = text_starts_with(entry->d_name, MARK_PREFIX);
        int64_t marked = is_mark ? strtoll(entry->d_name + strlen(MARK_PREFIX), NULL, 10) : 0;
        seq = marked > seq && marked < SEQ_LIMIT ? marked : seq;
    }
    closedir(entries);
    folder->marked = seq > 0;
    return seq;
}

/* 0 removes it. */
static void set_mark(struct folder *folder, struct arena *arena, int64_t seq)
{
    const char *old =
        arena_printf(arena, "%s/" MARK_PREFIX "%" PRId64, folder->path, folder_read_mark(folder));
    const char *new = arena_printf(arena, "%s/" MARK_PREFIX "%" PRId64, folder->path, seq);
    if (!seq)
        unlink(old);
    else if (rename(old, new) < 0)
        file_overwrite(new, "");
    folder->marked = seq > 0;
}

static char *write_change(struct folder *folder, struct arena *arena, const char *change)
{
    const char *path = folder_change_path(folder, arena, folder->next_change);
    if (folder->cache_fault)
        return xstrdup(folder->cache_fault);
    if (!file_overwrite(path, change))
        return xasprintf("cannot write %s: %s", path, strerror(errno));
    folder->next_change = (folder->next_change + 1) % CHANGE_FILE_COUNT;
    return NULL;
}

struct append_outcome folder_append(struct folder *folder, const struct batch_to_append *batch)
{
    char *error = lock_to_write(folder);
    if (error)
        return (struct append_outcome){.error = error};

    struct arena arena = {0};
    char *change_error = *batch->lines ? write_change(folder, &arena, batch->change) : NULL;
    error = journal_append(&folder->journal, batch->lines, batch->after);
    struct append_outcome outcome = {.change_written = *batch->lines && !change_error,
                                     .lines_written = !error,
                                     .error = xstrdup(error ? error : change_error)};
    outcome.needs_cache =
        *batch->lines && (change_error || access(folder_cache_path(folder, &arena), F_OK) < 0);
    if (error && change_error)
        set_mark(folder, &arena, batch->seq);
    else if (folder->marked && *batch->lines)
        set_mark(folder, &arena, 0);
    free(error);
    free(change_error);
    arena_free(&arena);
    return outcome;
}

char *folder_save(struct folder *folder, const char *cache, bool sync)
{
    char *error = folder->cache_fault ? xstrdup(folder->cache_fault) : lock_to_write(folder);
    if (error)
        return error;

    struct arena arena = {0};
    const char *path = folder_cache_path(folder, &arena);
    if (!file_replace(path, cache)) {
        error = xasprintf("cannot write %s: %s", path, strerror(errno));
    } else if (sync) {
        file_sync(path);
        file_sync(folder->path);
    }
    arena_free(&arena);
    return error;
}

void folder_remove_changes(const struct folder *folder)
{
    struct arena arena = {0};
    for (unsigned i = 0; i < CHANGE_FILE_COUNT; i++)
        unlink(folder_change_path(folder, &arena, i));
    arena_free(&arena);
}
