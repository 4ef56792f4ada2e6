/* Makes events from the difference between two States or two answers. */
#pragma once

#include "daemon/core/cache.h"
#include "protocol/event.h"

/* Everything but capabilities and runtimes, with causes before their effects. */
struct events changes_of_state(struct arena *arena, const struct state *before,
                               const struct state *after);

/* Adds a `wake` and a `sleep`, in their order, for each GPU that did both between two scans. */
void changes_between_scans(struct arena *arena, struct events *events, const struct scan *before,
                           const struct scan *after, const struct state *state);

/* Adds the `runtime` and `capability` events. For a runtime that has gone, `after` is zeroed. */
void changes_of_runtime(struct arena *arena, struct events *events,
                        const struct known_runtime *before, const struct known_runtime *after,
                        const struct state *state);
