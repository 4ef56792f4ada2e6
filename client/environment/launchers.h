/* Programs that start a job without their own environment, so that it would not get its GPU. */
#pragma once

#include "base/arena.h"

/* NULL, or why `command` would lose the choice, and the form that works. */
const char *launcher_objection(struct arena *arena, char *const *command);
