/* The daemon's parts, and how facts flow between them. docs/contributing/architecture.md shows it.
 */
#pragma once

#include "daemon/options.h"
#include "daemon/pipeline.h"
#include "daemon/server/listener.h"
#include "daemon/server/server.h"
#include "daemon/server/subscriptions.h"
#include "daemon/sources/holder_watch.h"
#include "daemon/sources/readers.h"
#include "daemon/sources/replay.h"
#include "daemon/sources/sampler.h"
#include "daemon/sources/scanner.h"
#include "daemon/sources/scheduler.h"

struct daemon {
    struct options options;
    uv_loop_t *loop;
    int64_t started_ms;
    bool serving, stopping, has_scanned;
    const struct lateness *first_scan_late; /* or NULL */
    struct arena arena;
    uint64_t awaited_scan; /* the ticket that new clients are kept waiting for, or 0 */

    /* The sources. A replay takes the place of all the others. */
    struct scanner scanner;
    struct holder_watch holders;
    struct scheduler scheduler;
    struct sampler sampler;
    struct readers readers;
    struct replay replay;

    struct pipeline pipeline;
    uv_prepare_t before_sleep;
    uint64_t reviewed_revision; /* the pipeline's, when the sources last looked at the core */
    bool scan_is_new;           /* the scheduler has yet to run on it */

    struct listener listener;
    struct server server;
    struct subscriptions subscriptions;
    struct archive timelines;
    struct list recorders;
    struct waits waits;
    struct task inspection, report;
    struct {
        char *text; /* the last answer to `live`, or NULL */
        uint64_t revision;
        int64_t made_ms;
    } live;
};

/* Takes over once the socket is claimed and the pipeline is open, until daemon_stop. */
void daemon_run(struct daemon *daemon);
void daemon_stop(struct daemon *daemon);

/* The first step of daemon_run: sets up all that answers calls. It does not listen yet. */
void daemon_prepare_server(struct daemon *daemon);

/* For the pipeline to call. */
void daemon_published(void *context, struct events events);

/* Hands a fact to the core and to whoever records, and commits it. `context` is the daemon. */
void daemon_tell(void *context, const struct fact *fact);
