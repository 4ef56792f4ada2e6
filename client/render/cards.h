/* What `list` prints on a server: one line for each card that can run jobs. */
#pragma once

#include "protocol/holders.h"
#include "protocol/state.h"

/* The GPUs must have their `live`. With `all_figures`, temperature and power are shown too. */
void cards_print(struct arena *arena, const struct state *state, struct gpus gpus,
                 struct holder_list processes, bool all_figures);
