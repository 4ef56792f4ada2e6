/* The actions of the program `desktop`. Each gets the words after its name, which end with NULL. */
#pragma once

#include "client/terminal/fail.h"

struct action {
    const char *name;
    int (*run)(char **words); /* gives the exit status */
};
