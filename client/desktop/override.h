/*
 * A copy of a launcher or a D-Bus service file, in the user's folder, in which each command begins
 * with a script of ours. It hides the system's file of that name. If the user had a file there,
 * that is kept beside it, untouched, with the ending ".unpinned".
 */
#pragma once

#include "client/desktop/entries.h"

struct override {
    struct arena *arena;
    const char *kind; /* LAUNCHER_FOLDER or SERVICE_FOLDER */
    const char *file; /* relative to that */
    const char *path;
};

struct override override_of(struct arena *arena, const char *kind, const char *file);

/* The file that would count without the override. NULL if there is none. */
const char *override_source(struct override override);

/* That file, as entry_load gives it. */
GKeyFile *override_load_source(struct override override, const char **fault);

/* The override as it is now, but with the program's own commands. NULL if there is none. */
GKeyFile *override_load_unwrapped(struct override override);

/* The id of the pin that it was made for, or NULL. */
const char *override_owner(struct override override);

/* Whether the source is a file of the user's. */
bool override_hides_own_file(struct override override);

/* Each gives why it failed, or NULL. What the user or the program wrote there meanwhile is kept. */
const char *override_write(struct override override, const char *pin);
const char *override_remove(struct override override);
