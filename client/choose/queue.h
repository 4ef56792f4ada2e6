/* The order of the commands that wait, and which devices are kept for them. */
#pragma once

#include "client/choose/load.h"

/* Puts `waiting` in order: first the user with the fewest claimed devices, then by arrival. */
void queue_sort(struct claims *claims);

/*
 * The waiter ahead of `command` that a device is kept for, or NULL. `command` need not be waiting.
 * This and the next need the order.
 */
const struct claim *queue_find_ahead(const struct sharing *sharing, const struct claim *command,
                                     const struct claimed_device *device);

/* Whether it is worth waking. It alone can tell for certain. */
bool queue_may_start(const struct sharing *sharing, struct claim *waiter);

/* Reads the claims that are held, and brings up to date all that follows from them. */
void sharing_update(struct arena *arena, struct sharing *sharing);
