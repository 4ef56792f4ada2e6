#include "daemon/linux/runtimes/libraries.h"

#include "daemon/capture/snapshot.h"
#include "daemon/linux/parse.h"
#include "protocol/limits.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

#define LOADER_CACHE "/etc/ld.so.cache"

struct texts search_path_split(struct arena *arena, const char *variable)
{
    struct texts parts = {0};
    for (char *rest = arena_text(arena, variable_get(variable)), *part;
         (part = strsep(&rest, ":"));)
        if (*part)
            *array_add(arena, &parts) = part;
    return parts;
}

static int find_libc_folder(struct dl_phdr_info *object, size_t size, void *folder)
{
    (void)size;
    if (!text_starts_with(path_name(object->dlpi_name), "libc.so"))
        return 0;
    *(struct path *)folder = path_parent(object->dlpi_name);
    return 1;
}

static const char *ask_libc_folder(struct arena *arena, const char *subject)
{
    (void)subject;
    struct path folder;
    return dl_iterate_phdr(find_libc_folder, &folder) ? arena_text(arena, folder.text) : NULL;
}

/* Distributions name their main library folder differently, but the C library is always in it. */
struct texts library_system_folders(struct arena *arena)
{
    struct texts folders = {0};
    const char *libc_folder = snapshot_ask(arena, "C library's folder", "", ask_libc_folder);
    if (libc_folder)
        *array_add(arena, &folders) = libc_folder;
    *array_add(arena, &folders) = "/usr/lib";
    return folders;
}

static const char *try_path(const char *path, struct discovery *discovery)
{
    discovery_depends_on(discovery, hash_file, path);
    struct stat status;
    return file_status(path, &status) ? arena_text(&discovery->arena, path) : NULL;
}

static const char *try_folders(struct texts folders, const char *name, struct discovery *discovery)
{
    const char *found = NULL;
    for (size_t i = 0; i < folders.count && !found; i++)
        found = try_path(path_of("%s/%s", folders.items[i], name).text, discovery);
    return found;
}

static const char *ask_cache(struct arena *arena, const char *name)
{
    size_t length = 0;
    char *cache = file_load(LOADER_CACHE, 16 * MIB, &length);
    const char *listed = arena_text(arena, cache ? parse_loader_cache(cache, length, name) : NULL);
    free(cache);
    return listed;
}

static const char *try_cache(const char *name, struct discovery *discovery)
{
    discovery_depends_on(discovery, hash_file, LOADER_CACHE);
    const char *listed = snapshot_ask(&discovery->arena, "ld.so.cache", name, ask_cache);
    return listed ? try_path(listed, discovery) : NULL;
}

const char *library_find_by_default(const char *name, struct discovery *discovery)
{
    const char *found = try_cache(name, discovery);
    return found ? found : try_folders(library_system_folders(&discovery->arena), name, discovery);
}

const char *library_find(const char *name, struct discovery *discovery)
{
    if (strchr(name, '/'))
        return try_path(name, discovery);
    struct arena *arena = &discovery->arena;
    const char *found = try_folders(search_path_split(arena, "LD_LIBRARY_PATH"), name, discovery);
    return found ? found : library_find_by_default(name, discovery);
}
