/* The part of `list` that `replay` shares with it. */
#pragma once

#include "client/commands/ask.h"

/* Prints what a plain `list` did on the machine whose report this daemon replays. */
void list_print_replayed(const struct arguments *arguments, struct connection *connection,
                         const char *template);
