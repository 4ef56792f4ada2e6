/* All that one frame shows, as the daemon gave it at one moment. */
#pragma once

#include "client/connection/query.h"
#include "protocol/event.h"

struct event_line {
    int64_t time;
    const char *type, *words;
};

struct snapshot {
    struct arena arena;
    const char *problem; /* why the daemon gave nothing; all else is then zero */
    struct sleep_evidence evidence;
    struct ARRAY_OF(struct event_line) events; /* oldest first */
};

/* Zeroed but for `socket`, which is as for locate_running, it is ready for use. */
struct daemon_link {
    const char *socket;
    struct connection *connection; /* NULL while the daemon is away */
};

/* Blocks until the daemon has answered or failed. It reconnects, but never starts a daemon. */
struct snapshot *snapshot_take(struct daemon_link *link);
void snapshot_free(struct snapshot *snapshot);
