/*
 * GLib offers a launcher for a type of file only if mimeinfo.cache in the launcher's own folder
 * lists it. Without this, an override would drop out of "Open With".
 */
#pragma once

#include "client/desktop/entries.h"

/* Lists the launcher under the types in `entry`, and no others. Gives why it failed, or NULL. */
const char *file_types_list(struct arena *arena, const char *id, GKeyFile *entry);
