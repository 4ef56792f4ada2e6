/* A GPU in a word or two, for a prompt or a bar. */
#pragma once

#include "protocol/awake.h"

/* "iGPU", "dGPU", "eGPU" or "GPU". */
const char *kind_abbreviation(enum gpu_kind kind);

/*
 * Of an awake GPU, as in "dGPU: game". A cause that is only likely ends in "?". With
 * `shows_switch`, a GPU that drives the main display says so. It may hold control characters.
 */
NEVER_NULL const char *brief_words(struct arena *arena, const struct gpu_brief *gpu,
                                   bool shows_switch);

/* Of two awake GPUs, whether `gpu` is the one to show. `other` may be NULL. */
bool brief_outranks(const struct gpu_brief *gpu, const struct gpu_brief *other);
