/* Adds up amounts by the name of a program. Zeroed, it is empty. */
#pragma once

#include "protocol/timeline.h"

struct tally {
    struct blames entries; /* a name may be there more than once */
    size_t merged_count;   /* how many were left by the last merge */
};

/* The name is not copied. */
void tally_add(struct arena *arena, struct tally *tally, struct blame blame);

/* One entry for each program, the largest first. */
struct blames tally_rank(struct tally *tally);
