/* The events that clients have been sent and the journal lacks, as the lines to append to it. */
#pragma once

#include "base/buffer.h"
#include "protocol/event.h"

struct backlog {
    struct buffer lines;
    int64_t count;
};

/* Past its limit it drops the oldest, and returns the time of the last of those; else 0. */
int64_t backlog_add(struct backlog *backlog, struct events events);

void backlog_keep_newest(struct backlog *backlog, int64_t count);

/* Its lines, then those of `more`. The caller frees them. */
char *backlog_print(const struct backlog *backlog, struct events more);
