/* Snaps and Flatpaks bring their own drivers, and do not see the host's files. */
#pragma once

#include "base/array.h"

enum sandbox_kind { SANDBOX_NONE, SANDBOX_SNAP, SANDBOX_FLATPAK };

struct sandbox {
    enum sandbox_kind kind;
    const char *snap; /* its name; NULL if unknown */
};

/* The one that a command enters, directly or through a script. `command` may be NULL. */
struct sandbox sandbox_of(struct arena *arena, char *const *command);

/* The word that names a command's program: the first that is not env or one of its arguments. */
char *const *command_program(char *const *command);
