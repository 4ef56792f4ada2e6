/*
 * The history on disk: a file of events, and the one before it. Neither is kept open, so a deleted
 * or torn file needs no repair, and any thread may read while one appends.
 */
#pragma once

#include "daemon/history/cursor.h"
#include "protocol/event.h"

struct journal_summary {
    int read_error;             /* as errno; the rest then means nothing */
    int64_t since;              /* when its older file was begun, or 0 */
    int64_t modified;           /* when it was last written, or 0 */
    const struct event *newest; /* zeroed if there is none */
    int64_t before_newest;      /* the seq of the event before that */
    bool torn;                  /* its last line was never finished */
};

struct journal_summary journal_summarise(struct arena *arena, const char *folder);

struct journal {
    const char *folder;
    int64_t since;      /* as in the summary; appending updates it */
    int64_t count_from; /* until this seq is stored, the newer file cannot be full */
};

/* Appends all of `lines`, which follow event `after`, or none. NULL, or why not, to be freed. */
char *journal_append(struct journal *journal, const char *lines, int64_t after);

/* Adds the files that can be read to `cursor`. */
void journal_read(const char *folder, struct cursor *cursor);

void journal_sync(const char *folder);
