/* Every stored file starts with an object that names its format and version. */
#pragma once

#include "protocol/codec.h"

#include <stdio.h>
#include <sys/stat.h>

#define SEQ_LIMIT INT64_C(100000000000000)

struct format {
    const char *name;
    int version;
};

struct file_header {
    const char *format;
    int64_t version, time;
    const char *recorded_by;
};

extern const struct schema file_header_schema;
extern const struct format history_format, cache_format, battery_format, recording_format,
    bug_report_format;

/* A stored `seq`; -1 if it has none, or one that no run could reach and JSON would round. */
int64_t format_seq(const cJSON *object);

/* For a file that is begun now. */
struct file_header format_header(const struct format *format);

/* Opens a stored file to read it; else NULL, with errno set. A pipe would block, and is refused. */
FILE *format_open(const char *path, struct stat *status);

/* The first line of a file that was just opened, or NULL. The caller deletes it. */
cJSON *format_read_header(FILE *file);

/* Whether we can read what starts with `header`. */
bool format_is_known(const struct format *format, const cJSON *header);

/* NULL, or words that name the file as a later release's. The caller frees them. */
char *format_too_new(const struct format *format, const cJSON *header, const char *path);

/*
 * Appends all of `lines` to a file of JSON lines, or none. A new file gets a header first, and an
 * unfinished last line is ended. On failure the reason is in errno.
 */
bool format_append(const struct format *format, const char *path, const char *lines);
