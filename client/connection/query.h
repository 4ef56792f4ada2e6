/* The method `query`: the State and whatever else a command needs, in one call. */
#pragma once

#include "client/connection/connection.h"
#include "protocol/query.h"
#include "reasons/reasons.h"

/* What reasons/ needs. */
#define SLEEP_PARTS (BIT(PART_WHO) | BIT(PART_SLEEP_FACTS))

#define STUCK_MESSAGE "the daemon is stuck in %s"

struct query {
    unsigned parts;     /* a BIT for each enum part */
    bool wait;          /* for the running probes */
    bool wake;          /* sleeping GPUs, to sample them */
    bool must_know;     /* whether a GPU is free, so an awake one that may sleep is sampled */
    int64_t timeout_ms; /* after which the daemon answers with what it has; 0 for no limit */
};

cJSON *query_params(struct query query);

/* As connection_try_call. Unless it ARRIVED, `result` is zeroed. */
enum outcome query_try(struct arena *arena, struct connection *connection, struct query query,
                       int64_t deadline_ms, struct query_result *result);

/* Parts that the result lacks are zeroed. */
struct sleep_evidence sleep_evidence_of(const struct query_result *result);
