/* Replays a bug report: runs the platform code on its snapshot, and the core on the result. */
#pragma once

#include "daemon/core/core.h"

/* NULL, with an `error` that the caller frees, if the report cannot be replayed. */
struct core *report_replay(const char *text, size_t length, const char *path, char **error);
