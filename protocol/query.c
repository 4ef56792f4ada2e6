#include "protocol/query.h"

static const char *const part_names[] = {NULL,  "jobs",        "live",    "energy", "who_brief",
                                         "who", "sleep_facts", "inspect", "status"};
const struct schema part_schema = {KEYWORD_SCHEMA(part_names)};

static const struct field query_result_fields[] = {
    {STRUCT_FIELD(query_result, state, state)},
    {POINTER_FIELD(query_result, who, holders), .presence = OPTIONAL},
    {POINTER_FIELD(query_result, sleep_facts, sleep_facts), .presence = OPTIONAL},
    {POINTER_FIELD(query_result, inspect, inspection), .presence = OPTIONAL},
    {POINTER_FIELD(query_result, status, status), .presence = OPTIONAL},
    {FIELD(query_result, stuck), .presence = OPTIONAL},
};
const struct schema query_result_schema = {STRUCT_SCHEMA(query_result, query_result_fields),
                                           .name = "query"};
