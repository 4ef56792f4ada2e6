/* The daemon's parts, and how reports flow between them. docs/architecture.md has the picture. */
#pragma once

#include "daemon/options.h"
#include "daemon/server/fresh.h"
#include "daemon/server/listener.h"
#include "daemon/server/queries.h"
#include "daemon/server/server.h"
#include "daemon/server/subscriptions.h"
#include "daemon/server/waiters.h"

struct daemon {
    struct options options;
    uv_loop_t *loop;
    int64_t started_ms;
    bool serving, stopping, has_scanned;
    const struct lateness *first_scan_late; /* or NULL */
    struct arena arena;
    uint64_t awaited_scan; /* the ticket that new clients are kept waiting for, or 0 */

    struct sources sources;
    struct pipeline pipeline;

    struct listener listener;
    struct server server;
    struct feed feed;
    struct archive timelines;
    struct list recorders;
    struct waiters waiters;
    struct fresh_calls fresh;
    struct query queries[QUERY_COUNT];
};

/* Takes over once the socket is claimed and the pipeline is open, until daemon_stop. */
void daemon_run(struct daemon *daemon);
void daemon_stop(struct daemon *daemon);

/* The first step of daemon_run: sets up all that answers calls. It does not listen yet. */
void daemon_prepare_server(struct daemon *daemon);

/* For the pipeline to call. */
void daemon_published(void *context, struct events events);

/* Hands a report to the core and to whoever records. Commit the pipeline afterwards. */
void daemon_take(struct daemon *daemon, const struct fact *fact);
