#include "client/connection/query.h"

#include "client/platform/session.h"
#include "protocol/codec.h"
#include "protocol/times.h"

#include <unistd.h>

cJSON *query_params(struct query query)
{
    cJSON *params = params_with("wait", query.wait);
    json_set_bool(params, "wake", query.wake);
    json_set_bool(params, "must_know", query.must_know);
    if (query.timeout_ms)
        json_set_number(params, "timeout_ms", (double)query.timeout_ms);
    cJSON *parts = json_set(params, "parts", cJSON_CreateArray());
    for (enum part part = PART_UNKNOWN + 1; part < part_schema.count; part++)
        if (query.parts & BIT(part))
            json_append(parts, json_new_string(KEYWORD(part, part)));
    return params;
}

enum outcome query_try(struct arena *arena, struct connection *connection, struct query query,
                       int64_t deadline_ms, struct query_result *result)
{
    cJSON *json = NULL;
    enum outcome outcome =
        connection_try_call(connection, "query", query_params(query), deadline_ms, &json);
    *result = *DECODE(arena, query_result, json);
    cJSON_Delete(json);
    return outcome;
}

struct sleep_evidence sleep_evidence_of(const struct query_result *result)
{
    struct sleep_evidence evidence = {
        .state = result->state,
        .holders = result->who ? *result->who : (struct holders){0},
        .facts = result->sleep_facts ? *result->sleep_facts : (struct sleep_facts){0},
        .is_root = geteuid() == 0,
        .now_ms = wall_clock_ms(),
    };
    if (!result->state.replay)
        session_add_evidence(&evidence);
    return evidence;
}
