/* The kinds of reason for a GPU to be awake, and the time awake that each is charged with. */
#pragma once

#include "protocol/schema.h"

/* Most important first. docs/awake.md explains each. */
enum reason_code {
    REASON_NONE,
    REASON_MUX,
    REASON_DISPLAY,
    REASON_PROCESS,
    REASON_POLLING,
    REASON_SERVICE,
    REASON_ENVIRONMENT,
    REASON_SIBLING,
    REASON_SETTING,
    REASON_NO_DRIVER,
    REASON_UNSUPPORTED,
    REASON_FIRMWARE,
    REASON_SETTLING,
    REASON_UNKNOWN,
};

/* One cause's part of the time from `from` to `to`. */
struct charge {
    const char *name; /* the program, the connector, or else the code */
    enum reason_code code;
    struct number uid; /* of a program */
    int64_t from, to, ms;
};
struct charges ARRAY_OF(struct charge);

extern const struct schema reason_code_schema, charge_schema;

bool reason_names_a_program(enum reason_code code);
