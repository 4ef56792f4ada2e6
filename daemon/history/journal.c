#include "daemon/history/journal.h"

#include "base/files.h"
#include "daemon/history/format.h"
#include "protocol/limits.h"
#include "protocol/times.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A file is full at either. The history is two files, so it holds this many at the least. */
#define FILE_EVENT_LIMIT 100000
#define FILE_BYTE_LIMIT (128 * MIB)

enum { OLDER, NEWER };

struct journal_files {
    const char *paths[2];
    FILE *files[2];      /* NULL for one that is missing, or from a later release */
    const char *too_new; /* says which that is */
    int64_t since, size; /* as in the summary; of the newer file */
    int64_t modified;
    int read_error;
};

static const char *path_of(struct arena *arena, const char *folder, int which)
{
    return arena_printf(arena, "%s/history%s.jsonl", folder, which == OLDER ? ".old" : "");
}

static void read_header(struct arena *arena, struct journal_files *found, int which)
{
    cJSON *header = format_read_header(found->files[which]);
    if (ferror(found->files[which]))
        found->read_error = errno;
    char *too_new = format_too_new(&history_format, header, found->paths[which]);
    if (too_new) {
        found->too_new = arena_adopt(arena, too_new);
        fclose(found->files[which]);
        found->files[which] = NULL;
    }
    timestamp_parse(json_string(header, "time"), &found->since);
    cJSON_Delete(header);
}

static struct journal_files open_files(struct arena *arena, const char *folder)
{
    struct journal_files found = {0};
    /* In this order, a file that changes its name between the two steps is not missed. */
    for (int which = NEWER; which >= OLDER; which--) {
        found.paths[which] = path_of(arena, folder, which);
        struct stat status;
        found.files[which] = format_open(found.paths[which], &status);
        if (!found.files[which]) {
            found.read_error = file_is_absent(errno) ? found.read_error : errno;
        } else if (S_ISREG(status.st_mode)) {
            found.size = which == NEWER ? status.st_size : found.size;
            found.modified = found.modified ? found.modified : status.st_mtime * SECOND_MS;
            read_header(arena, &found, which);
        } else {
            fclose(found.files[which]);
            found.files[which] = NULL;
        }
    }
    return found;
}

/* The cursor closes the files. */
static struct cursor *add_files(struct cursor *cursor, const struct journal_files *found)
{
    cursor_add_file(cursor, found->files[OLDER]);
    cursor_add_file(cursor, found->files[NEWER]);
    return cursor;
}

static bool is_torn(FILE *file)
{
    return file && fseeko(file, -1, SEEK_END) == 0 && getc(file) != '\n';
}

struct journal_summary journal_summarise(struct arena *arena, const char *folder)
{
    struct journal_files found = open_files(arena, folder);
    struct journal_summary summary = {.since = found.since,
                                      .modified = found.modified,
                                      .newest = arena_new(arena, struct event),
                                      .torn = is_torn(found.files[NEWER])};
    struct cursor *cursor = add_files(cursor_create(), &found);
    cursor_seek_end(cursor);
    for (const struct stored_event *stored; (stored = cursor_next(cursor));) {
        summary.before_newest = summary.newest->seq;
        summary.newest = DECODE(arena, event, stored->json);
    }
    summary.read_error = found.read_error ? found.read_error : cursor_error(cursor);
    cursor_destroy(cursor);
    return summary;
}

void journal_read(const char *folder, struct cursor *cursor)
{
    struct arena arena = {0};
    struct journal_files found = open_files(&arena, folder);
    add_files(cursor, &found);
    arena_free(&arena);
}

static int64_t count_events(FILE *file)
{
    char chunk[16 * KIB];
    int64_t lines = 0;
    rewind(file);
    for (size_t length; (length = fread(chunk, 1, sizeof chunk, file)) > 0;)
        for (char *at = chunk; (at = memchr(at, '\n', (size_t)(chunk + length - at))); at++)
            lines++;
    return lines - 1;
}

/* Counting is slow, so it waits until the numbers say that the file may be full. Closes it. */
static bool is_full(struct journal *journal, FILE *file, int64_t newest)
{
    struct cursor *cursor = cursor_create();
    cursor_add_file(cursor, file);
    cursor_seek(cursor, 0, newest);
    const struct stored_event *first = newest >= journal->count_from ? cursor_next(cursor) : NULL;
    if (first)
        journal->count_from = first->seq - 1 + FILE_EVENT_LIMIT;
    if (first && newest >= journal->count_from)
        journal->count_from = newest + FILE_EVENT_LIMIT - count_events(file);
    cursor_destroy(cursor);
    return first && newest >= journal->count_from;
}

char *journal_append(struct journal *journal, const char *lines, int64_t after)
{
    struct arena arena = {0};
    struct journal_files found = open_files(&arena, journal->folder);
    const char *path = found.paths[NEWER];
    bool full = is_full(journal, found.files[NEWER], after) || found.size >= (off_t)FILE_BYTE_LIMIT;
    if (found.files[OLDER])
        fclose(found.files[OLDER]);

    char *error = NULL;
    if (found.too_new)
        error = xstrdup(found.too_new);
    else if (found.read_error)
        error = xasprintf("cannot read %s: %s", path, strerror(found.read_error));
    else if (full && rename(path, found.paths[OLDER]) < 0)
        error = xasprintf("cannot write %s: it is full, and cannot be renamed", path);
    else if (full)
        error = journal_append(journal, lines, after);
    else if (!format_append(&history_format, path, lines))
        error = xasprintf("cannot write %s: %s", path, strerror(errno));
    else
        journal->since = found.since || found.size ? found.since : wall_clock_ms();
    arena_free(&arena);
    return error;
}

void journal_sync(const char *folder)
{
    struct arena arena = {0};
    file_sync(path_of(&arena, folder, NEWER));
    arena_free(&arena);
}
