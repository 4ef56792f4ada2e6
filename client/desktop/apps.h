/* The launchers that are installed, and which of them a name means. */
#pragma once

#include "client/desktop/override.h"
#include "client/environment/sandbox.h"

/* As it is without any pin. */
struct app {
    const char *id;   /* its desktop id, without ".desktop" */
    const char *file; /* relative to LAUNCHER_FOLDER */
    const char *path; /* NULL if it is not installed */
    const char *name, *english_name, *window_class, *flatpak;
    char **command; /* NULL if it has none */
    bool in_menu, deleted;
    const char *fault; /* why it cannot be started, or NULL */
};
struct apps ARRAY_OF(struct app);

struct app app_read(struct arena *arena, const char *file);
struct apps apps_read(struct arena *arena);

/* The one that fits best, by its id, its name, its program or a process of it. Else it fails, with
 * `none` if none fits. */
struct app app_named(struct arena *arena, struct apps apps, const char *name, const char *none);

/* The name of its program's file, or "" if it has none. */
const char *app_program(const struct app *app);
