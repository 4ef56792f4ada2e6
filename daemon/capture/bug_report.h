/*
 * Bug reports: a header, the lines of a snapshot, what the machine showed, and last the core's
 * memory. docs/contributing/storage.md has the format.
 */
#pragma once

#include "daemon/capture/snapshot_lines.h"
#include "daemon/core/export.h"

#define BUG_REPORT_LIMIT_MIB 4

/* Zeroed, it is empty. Free its snapshot, whose arena holds the rest. */
struct bug_report {
    const char *os; /* as in an inspection */
    struct snapshot snapshot;
    const struct core_export *exported;
};

/* An array of its lines, which still tell whose machine it is. The caller deletes it. */
cJSON *bug_report_lines(const char *os, const struct snapshot *snapshot,
                        const struct core_export *exported, const struct state *state);

/* Whether the text starts with a bug report's header, of any version. */
bool bug_report_starts(const char *text, size_t length);

/* Reads such a text. NULL, or what is wrong and where, which the caller frees. */
char *bug_report_read(struct bug_report *report, const char *text, size_t length, const char *path);
