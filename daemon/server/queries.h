/*
 * The questions that no cache can answer: who holds a GPU, how busy it is, what is installed.
 * Each takes a fresh scan and then a worker thread. Calls that arrive
 * meanwhile share the next round. Calls fail if a stage takes too long; the round then goes on.
 */
#pragma once

#include "daemon/pipeline.h"
#include "daemon/server/bug_reports.h"
#include "daemon/sources/sources.h"

enum query_kind {
    QUERY_WHO,
    QUERY_LIVE,
    QUERY_LIVE_WAKING,
    QUERY_INSPECT,
    QUERY_SLEEP_FACTS,
    QUERY_REPORT,
    QUERY_COUNT
};

/* What one round works on and finds. It belongs to the worker thread while that runs. */
struct query_round {
    struct arena arena;
    const struct scan *scan;
    struct state *state;
    struct texts to_read; /* the ids of the GPUs to sample */
    struct holders *holders;
    const struct inspection *inspection;
    struct sleep_facts *sleep_facts;
    struct gathered_report report;
};

enum query_stage { QUERY_IDLE, QUERY_SCANNING, QUERY_WORKING, QUERY_STOPPED };

struct query {
    enum query_kind kind;
    const struct pipeline *pipeline;
    struct sources *sources;
    struct list waiting, served;
    enum query_stage stage;
    int64_t stage_began_ms;
    uint64_t ticket;
    uv_work_t work;
    struct query_round round;
    char *reply; /* to `live`, or NULL */
    uint64_t reply_version;
};

void query_init(struct query *query, enum query_kind kind, const struct pipeline *pipeline,
                struct sources *sources);
void query_stop(struct query *query);

void query_ask(struct query *query, struct call *call);
size_t query_count_calls(const struct query *query, const struct user *user);

/* Call it after each scan. */
void query_scanned(struct query *query);
