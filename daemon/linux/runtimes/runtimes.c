#include "daemon/linux/runtimes/runtimes.h"

#include "base/text.h"
#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"
#include "daemon/linux/runtimes/libraries.h"
#include "protocol/drivers.h"
#include "protocol/os.h"
#include "protocol/vulkan.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ICD_ENDING ".icd"
#define RUNTIME_LIMIT 256 /* each is compared with all the others */

struct search {
    struct installed_runtimes found;
    struct discovery *discovery;
};

static bool has_other_word_size(const char *library)
{
    size_t length = 0;
    char *start = strchr(library, '/') ? file_load(library, EI_NIDENT, &length) : NULL;
    bool other = start && length == EI_NIDENT && memcmp(start, ELFMAG, SELFMAG) == 0 &&
                 start[EI_CLASS] != (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32);
    free(start);
    return other;
}

static void read_manifest(struct discovery *discovery, struct vulkan_manifests *found,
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

static void read_manifests_in(struct discovery *discovery, struct vulkan_manifests *found,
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
        read_manifest(discovery, found, path.text);
    }
}

/* In the Vulkan loader's order, with absolute paths. Each names a library. */
static struct vulkan_manifests find_vulkan_manifests(struct discovery *discovery)
{
    struct vulkan_manifests found = {0};
    struct texts places = vulkan_search_path(&discovery->arena);
    array_each (place, places) {
        struct path path = **place == '/' ? path_of("%s", *place)
                                          : path_of("%s/%s", path_resolved(".").text, *place);
        if (vulkan_is_manifest(path.text)) {
            discovery_depends_on(discovery, hash_file, path.text);
            read_manifest(discovery, &found, path.text);
        } else {
            read_manifests_in(discovery, &found, path.text);
        }
    }
    return found;
}

