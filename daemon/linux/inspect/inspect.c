/* Evidence for `whichgpu doctor`. It looks at files on disk, and opens no device. */
#include "daemon/platform.h"

#include "daemon/linux/inspect/inspect_system.h"
#include "daemon/linux/runtimes/libraries.h"
#include "daemon/linux/runtimes/runtimes.h"
#include "protocol/drivers.h"
#include "protocol/vendors.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* Where packages, toolkits and container runtimes put GPU libraries. */
static const char *const vendor_folders[] = {
    "/usr/local/nvidia/lib64",      "/usr/lib/wsl/lib",
    "/run/opengl-driver/lib",       "/usr/lib*/nvidia*",
    "/usr/lib/*/nvidia/current",    "/usr/lib*/intel-opencl",
    "/usr/lib/*/intel-opencl",      "/opt/rocm/lib",
    "/opt/rocm/opencl/lib",         "/usr/local/cuda*/compat",
    "/usr/local/cuda*/lib64/stubs", "/opt/cuda/lib64/stubs",
    "/usr/lib/wsl/drivers/*",       "/usr/lib/*/{tegra,nvidia}",
    "/.singularity.d/libs",
};

static const struct {
    const char *name, *vendor_id;
} opencl_drivers[] = {
    {"libnvidia-opencl.so.1", VENDOR_NVIDIA},
    {"libamdocl64.so", VENDOR_AMD},
    {"libigdrcl.so", VENDOR_INTEL},
    {"libRusticlOpenCL.so.1", NULL},
};

static const char *const variables[] = {
    "OCL_ICD_VENDORS",          "OPENCL_VENDOR_PATH",  "OCL_ICD_FILENAMES",       "RUSTICL_ENABLE",
    "HSA_OVERRIDE_GFX_VERSION", "ROC_ENABLE_PRE_VEGA", "OverrideGpuAddressSpace",
};

static const char *known_text(struct arena *arena, const char *text)
{
    return *text ? arena_text(arena, text) : NULL;
}

/* Patterns for every folder to search, the loader's own first. */
static struct texts list_folders(struct arena *arena, const char *cuda_file)
{
    struct texts folders = search_path_split(arena, "LD_LIBRARY_PATH");
    struct texts system = library_system_folders(arena);
    array_each (folder, system)
        *array_add(arena, &folders) = *folder;
    if (cuda_file)
        *array_add(arena, &folders) = arena_text(arena, path_parent(cuda_file).text);
    for (size_t i = 0; i < COUNT(vendor_folders); i++)
        *array_add(arena, &folders) = vendor_folders[i];
    return folders;
}

/* The files that fit `pattern` and that no runtime uses, each under the first name found. */
static struct texts find_unused(struct arena *arena, struct installed_runtimes runtimes,
                                const char *pattern)
{
    struct texts paths = {0};
    struct texts seen = {0};
    struct texts folders = list_folders(arena, runtimes.items[0].file);
    array_each (folder, folders) {
        glob_t matches = {0};
        glob(path_of("%s/%s", *folder, pattern).text, GLOB_BRACE, NULL, &matches);
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            const char *file = known_text(arena, path_resolved(matches.gl_pathv[i]).text);
            if (!file || array_find(runtimes, file, file) || texts_contain(seen, file))
                continue;
            *array_add(arena, &seen) = file;
            *array_add(arena, &paths) = arena_text(arena, matches.gl_pathv[i]);
        }
        globfree(&matches);
    }
    return paths;
}

static struct cuda_copies find_cuda_copies(struct arena *arena, struct installed_runtimes runtimes)
{
    struct cuda_copies copies = {.known = true};
    struct texts paths = find_unused(arena, runtimes, "libcuda.so{.1,,.*[0-9]}");
    array_each (path, paths) {
        const char *file = arena_text(arena, path_resolved(*path).text);
        *array_add(arena, &copies) = (struct cuda_copy){*path, text_contains(file, "/stubs/"),
                                                        library_version_in_name(file)};
    }
    return copies;
}

static struct opencl_libraries find_opencl_libraries(struct arena *arena,
                                                     struct installed_runtimes runtimes)
{
    struct opencl_libraries libraries = {.known = true};
    for (size_t i = 0; i < COUNT(opencl_drivers); i++) {
        struct texts paths = find_unused(arena, runtimes, opencl_drivers[i].name);
        array_each (path, paths)
            *array_add(arena, &libraries) =
                (struct opencl_library){.path = *path, .vendor_id = opencl_drivers[i].vendor_id};
    }
    return libraries;
}

static struct path_libraries find_path_libraries(struct discovery *discovery,
                                                 struct installed_runtimes runtimes)
{
    struct arena *arena = &discovery->arena;
    struct path_libraries libraries = {.known = true};
    array_each (runtime, runtimes) {
        const char *name = runtime->scanned.library;
        const char *used = strchr(name, '/') ? NULL : library_find(name, discovery);
        const char *usual = used ? library_find_by_default(name, discovery) : NULL;
        const char *otherwise = usual ? known_text(arena, path_resolved(usual).text) : NULL;
        if (used && !text_equal(otherwise, runtime->file))
            *array_add(arena, &libraries) = (struct path_library){
                runtime->scanned.name, arena_text(arena, path_parent(used).text), otherwise};
    }
    return libraries;
}

static struct daemon_variables read_variables(struct arena *arena)
{
    struct daemon_variables found = {.known = true};
    for (size_t i = 0; i < COUNT(variables); i++)
        if (getenv(variables[i]))
            *array_add(arena, &found) =
                (struct daemon_variable){variables[i], getenv(variables[i])};
    return found;
}

const struct inspection *platform_inspect(struct arena *arena, const struct scan *scan)
{
    struct discovery discovery = {0};
    struct arena *scratch = &discovery.arena;
    struct installed_runtimes runtimes = runtimes_discover(&discovery);
    struct inspection found = {
        .os = OS_LINUX,
        .cuda_copies = find_cuda_copies(scratch, runtimes),
        .opencl_libraries = find_opencl_libraries(scratch, runtimes),
        .opencl_from_environment.known = true,
        .lacks_opencl_loader = !library_find("libOpenCL.so.1", &discovery),
        .path_libraries = find_path_libraries(&discovery, runtimes),
        .variables = read_variables(scratch),
    };
    array_each (runtime, runtimes)
        if (runtime->from_environment)
            *array_add(scratch, &found.opencl_from_environment) = runtime->scanned.name;
    const struct setting *cardwire = array_find(scan->settings, name, SETTING_CARDWIRE);
    found.cardwire_blocks = cardwire ? tristate_of(text_equal(cardwire->value, "on")) : UNKNOWN;
    inspect_system(scratch, scan, &found);
    inspect_kernel(scratch, scan, &found);
    inspect_nvidia(scratch, scan, &found);

    const struct inspection *result = COPY(arena, inspection, &found);
    discovery_clear(&discovery);
    return result;
}
