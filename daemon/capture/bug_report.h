/*
 * Bug reports: a header, the lines of a snapshot, what the machine showed, and last what the core
 * knew. docs/contributing/storage.md has the format.
 */
#pragma once

#include "base/json.h"
#include "daemon/capture/snapshot.h"
#include "daemon/core/export.h"

#define BUG_REPORT_LIMIT_MIB 4

/* An array of its lines, which still tell whose machine it is. The caller deletes it. */
cJSON *bug_report_lines(const char *os, const struct snapshot *snapshot,
                        const struct core_export *exported, const struct state *state);

/* Whether the text starts with a bug report's header, of any version. */
bool bug_report_starts(const char *text, size_t length);

/*
 * Runs the platform code on such a text's snapshot, and the core on the result. NULL, with an
 * `error` that the caller frees, if it cannot be replayed.
 */
struct core *bug_report_replay(const char *text, size_t length, const char *path, char **error);
