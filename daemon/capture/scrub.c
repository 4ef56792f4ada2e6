/* A recording is sent to strangers. This makes sure that it says nothing of its sender. */
#include "daemon/capture/recording.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const dropped_keys[] = {"user", "uid", "command", "rocm_uuid"};
static const char *const keys_with_paths[] = {"library", "path", "error", "manifest",
                                              "other_manifests"};
static const char *const public_folders[] = {"/usr/", "/lib/", "/lib64/", "/System/", "/dev/"};

/* The APIs spell one UUID with and without a prefix, and must still agree on its alias. */
static char *alias_of(const char *uuid, cJSON *aliases)
{
    int prefix = text_starts_with(uuid, "GPU-") || text_starts_with(uuid, "MIG-") ? 4 : 0;
    int number = 1;
    const cJSON *seen = json_first(aliases);
    for (; seen && strcasecmp(seen->valuestring, uuid + prefix) != 0; seen = seen->next)
        number++;
    if (!seen)
        json_append(aliases, json_new_string(uuid + prefix));
    return xasprintf("%.*shidden-%d", prefix, uuid, number);
}

static bool is_public(const char *path)
{
    for (size_t i = 0; i < COUNT(public_folders); i++)
        if (text_starts_with(path, public_folders[i]))
            return !text_starts_with(path, "/usr/home/");
    return false;
}

/* Cuts each path down to its last part. A folder's name may have spaces, so that errs wide. */
static char *without_folders(const char *text)
{
    const char *path = strchr(text, '/');
    while (path && is_public(path))
        path = strchr(path + strcspn(path, " "), '/');
    if (!path)
        return xstrdup(text);
    return xasprintf("%.*s%s", (int)(path - text), text, strrchr(path, '/') + 1);
}

static char *scrubbed_text(const char *key, const char *text, cJSON *aliases)
{
    if (text_contains(key, "uuid") || text_starts_with(text, "GPU-"))
        return alias_of(text, aliases);
    if (text_index(key, keys_with_paths, COUNT(keys_with_paths)) >= 0)
        return without_folders(text);
    return NULL;
}

void recording_scrub(cJSON *value, cJSON *aliases)
{
    for (size_t i = 0; cJSON_IsObject(value) && i < COUNT(dropped_keys); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(value, dropped_keys[i]);
    json_each (member, value) {
        const char *key = cJSON_IsArray(value) ? value->string : member->string;
        char *text =
            cJSON_IsString(member) ? scrubbed_text(key, member->valuestring, aliases) : NULL;
        if (text) {
            free(member->valuestring);
            member->valuestring = text;
        }
        recording_scrub(member, aliases);
    }
}
