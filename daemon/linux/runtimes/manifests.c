#include "daemon/linux/runtimes/manifests.h"

#include "base/text.h"
#include "daemon/linux/files.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

static bool has_other_word_size(const char *library)
{
    size_t length = 0;
    char *start = strchr(library, '/') ? file_load(library, EI_NIDENT, &length) : NULL;
    bool other = start && length == EI_NIDENT && memcmp(start, ELFMAG, SELFMAG) == 0 &&
                 start[EI_CLASS] != (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32);
    free(start);
    return other;
}

static void add_manifest(struct discovery *discovery, struct vulkan_manifests *found,
                         const char *path)
{
    struct arena *arena = &discovery->arena;
    char *text = file_load(path, VULKAN_MANIFEST_LIMIT, NULL);
    struct vulkan_manifest manifest = vulkan_manifest_parse(arena, arena_text(arena, path), text);
    free(text);
    if (!manifest.library || array_find(*found, path, path))
        return;
    manifest.foreign = manifest.foreign || has_other_word_size(manifest.library);
    *array_add(arena, found) = manifest;
}

static void add_folder(struct discovery *discovery, struct vulkan_manifests *found,
                       const char *folder)
{
    discovery_depends_on(discovery, folder_hash, folder);
    struct texts names = folder_list(&discovery->arena, folder);
    array_each (name, names) {
        struct path path = path_of("%s/%s", folder, *name);
        if (!vulkan_is_manifest(*name))
            continue;
        /* Packages replace files, which the listing shows. That saves each scan two dozen calls. */
        if (!text_starts_with(folder, "/usr/share/"))
            discovery_depends_on(discovery, hash_file, path.text);
        add_manifest(discovery, found, path.text);
    }
}

struct vulkan_manifests manifests_discover(struct discovery *discovery)
{
    struct vulkan_manifests found = {0};
    struct texts places = vulkan_search_path(&discovery->arena);
    array_each (place, places) {
        struct path path = **place == '/' ? path_of("%s", *place)
                                          : path_of("%s/%s", path_resolved(".").text, *place);
        if (vulkan_is_manifest(path.text)) {
            discovery_depends_on(discovery, hash_file, path.text);
            add_manifest(discovery, &found, path.text);
        } else {
            add_folder(discovery, &found, path.text);
        }
    }
    return found;
}
