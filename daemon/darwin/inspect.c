/* The evidence that only `doctor` and `why` need. */
#include "daemon/platform.h"

#include "daemon/darwin/mac.h"
#include "daemon/darwin/property.h"

static void add_cuda_copies(struct arena *arena, struct cuda_copies *copies, const char *toolkits,
                            const char *in_use)
{
    static const char *const folders[] = {"lib", "lib/stubs"};
    for (size_t i = 0; toolkits && i < COUNT(folders); i++) {
        cJSON *found =
            apple_find_files(arena_printf(arena, "%s/%s/" CUDA_LIBRARY, toolkits, folders[i]));
        json_each (each, found) {
            const char *path = cJSON_GetStringValue(each);
            if (!text_equal(path, in_use) && !array_find(*copies, path, path))
                *array_add(arena, copies) = (struct cuda_copy){
                    .path = arena_text(arena, path), .stub = text_contains(folders[i], "stubs")};
        }
        cJSON_Delete(found);
    }
}

const struct inspection *platform_inspect(struct arena *arena, const struct scan *scan)
{
    struct inspection *found = arena_new(arena, struct inspection);
    *found = (struct inspection){
        .os = OS_MACOS,
        .distribution.known = true,
        .cuda_copies.known = true,
        .opencl_libraries.known = true,
        .denied_nodes.known = true,
    };
    const struct scanned_runtime *cuda = array_find(scan->runtimes, name, "CUDA");
    const char *toolkits[] = {take_text(arena, apple_variable("CUDA_HOME")), "/usr/local/cuda",
                              "/Developer/NVIDIA/CUDA-*"};
    for (size_t i = 0; i < COUNT(toolkits); i++)
        add_cuda_copies(arena, &found->cuda_copies, toolkits[i], cuda ? cuda->library : NULL);
    return found;
}

/* A scan already holds the mux's position and what demands it. */
void platform_add_sleep_facts(struct arena *arena, struct sleep_facts *facts,
                              const struct scan *scan)
{
    (void)arena;
    facts->os = OS_MACOS;
    /* The holders of a switched GPU are the mux's own list of the tasks that force it on. */
    array_each (own, facts->gpus)
        own->held_awake_when_open = scan_gpu(scan, own->gpu)->switched_by.known;
}
