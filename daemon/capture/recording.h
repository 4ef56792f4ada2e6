/* Recordings: a header, then facts with times. docs/contributing/storage.md has the format. */
#pragma once

#include "base/buffer.h"
#include "protocol/codec.h"
#include "protocol/fact.h"

#define RECORDING_LIMIT_MIB 256

/* One line. */
struct recorded {
    struct number at; /* milliseconds since the start */
    struct fact fact;
};

extern const struct schema recorded_schema;

/* Reads lines from text that it does not own. */
struct recording_reader {
    const char *at, *end;
    size_t line_number;
};

/* These two read a bug report's lines too. The first skips a byte order mark. */
struct recording_reader recording_from_the_top(const char *text, size_t length);

/* False at the end. `value` is NULL, and `fault` says why, if the next line is not JSON. */
bool recording_next_line(struct recording_reader *reader, cJSON **value, const char **fault);

/* NULL if the whole text can be played, else what is wrong and where, which the caller frees. */
char *recording_fault(const char *text, size_t length, const char *path);

/* Starts after the header of a text that has no fault. */
struct recording_reader recording_open(const char *text, size_t length);

/* NULL at the end. */
const struct recorded *recording_next(struct recording_reader *reader, struct arena *arena);
