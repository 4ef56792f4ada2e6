/*
 * Keeps the loaders of Vulkan, EGL and OpenCL from loading the other GPUs' drivers. Filtering
 * devices would come too late: a driver opens its GPUs, and so wakes them, in order to list them.
 */
#include "base/files.h"
#include "base/json.h"
#include "client/environment/drivers.h"
#include "client/environment/steps.h"
#include "protocol/vendors.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EGL_FILES "__EGL_VENDOR_LIBRARY_FILENAMES"

/* Patterns also cover the manifests that the daemon cannot see, such as a Flatpak's. */
static const struct {
    const char *vendor_id, *pattern;
} vulkan_patterns[] = {
    {VENDOR_NVIDIA, "*nvidia*"}, {VENDOR_NVIDIA, "*nouveau*"}, {VENDOR_AMD, "*radeon*"},
    {VENDOR_AMD, "amd*"},        {VENDOR_INTEL, "*intel*"},
};

static bool serves_any(const struct loader_driver *driver, struct gpus gpus)
{
    array_each (gpu, gpus)
        if (driver_may_serve(driver, gpu))
            return true;
    return false;
}

/* Some drivers open every render node, even where no GPU is theirs. */
static bool is_unwanted(const struct environment *environment, const struct loader_driver *driver)
{
    return !serves_any(driver, environment->chosen) &&
           (serves_any(driver, environment->others) ||
            driver_is_only_for_others(driver, environment->chosen));
}

static void note_leaks(struct environment *environment, const struct loader_driver *driver,
                       const char *api)
{
    array_each (other, environment->others)
        if (driver_may_open(driver, other))
            environment_note_leak(environment, other, api);
}

/* False if all are wanted. Those that stay may also serve other GPUs. */
static bool drop_unwanted(struct environment *environment, struct loader_drivers *drivers,
                          const char *api)
{
    size_t before = drivers->count;
    array_remove_if(driver, *drivers, is_unwanted(environment, driver));
    array_each (driver, *drivers)
        note_leaks(environment, driver, api);
    return drivers->count < before;
}

static bool matches_any(struct texts patterns, const char *name)
{
    array_each (pattern, patterns)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return false;
}

static void add_pattern(struct arena *arena, struct texts *patterns, const char *pattern)
{
    if (!matches_any(*patterns, pattern))
        *array_add(arena, patterns) = pattern;
}

void vulkan_hide_others(struct environment *environment)
{
    struct texts patterns = environment_list(environment, VULKAN_DISABLE, ",");
    array_each (other, environment->others) {
        bool shares_vendor = array_find(environment->chosen, vendor_id, other->vendor_id);
        if (shares_vendor)
            environment_note_leak(environment, other, "Vulkan");
        for (size_t i = 0; i < COUNT(vulkan_patterns); i++)
            if (!shares_vendor && text_equal(other->vendor_id, vulkan_patterns[i].vendor_id))
                add_pattern(environment->arena, &patterns, vulkan_patterns[i].pattern);
    }
    struct loader_drivers drivers = drivers_of_vulkan(environment);
    array_each (driver, drivers) {
        if (is_unwanted(environment, driver))
            add_pattern(environment->arena, &patterns, path_name(driver->manifest));
        else
            note_leaks(environment, driver, "Vulkan");
    }
    if (!patterns.count)
        return;
    environment_set_list(environment, VULKAN_DISABLE, patterns, ",");
    /* It outranks the list of drivers to leave out. */
    environment_set(environment, "VK_LOADER_DRIVERS_SELECT", NULL);
}

/*
 * A snap can read its own folder in the user's home. This puts manifests there that name each
 * library without a path, so that the snap's own copy is loaded. False if it has no folder yet.
 */
static bool add_snap_manifests(const struct environment *environment, struct texts *files,
                               struct loader_drivers drivers, const char *snap)
{
    struct arena *arena = environment->arena;
    const char *home = environment_get(environment, "HOME");
    if (!snap || !text_starts_with(home, "/"))
        return false;
    size_t before = files->count;
    array_each (driver, drivers) {
        if (!driver->library)
            continue;
        const char *library = path_name(driver->library);
        const char *path =
            arena_printf(arena, "%s/snap/%s/common/.whichgpu-%s.json", home, snap, library);
        cJSON *manifest = cJSON_CreateObject();
        json_set_string(manifest, "file_format_version", "1.0.0");
        json_set_string(json_set(manifest, "ICD", cJSON_CreateObject()), "library_path", library);
        const char *text = arena_adopt(arena, cJSON_PrintUnformatted(manifest));
        cJSON_Delete(manifest);
        if (!text_equal(small_file_read(arena, path), text) && !file_replace(path, text))
            return false;
        *array_add(arena, files) = path;
    }
    return files->count > before;
}

