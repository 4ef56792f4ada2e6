/* Finds a second GPU that stays awake on battery, once for each time that it does. Pure: no I/O. */
#pragma once

#include "protocol/awake.h"
#include "protocol/event.h"

struct lingering_card {
    const char *gpu;
    int64_t since;   /* when it woke, or else when it was first seen awake */
    bool is_overdue; /* it has been found by this review */
    bool was_found;  /* by this review or an earlier one */
};

/* All times are on the wall clock. Zeroed, it is due for a review. */
struct lingering {
    struct arena arena; /* the owner frees it */
    struct lingering_cards ARRAY_OF(struct lingering_card) cards;
    int64_t counts_from; /* the last unplugging or resume */
    int64_t review_at;   /* INT64_MAX if only an event can change anything */
};

void lingering_note(struct lingering *lingering, const struct event *event);

/* Sets `cards` and `review_at`. */
void lingering_review(struct lingering *lingering, const struct awake_result *now, int64_t now_ms);
