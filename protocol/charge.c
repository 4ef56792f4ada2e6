#include "protocol/charge.h"

static const char *const code_names[] = {
    NULL,      "mux",     "display",   "process",     "polling",  "service",  "environment",
    "sibling", "setting", "no-driver", "unsupported", "firmware", "settling", "unknown"};
const struct schema reason_code_schema = {KEYWORD_SCHEMA(code_names)};

static const struct field charge_fields[] = {
    {FIELD(charge, name), .presence = REQUIRED},
    {ENUM_FIELD(charge, code, reason_code)},
    {COUNT_FIELD(charge, uid), .presence = OPTIONAL},
    {TIME_FIELD(charge, from)},
    {TIME_FIELD(charge, to)},
    {FIELD(charge, ms)},
};
const struct schema charge_schema = {STRUCT_SCHEMA(charge, charge_fields), .name = "charge"};

bool reason_names_a_program(enum reason_code code)
{
    return code == REASON_PROCESS || code == REASON_POLLING || code == REASON_SERVICE ||
           code == REASON_SETTLING;
}
