#include "daemon/history/folder.h"

#include "base/files.h"
#include "daemon/history/format.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HANDOVER_MS 2000 /* for a daemon that is on its way out */

void folder_init(struct folder *folder, const char *path, const char *socket)
{
    *folder =
        (struct folder){.path = xstrdup(path), .marks = xasprintf("%s/sent-", path), .lock = -1};
    if (socket) {
        folder->socket_marks = xasprintf("%s.%016" PRIx64 ".sent-", socket, text_hash(path));
        folder->socket_change = xasprintf("%s.change-%016" PRIx64, socket, text_hash(path));
    }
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
    free(folder->marks);
    free(folder->socket_marks);
    free(folder->socket_change);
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

bool file_is_ours(const char *path)
{
    struct stat status;
    return path && lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_uid == geteuid();
}

static const char *mark_path(struct arena *arena, const char *marks, int64_t seq)
{
    return arena_printf(arena, "%s%" PRId64, marks, seq);
}

int64_t mark_read(const char *marks)
{
    struct arena arena = {0};
    const char *slash = strrchr(marks, '/');
    const char *prefix = slash ? slash + 1 : marks;
    DIR *entries = opendir(arena_printf(&arena, "%.*s.", (int)(prefix - marks), marks));
    int64_t highest = 0;
    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        bool is_mark = text_starts_with(entry->d_name, prefix);
        int64_t seq = is_mark ? strtoll(entry->d_name + strlen(prefix), NULL, 10) : 0;
        if (seq > highest && seq < SEQ_LIMIT && file_is_ours(mark_path(&arena, marks, seq)))
            highest = seq;
    }
    if (entries)
        closedir(entries);
    arena_free(&arena);
    return highest;
}

static bool create_empty(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 && close(fd) == 0;
}

/* 0 removes it. */
static bool mark_set(const char *marks, int64_t seq)
{
    struct arena arena = {0};
    const char *old = mark_path(&arena, marks, mark_read(marks));
    const char *new = mark_path(&arena, marks, seq);
    bool done =
        seq ? (file_is_ours(old) && rename(old, new) == 0) || create_empty(new) : unlink(old) == 0;
    arena_free(&arena);
    return done;
}

bool folder_mark_beside_socket(const struct folder *folder, int64_t seq)
{
    if (!seq && file_is_ours(folder->socket_change))
        unlink(folder->socket_change);
    return folder->socket_marks && mark_set(folder->socket_marks, seq);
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
    bool needs_mark = error && change_error;
    if (needs_mark || (folder->marked && *batch->lines)) {
        mark_set(folder->marks, needs_mark ? batch->seq : 0);
        folder->marked = needs_mark;
    }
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

char *folder_save_at_stop(struct folder *folder, const char *cache)
{
    struct arena arena = {0};
    journal_sync(folder->path);
    char *error = folder_save(folder, cache, true);
    for (unsigned i = 0; !error && i < CHANGE_FILE_COUNT; i++)
        unlink(folder_change_path(folder, &arena, i));
    arena_free(&arena);
    return error;
}
