/* Recognises the programs that hold a GPU for something other than work. */
#pragma once

#include "protocol/holders.h"

#define NAME_LENGTH 15 /* the kernel cuts a process's name to this */

/* `name` is as the kernel keeps it: at most 15 bytes. It may be NULL. */
enum holder_role role_of_name(const char *name);