/* Any program may start one, as when it opens a link in Ubuntu's Firefox. */
static void add_manifests_of_every_snap(const struct environment *environment, struct texts *files,
                                        struct loader_drivers drivers)
{
    const char *home = environment_get(environment, "HOME");
    DIR *snaps = home ? opendir(arena_printf(environment->arena, "%s/snap", home)) : NULL;
    if (!snaps)
        return;
    for (const struct dirent *snap; (snap = readdir(snaps));)
        if (*snap->d_name != '.')
            add_snap_manifests(environment, files, drivers, snap->d_name);
    closedir(snaps);
}

/* libEGL passes over a listed file that is missing, and if all are, it has no driver at all. */
void egl_hide_others(struct environment *environment)
{
    struct loader_drivers all = drivers_of_egl(environment);
    struct loader_drivers drivers = {0};
    array_extend(environment->arena, &drivers, all);
    if (!drop_unwanted(environment, &drivers, "EGL"))
        return;
    struct texts files = {0};
    array_each (driver, drivers)
        *array_add(environment->arena, &files) = driver->manifest;

    struct sandbox sandbox = environment->sandbox;
    if (!sandbox.kind) {
        add_manifests_of_every_snap(environment, &files, drivers);
    } else if (!add_snap_manifests(environment, &files, drivers, sandbox.snap)) {
        array_each (driver, all)
            if (sandbox.kind == SANDBOX_SNAP)
                note_leaks(environment, driver, "EGL");
        return;
    }
    environment_set_list(environment, EGL_FILES, files, ":");
}

static const char *cache_folder(const struct environment *environment)
{
    const char *cache = environment_get(environment, "XDG_CACHE_HOME");
    const char *home = environment_get(environment, "HOME");
    if (text_starts_with(cache, "/"))
        return cache;
    return text_starts_with(home, "/") ? arena_printf(environment->arena, "%s/.cache", home) : NULL;
}

/*
 * OpenCL's loaders take a folder and no list, so this makes one with links to these drivers' files.
 * Its name comes from what it holds, so it never changes under a program. NULL, with errno, if not.
 */
static const char *make_vendors_folder(const struct environment *environment,
                                       struct loader_drivers drivers)
{
    struct arena *arena = environment->arena;
    struct texts files = {0};
    array_each (driver, drivers) {
        const char *file = arena_adopt(arena, realpath(driver->manifest, NULL));
        if (file)
            *array_add(arena, &files) = file;
    }
    const char *cache = cache_folder(environment);
    errno = ENOENT;
    if (!cache)
        return NULL;
    const char *folder = arena_printf(arena, "%s/whichgpu/opencl-%016" PRIx64 "/", cache,
                                      text_hash(texts_join(arena, files, "\n")));
    if (!folder_make(folder, 0700))
        return NULL;
    for (size_t i = 0; i < files.count; i++)
        if (symlink(files.items[i], arena_printf(arena, "%s%02zu.icd", folder, i)) < 0 &&
            errno != EEXIST)
            return NULL;
    return folder;
}

void opencl_hide_others(struct environment *environment)
{
    if (environment->sandbox.kind) /* there, the host's folder would hide every driver */
        return;
    struct loader_drivers added = drivers_of_opencl_filenames(environment);
    if (drop_unwanted(environment, &added, "OpenCL")) {
        struct texts libraries = {0};
        array_each (driver, added)
            *array_add(environment->arena, &libraries) = driver->library;
        environment_set(environment, "OCL_ICD_FILENAMES", NULL);
        if (libraries.count)
            environment_set_list(environment, "OCL_ICD_FILENAMES", libraries, ":");
    }

    struct loader_drivers drivers = drivers_of_opencl_vendors(environment);
    if (!drop_unwanted(environment, &drivers, "OpenCL"))
        return;
    const char *folder = make_vendors_folder(environment, drivers);
    const char *error = strerror(errno);
    if (folder)
        environment_set(environment, "OCL_ICD_VENDORS", folder);
    else
        environment_warn(environment,
                         "OpenCL may still reach other GPUs: cannot make a folder in %s: %s",
                         cache_folder(environment) ? cache_folder(environment) : "$HOME", error);
}
