/*
 * Takes out of a recording or a bug report whatever tells whose machine it is, in a way that still
 * replays. It looks at every member of the JSON, so a new field needs no entry here.
 */
#pragma once

#include "base/array.h"
#include "base/json.h"

/* Zeroed, it is empty. Each thing gets one alias, which is made from its index here. */
struct anonymizer {
    bool cuts_folders; /* of paths that are not the system's. A bug report needs them to replay */
    struct arena arena;
    struct texts uuids, serials, addresses, ids;
    struct texts names; /* of users and machines; these are replaced only in paths */
};

/* Learns the machine's name, and the user's from the environment. */
void anonymizer_add_own_names(struct anonymizer *anonymizer);
void anonymizer_add_name(struct anonymizer *anonymizer, const char *name);

/*
 * Drops users and command lines. Replaces UUIDs and serial numbers, and in paths the names that it
 * has been given and the owners of the home folders that it has seen.
 */
void anonymize(struct anonymizer *anonymizer, cJSON *value);

void anonymizer_free(struct anonymizer *anonymizer);
