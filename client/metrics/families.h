/* The metrics, as data. */
#pragma once

#include "protocol/holders.h"
#include "protocol/state.h"
#include "protocol/status.h"

struct sample_label {
    const char *name, *value;
};
struct sample_labels ARRAY_OF(struct sample_label);

struct series {
    struct sample_labels labels;
    struct number value;
};
struct samples ARRAY_OF(struct series);

struct family {
    const char *name, *type, *help;
    const char *short_name; /* without the prefix that all have */
    struct samples samples;
};
struct families ARRAY_OF(struct family);

extern const struct schema family_schema;

struct metric_sources {
    const struct state *state; /* the result of `live`; NULL if scans are late */
    const struct status *status;
    struct holder_list processes; /* empty if there are to be no metrics by user */
    struct numbers claims;        /* one for each GPU */
};

/* What is unknown is left out. */
struct families metric_families(struct arena *arena, const struct metric_sources *sources);
