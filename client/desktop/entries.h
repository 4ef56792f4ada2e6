/* Desktop entries and D-Bus service files, which are both key files with a command in Exec. */
#pragma once

#include "base/array.h"

#include <gio/gio.h>

#define ENTRY_GROUP G_KEY_FILE_DESKTOP_GROUP
#define SERVICE_GROUP "D-BUS Service"
#define ACTION_GROUP_PREFIX "Desktop Action "
#define LAUNCHER_ENDING ".desktop"
#define SERVICE_ENDING ".service"

/* Their folders, within each of XDG's data folders. */
#define LAUNCHER_FOLDER "applications"
#define SERVICE_FOLDER "dbus-1/services"

/* NULL if it cannot be read; `fault`, unless NULL, then says why. */
GKeyFile *entry_load(struct arena *arena, const char *path, const char **fault);

/* Writes it in one step, and makes its folder. Gives why it could not, or NULL. */
const char *entry_save(struct arena *arena, GKeyFile *entry, const char *path, int mode);
const char *text_save(struct arena *arena, const char *text, const char *path, int mode);

/* These give NULL if the key is missing. The last also does if the command cannot be parsed. */
const char *entry_text(struct arena *arena, GKeyFile *entry, const char *group, const char *key);
char **entry_command(struct arena *arena, GKeyFile *entry, const char *group);

bool entry_is(GKeyFile *entry, const char *key);

/* The files with that ending in a folder and `depth` levels below it, relative to it. */
struct texts entries_in(struct arena *arena, const char *folder, const char *ending, int depth);

/* LAUNCHER_FOLDER or SERVICE_FOLDER in each data folder. The user's is the first. */
struct texts entry_folders(struct arena *arena, const char *kind);
