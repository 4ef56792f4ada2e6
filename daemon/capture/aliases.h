/* Replaces the identifiers and private names in texts, each with the same alias every time. */
#pragma once

#include "base/array.h"

/* Zeroed, it is empty. An alias is made from the index of what it replaces. */
struct aliases {
    struct arena arena;
    struct texts uuids, serials, addresses, pids;
    struct texts names; /* of users and machines; these are replaced only in paths */
};

/* Adds the owners of the home folders in `text` to `names`. Call it for all texts first. */
void aliases_learn_names(struct aliases *aliases, const char *text);

/* The results belong to `aliases`. */
const char *aliases_apply(struct aliases *aliases, const char *text);

/* For a text that is a UUID or a serial number, whatever it looks like. */
const char *aliases_for_uuid(struct aliases *aliases, const char *text);
const char *aliases_for_serial(struct aliases *aliases, const char *hex);
