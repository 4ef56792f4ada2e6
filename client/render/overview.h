/* A State at a glance: what `list` prints, in parts that other commands share. */
#pragma once

#include "base/buffer.h"
#include "client/terminal/output.h"
#include "protocol/awake.h"

/* Adds its name and version, or "no driver" for NULL. */
void driver_describe(struct buffer *text, const struct driver *driver);

/* "MIG 1g.10gb", without the name of its GPU. `name` may be NULL. */
const char *partition_short_name(const char *name);

/* `gpus` are some of the State's. With `live`, they have their live figures. Those that are in
 * `awake` say what keeps them so. */
void overview_print(const struct state *state, struct gpus gpus, bool live,
                    struct gpu_briefs awake);

/* A line for each GPU that is degraded or has failed. */
void overview_print_faults(struct gpus gpus);

/* On standard error, if NVML is missing or failing. */
void overview_warn_if_unsampled(const struct state *state);

/* From now on, the warnings do not say that a State is a replay. */
void overview_omit_replay_note(void);

/* Whether it is a replay, and any runtime that is failing. */
void overview_print_warnings(const struct state *state);
