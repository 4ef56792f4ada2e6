/* The method `query`, which gives in one reply all that a command needs. */
#pragma once

#include "protocol/sleep_facts.h"
#include "protocol/status.h"

/* What its parameter `parts` can ask for, besides the State. */
enum part {
    PART_UNKNOWN,
    PART_JOBS,        /* `busy` and `health` in the State are at most a second old */
    PART_LIVE,        /* and its GPUs have their `live` */
    PART_ENERGY,      /* with PART_LIVE: wait for NVML's energy too, which is slow */
    PART_WHO_BRIEF,   /* `who`, with only the jobs */
    PART_WHO,         /* `who`, with each holder's use measured */
    PART_SLEEP_FACTS, /* these three give the member of their name */
    PART_INSPECT,
    PART_STATUS,
};

struct query_result {
    struct state state;
    const struct holders *who;
    const struct sleep_facts *sleep_facts;
    const struct inspection *inspect;
    const struct status *status;
    const char *stuck; /* what it gave up waiting for. Parts are then missing, or old */
};

extern const struct schema part_schema, query_result_schema;
