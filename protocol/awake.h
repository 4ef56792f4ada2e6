/* The method `awake`: each GPU's state and first reason, as the daemon already knows them. */
#pragma once

#include "protocol/holders.h"
#include "protocol/state.h"

/* Zeroed for a GPU that is not awake. */
struct first_reason {
    enum reason_code code;
    const char *summary;
    const char *subject; /* the program or connector; or NULL */
    const struct process *process;
    enum tristate certain;
};

struct gpu_brief {
    const char *gpu, *name;
    enum gpu_kind kind;
    bool active;
    enum gpu_state state;
    int64_t since;
    struct first_reason reason;
};
struct gpu_briefs ARRAY_OF(struct gpu_brief);

struct awake_result {
    struct gpu_briefs gpus;
    enum power_source power_source;
    bool replay;
    const struct lateness *late;
};

extern const struct schema first_reason_schema, gpu_brief_schema, awake_result_schema;
