/*
 * The script through which every pinned program starts: SCRIPT PIN COMMAND PROGRAM [ARG...]. It
 * lies beside the launchers, so that they still work once whichgpu has been uninstalled. COMMAND is
 * MAIN_COMMAND, the group of an action, or the file of a service.
 */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

#define MAIN_COMMAND "main"

/* Gives why it failed, or NULL. */
const char *script_write(struct arena *arena);
void script_remove_if_unused(struct arena *arena);

/* The value of Exec, as it stands in a file, with and without the script before it. */
const char *script_wrap(struct arena *arena, const char *line, bool has_field_codes,
                        const char *pin, const char *command);
const char *script_unwrap(struct arena *arena, const char *line, bool has_field_codes);

/* PIN and COMMAND come escaped. */
const char *script_word_read(struct arena *arena, const char *word);
