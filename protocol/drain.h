/* How fast the battery was measured to drain, and which GPUs were awake meanwhile. */
#pragma once

#include "protocol/timeline.h"

/* Readings from a few minutes in which no GPU woke or slept. */
struct drain {
    int64_t from, to;
    struct texts awake, asleep; /* ids of GPUs; one that is off counts as asleep */
    int64_t readings;
    struct number watts; /* their mean, for the whole machine */
};
struct drains ARRAY_OF(struct drain);

extern const struct schema drain_schema;

/* Gives each GPU its means and each cause its cost, from the readings at `from` or later. */
void drains_apply(struct drains drains, int64_t from, struct timeline *timeline);