/* It is kept across boots, so device and inode numbers are no part of it. */
static const char *fingerprint_of(struct arena *arena, const char *file)
{
    struct stat status;
    if (!file_status(file, &status))
        return NULL;
    struct path facts = path_of("%s %jd %jd.%ld", file, (intmax_t)status.st_size,
                                (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    return arena_printf(arena, "%016" PRIx64, text_hash(facts.text));
}

/* With links resolved; empty if it is not found. */
static struct path find_file(struct search *search, const char *library)
{
    const char *path = library_find(library, search->discovery);
    return path_resolved(path ? path : "");
}

/* The runtime that has this library already, under whatever name; or NULL. */
static struct installed_runtime *find_same(struct search *search, enum api api, const char *library,
                                           const char *file)
{
    array_each (other, search->found)
        if (other->scanned.api == api &&
            (text_equal(other->file, file) || text_equal(other->scanned.library, library)))
            return other;
    return NULL;
}

/* Returns NULL if the library is there already, or past the limit. */
static struct installed_runtime *add_runtime(struct search *search, enum api api, const char *name,
                                             const char *library)
{
    struct arena *arena = &search->discovery->arena;
    struct path file = find_file(search, library);
    if (search->found.count == RUNTIME_LIMIT || find_same(search, api, library, file.text))
        return NULL;

    /* The name is a key in stored JSON, so it must be UTF-8 already. */
    const char *stem = arena_adopt(arena, text_to_utf8(name));
    name = stem;
    for (int number = 2; array_find(search->found, scanned.name, name); number++)
        name = arena_printf(arena, "%s-%d", stem, number);

    struct installed_runtime *runtime = array_add(arena, &search->found);
    runtime->scanned.api = api;
    runtime->scanned.name = name;
    const struct api_driver *driver = api_driver_find(api, name, library);
    runtime->scanned.confinable = driver && driver->reach != OPENS_ITS_OWN && os_can_keep_closed();
    runtime->scanned.library = arena_text(arena, library);
    runtime->scanned.fingerprint = fingerprint_of(arena, file.text);
    runtime->file = runtime->scanned.fingerprint ? arena_text(arena, file.text) : NULL;
    return runtime;
}

/* /usr/lib/libnvidia-opencl.so.1 is called nvidia-opencl. */
static struct installed_runtime *add_library(struct search *search, const char *library)
{
    const char *name = path_name(library);
    if (text_starts_with(name, "lib"))
        name += strlen("lib");
    struct path stem = path_of("%.*s", (int)strcspn(name, "."), name);
    return add_runtime(search, API_OPENCL, *stem.text ? stem.text : "opencl", library);
}

/* /etc/OpenCL/vendors/nvidia.icd is called nvidia. */
static struct path name_from_file(const char *path)
{
    const char *name = path_name(path);
    return path_of("%.*s", (int)(strrchr(name, '.') - name), name);
}

static bool is_icd_file(const char *path)
{
    return text_equal(strrchr(path, '.'), ICD_ENDING);
}

static void add_icd_file(struct search *search, const char *path)
{
    discovery_depends_on(search->discovery, hash_file, path);
    char *text = file_load(path, PATH_MAX, NULL);
    const char *library = text ? parse_icd(text) : NULL;
    if (library)
        add_runtime(search, API_OPENCL, name_from_file(path).text, library);
    free(text);
}

static void add_icd_folder(struct search *search, const char *folder)
{
    discovery_depends_on(search->discovery, folder_hash, folder);
    struct texts files = folder_list(&search->discovery->arena, folder);
    array_each (file, files)
        if (is_icd_file(*file))
            add_icd_file(search, path_of("%s/%s", folder, *file).text);
}

/* As in ocl-icd, OCL_ICD_VENDORS names a folder, a .icd file or a library. */
static void add_vendors(struct search *search)
{
    const char *folder = text_from_environment("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    const char *vendors = text_from_environment("OCL_ICD_VENDORS", folder);
    bool is_folder = file_exists(vendors, ".");
    if (!is_folder && is_icd_file(vendors)) {
        bool in_folder = !strchr(vendors, '/') && file_exists(folder, vendors);
        add_icd_file(search, in_folder ? path_of("%s/%s", folder, vendors).text : vendors);
    } else if (!is_folder && text_contains(path_name(vendors), ".so")) {
        add_library(search, vendors);
    } else {
        add_icd_folder(search, vendors);
    }
}

static void add_other_manifest(struct search *search, struct installed_runtime *runtime,
                               const char *path)
{
    *array_add(&search->discovery->arena, &runtime->scanned.other_manifests) = path;
}

static void add_manifest(struct search *search, const struct vulkan_manifest *manifest,
                         bool lacks_loader)
{
    const char *library = manifest->library;
    struct installed_runtime *runtime =
        add_runtime(search, API_VULKAN, name_from_file(manifest->path).text, library);
    if (runtime) {
        runtime->scanned.manifest = manifest->path;
        runtime->scanned.lacks_loader = lacks_loader;
    } else {
        runtime = find_same(search, API_VULKAN, library, find_file(search, library).text);
        if (runtime)
            add_other_manifest(search, runtime, manifest->path);
    }
}

/* A 32-bit driver cannot be probed, but `run` must know its 64-bit counterpart. */
static void add_vulkan_drivers(struct search *search)
{
    struct vulkan_manifests manifests = find_vulkan_manifests(search->discovery);
    bool lacks_loader = manifests.count && !library_find(VULKAN_LOADER, search->discovery);
    array_each (manifest, manifests)
        if (!manifest->foreign)
            add_manifest(search, manifest, lacks_loader);
    array_each (manifest, manifests)
        array_each (runtime, search->found)
            if (manifest->foreign && runtime->scanned.manifest &&
                vulkan_manifests_are_twins(manifest->path, runtime->scanned.manifest))
                add_other_manifest(search, runtime, manifest->path);
}

struct installed_runtimes runtimes_discover(struct discovery *discovery)
{
    struct search search = {.discovery = discovery};
    add_runtime(&search, API_CUDA, "CUDA", CUDA_LIBRARY);
    add_vendors(&search);

    /* Khronos's loader adds these, and some containers register NVIDIA's driver no other way. */
    struct texts libraries = search_path_split(&discovery->arena, "OCL_ICD_FILENAMES");
    array_each (library, libraries) {
        struct installed_runtime *runtime = add_library(&search, *library);
        if (runtime)
            runtime->from_environment = true;
    }
    add_vulkan_drivers(&search);
    return search.found;
}
