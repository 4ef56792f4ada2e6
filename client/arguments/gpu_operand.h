/* Choosing among a State's GPUs by a selector that the user gave. */
#pragma once

#include "base/json.h"
#include "protocol/holders.h"
#include "protocol/selector.h"

/* Returns `selector`, which may be NULL, or fails as bad usage. Call it before the daemon. */
const char *selector_checked(const char *selector);

/* NULL selects every GPU. Fails, listing the GPUs, if a selector matches none. */
struct gpus gpus_select(struct arena *arena, const struct state *state, const char *selector);

/* The same, for when one is needed: several are bad usage. The result belongs to `state`. */
const struct gpu *gpus_select_one(struct arena *arena, const struct state *state,
                                  const char *selector);

/* Says that `selector` matches none of `gpus`, and lists them. */
_Noreturn void gpus_fail_unmatched(struct gpus gpus, const char *selector);

/* Whether it means integrated, discrete or external, whatever GPUs there are. */
bool selector_is_kind(struct arena *arena, const char *selector);

/* Whether it names no GPU here, and has no form that only a GPU has. `operand` may be NULL. */
bool operand_may_name_process(struct arena *arena, const struct state *state, const char *operand);

/* As gpus_fail_unmatched, for an operand that could also have named a process. */
_Noreturn void gpus_fail_no_gpu_or_process(struct gpus gpus, const char *operand);

/* Whether its name contains `text`, in any case. */
bool holder_is_named(struct arena *arena, const struct holder *holder, const char *text);

/* Prints those of `items` whose member `key` is null or the id of one of `gpus`. */
void gpus_print_json(struct gpus gpus, const cJSON *items, const char *key);

/* Takes out of `items` those whose member `key` is the id of another GPU. */
void gpus_keep_json(struct gpus gpus, cJSON *items, const char *key);

/*
 * A batch job or container numbers its own cards from 0. There, cuda:N becomes that card's id, or
 * fails if it has no such card. Any other selector is returned as it is.
 */
const char *selector_in_job(struct arena *arena, const struct state *state, const char *selector);
