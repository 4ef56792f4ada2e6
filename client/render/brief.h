/* A GPU in a word or two, for a prompt or a bar. */
#pragma once

#include "protocol/awake.h"

/* "iGPU", "dGPU", "eGPU" or "GPU". */
const char *kind_abbreviation(enum gpu_kind kind);

/* Among the GPUs that are `named`, or else the discrete ones; an awake one if any. NULL if none. */
const struct gpu_brief *brief_choose(struct gpu_briefs gpus, struct gpus named);

/* Of an awake one of `gpus`, as in "dGPU: game". It may hold control characters. */
NEVER_NULL const char *brief_words(struct arena *arena, struct gpu_briefs gpus,
                                   const struct gpu_brief *gpu);
