/* The pins: a record of each in the user's data folder, and the overrides that carry it out. */
#pragma once

#include "client/desktop/apps.h"

struct pin {
    const char *id;        /* the launcher's */
    const char *gpu;       /* a selector */
    const char *launcher;  /* its file */
    struct texts services; /* the files of the D-Bus services that start the same program */
    const char *fault;     /* why the record cannot be used, or NULL */
    bool is_later;         /* a later release wrote it, so it is left alone */
};
struct pins ARRAY_OF(struct pin);

struct pins pins_read(struct arena *arena);

/* Holds off other processes' changes. False if another has the lock, and we may not `wait`. */
bool pins_lock(bool wait);
void pins_unlock(void);

/* Each gives why it failed, or NULL. */
const char *pin_add(struct arena *arena, const struct app *app, const char *gpu, struct pin *pin);
const char *pin_remove(struct arena *arena, const struct pin *pin);

/* Makes its overrides follow their sources. Gives why the pin has no effect, or NULL. */
const char *pin_renew(struct arena *arena, const struct pin *pin);

/* pin_limits.c: sentences on what the pin cannot do. It asks a daemon that is running. */
struct texts pin_limits(struct arena *arena, const struct pin *pin, const struct app *app);
