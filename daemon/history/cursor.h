/*
 * Reads events in order from files of JSON lines, taken as one text. Lines that are no event, or
 * whose `seq` does not fit among their neighbours', are passed over.
 */
#pragma once

#include "protocol/codec.h"

#include <stdio.h>

#define CURSOR_FILE_LIMIT 3

struct stored_event {
    int64_t seq;
    const char *line; /* without its newline */
    size_t length;
    const cJSON *json; /* may be NULL if its type is skipped */
};

struct cursor *cursor_create(void);
void cursor_destroy(struct cursor *cursor);

/* Owns `file`, whose events follow those of the files before it. NULL is ignored. */
void cursor_add_file(struct cursor *cursor, FILE *file);

/* From now on it gives the events with `since` < seq <= `until`. */
void cursor_seek(struct cursor *cursor, int64_t since, int64_t until);

/* As cursor_seek, but skips most of the events before `time`. Returns the new `since`. */
int64_t cursor_seek_time(struct cursor *cursor, int64_t time, int64_t since, int64_t until);

/* From now on it gives the last few events. */
void cursor_seek_end(struct cursor *cursor);

/* Until the next seek, events of these types (a BIT for each) are given unparsed. */
void cursor_skip_types(struct cursor *cursor, unsigned types);

/* Valid until the cursor is next used. NULL at the end. */
const struct stored_event *cursor_next(struct cursor *cursor);

/* Why a file could not be read, as errno, or 0. */
int cursor_error(const struct cursor *cursor);

/* 0 if it has none. */
int64_t stored_event_time(const struct stored_event *event);
