/* Takes out of a bug report whatever tells whose machine it is, in a way that still replays. */
#pragma once

#include "base/array.h"
#include "base/json.h"

/* The names of this process's user and of the machine. The look-up may hang. */
struct texts anonymize_own_names(struct arena *arena);

/*
 * Drops users and command lines. Gives each UUID and serial number, each home folder, and each of
 * `names` in a path an alias, which has the same form and is the same throughout.
 */
void anonymize_lines(cJSON *lines, struct texts names);
