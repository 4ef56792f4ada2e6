/* Hands a command to the program in client/desktop/, which a build may lack. */
#pragma once

#include "client/arguments/arguments.h"

/* Becomes that program. `words` begin with its action and end with NULL. It inherits --socket. */
_Noreturn void desktop_exec(const struct arguments *arguments, const char *const *words);
