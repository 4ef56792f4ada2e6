#include "client/environment/drivers.h"

#include "base/files.h"
#include "base/json.h"
#include "client/environment/steps.h"
#include "protocol/drivers.h"
#include "protocol/limits.h"
#include "protocol/vendors.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SMALL_FILE_LIMIT (64 * KIB)

/* libglvnd's folders, the last of them on NixOS. */
static const char *const egl_folders[] = {"/etc/glvnd/egl_vendor.d",
                                          "/usr/share/glvnd/egl_vendor.d",
                                          "/run/opengl-driver/share/glvnd/egl_vendor.d"};

static bool has_ending(const char *name, const char *ending)
{
    return text_equal(strrchr(name, '.'), ending);
}

/* False if it is no folder. */
static bool add_files(struct arena *arena, struct texts *files, const char *folder,
                      const char *ending)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        if (has_ending(entries[i]->d_name, ending))
            *array_add(arena, files) = arena_printf(arena, "%s/%s", folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

char *small_file_read(struct arena *arena, const char *path)
{
    struct buffer contents = {0};
    struct stat status;
    /* Opening a pipe would never end. */
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        (size_t)status.st_size <= SMALL_FILE_LIMIT)
        file_read(path, SMALL_FILE_LIMIT, &contents);
    return arena_adopt(arena, buffer_finish(&contents));
}

struct loader_drivers drivers_of_egl(const struct environment *environment)
{
    struct arena *arena = environment->arena;
    struct texts files = environment_list(environment, "__EGL_VENDOR_LIBRARY_FILENAMES", ":");
    struct texts folders = environment_list(environment, "__EGL_VENDOR_LIBRARY_DIRS", ":");
    if (!environment_get(environment, "__EGL_VENDOR_LIBRARY_DIRS"))
        for (size_t i = 0; i < COUNT(egl_folders); i++)
            *array_add(arena, &folders) = egl_folders[i];
    if (!environment_get(environment, "__EGL_VENDOR_LIBRARY_FILENAMES"))
        array_each (folder, folders)
            add_files(arena, &files, *folder, ".json");

    struct loader_drivers drivers = {0};
    array_each (file, files) {
        cJSON *json = cJSON_Parse(small_file_read(arena, *file));
        const char *library = json_string(json_get(json, "ICD"), "library_path");
        *array_add(arena, &drivers) =
            (struct loader_driver){.manifest = *file, .library = arena_text(arena, library)};
        cJSON_Delete(json);
    }
    return drivers;
}

static struct loader_driver describe(const struct environment *environment, enum api api,
                                     const char *manifest, const char *library)
{
    struct loader_driver driver = {api, manifest, library, NULL};
    array_each (runtime, environment->caller->state->runtimes)
        if (runtime->api == api && (text_equal(runtime->library, library) ||
                                    texts_contain(runtime->other_manifests, manifest)))
            driver.runtime = runtime;
    return driver;
}

/* As in ocl-icd, OCL_ICD_VENDORS names a folder, a .icd file or a library. */
struct loader_drivers drivers_of_opencl_vendors(const struct environment *environment)
{
    struct arena *arena = environment->arena;
    const char *folder = environment_get(environment, "OPENCL_VENDOR_PATH");
    const char *vendors = environment_get(environment, "OCL_ICD_VENDORS");
    folder = folder && *folder ? folder : "/etc/OpenCL/vendors";
    vendors = vendors && *vendors ? vendors : folder;

    struct loader_drivers drivers = {0};
    struct texts files = {0};
    bool is_folder = add_files(arena, &files, vendors, ".icd");
    if (!is_folder && has_ending(vendors, ".icd"))
        *array_add(arena, &files) =
            strchr(vendors, '/') ? vendors : arena_printf(arena, "%s/%s", folder, vendors);
    else if (!is_folder && text_contains(path_name(vendors), ".so"))
        *array_add(arena, &drivers) = describe(environment, API_OPENCL, NULL, vendors);
    array_each (file, files) {
        char *text = small_file_read(arena, *file);
        text[strcspn(text, "\n")] = '\0';
        *array_add(arena, &drivers) = describe(environment, API_OPENCL, *file, text_trim(text));
    }
    return drivers;
}

struct loader_drivers drivers_of_opencl_filenames(const struct environment *environment)
{
    struct loader_drivers drivers = {0};
    struct texts libraries = environment_list(environment, "OCL_ICD_FILENAMES", ":");
    array_each (library, libraries)
        *array_add(environment->arena, &drivers) =
            describe(environment, API_OPENCL, NULL, *library);
    return drivers;
}

struct vulkan_manifests vulkan_manifests_read(struct arena *arena, struct texts places)
{
    struct texts files = {0};
    array_each (place, places)
        if (!add_files(arena, &files, *place, ".json") && vulkan_is_manifest(*place))
            *array_add(arena, &files) = *place;

    struct vulkan_manifests manifests = {.known = true};
    array_each (file, files)
        *array_add(arena, &manifests) =
            vulkan_manifest_parse(arena, *file, small_file_read(arena, *file));
    array_remove_if(manifest, manifests, !manifest->library);
    return manifests;
}

struct loader_drivers drivers_of_vulkan(const struct environment *environment)
{
    struct arena *arena = environment->arena;
    struct vulkan_manifests manifests = vulkan_manifests_read(arena, vulkan_search_path(arena));
    struct loader_drivers drivers = {0};
    array_each (manifest, manifests)
        *array_add(arena, &drivers) =
            describe(environment, API_VULKAN, manifest->path, manifest->library);
    return drivers;
}

static bool is_called(const struct loader_driver *driver, const char *word)
{
    return text_contains(path_name(driver->manifest), word) ||
           text_contains(path_name(driver->library), word);
}

static const struct api_driver *known_driver(const struct loader_driver *driver)
{
    return api_driver_find(driver->api, path_name(driver->manifest), driver->library);
}

bool driver_may_serve(const struct loader_driver *driver, const struct gpu *gpu)
{
    const struct runtime *runtime = driver->runtime;
    if (runtime && array_find(gpu->devices[runtime->api], runtime, runtime->name))
        return true;
    /* Mesa has one library for all of its GPUs, on PCI or not. */
    if (driver->api != API_VULKAN && (is_called(driver, "mesa") || is_called(driver, "rusticl")))
        return gpu->driver && !driver_is(gpu->driver, "nvidia");
    if (!driver->api)
        return !is_called(driver, "nvidia") || text_equal(gpu->vendor_id, VENDOR_NVIDIA);

    const struct api_driver *known = known_driver(driver);
    bool has_answered = runtime && runtime->status == RUNTIME_OK;
    if (!known || (has_answered && runtime->devices.count))
        return !has_answered;
    if (known->vendor_id && gpu->vendor_id)
        return text_equal(known->vendor_id, gpu->vendor_id);
    return api_driver_serves(known, gpu->vendor_id, gpu->device_id, driver_name(gpu->driver));
}

bool driver_may_open(const struct loader_driver *driver, const struct gpu *gpu)
{
    const struct api_driver *known = known_driver(driver);
    return driver_may_serve(driver, gpu) || (known && api_driver_reaches(known, gpu->vendor_id));
}

bool driver_is_only_for_others(const struct loader_driver *driver, struct gpus gpus)
{
    const struct api_driver *known = known_driver(driver);
    if (!known || known->software)
        return false;
    array_each (gpu, gpus)
        if (api_driver_serves(known, gpu->vendor_id, gpu->device_id, driver_name(gpu->driver)))
            return false;
    return true;
}
