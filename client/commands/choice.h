/* What pick, run and env share: their flags, choosing, waiting and claiming. */
#pragma once

#include "client/commands/attempt.h"
#include "client/commands/needs.h"
#include "client/environment/environment.h"

extern const struct flag choice_flags[], waiting_flags[];

/* Fails, saying why, if too few devices fit. With `warn`, lists those that could not be judged. */
void explain_refusals(const struct comparison *comparison, bool warn);

/* Only TO_RUN may wake a GPU in order to judge it, and only it claims the GPUs. */
enum purpose { TO_ADVISE, TO_RUN };

struct choice {
    struct arena *arena;
    struct comparison comparison;
    struct candidates chosen;
};

/* Fails, saying why, if too few GPUs fit. */
struct choice choice_make(const struct arguments *arguments, enum purpose purpose);
void choice_free(struct choice *choice);

/* The variables for the chosen GPUs. Warns of what they cannot do. */
struct variables choice_variables(const struct arguments *arguments, const struct choice *choice);
