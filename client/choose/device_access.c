#include "client/choose/device_access.h"

#include "protocol/access.h"
#include "protocol/holders.h"

#include <errno.h>
#include <unistd.h>

static int access_error(const char *file)
{
    return access(file, R_OK | W_OK) == 0 ? 0 : errno;
}

struct device_access device_access_read(struct arena *arena, const struct state *state)
{
    struct device_access access = {0};
    struct texts files = {0};
    bool any_rocm = false;
    if (state->replay)
        return access;
    array_each (gpu, state->gpus) {
        array_extend(arena, &files, gpu->device_files);
        any_rocm |= gpu->rocm.count > 0;
    }
    access.kfd_error = any_rocm ? access_error(KFD_FILE) : 0;

    struct access seen = {0};
    int *errors = arena_alloc(arena, files.count * sizeof *errors);
    for (size_t i = 0; i < files.count; i++)
        access_note(&seen, files.items[i], errors[i] = access_error(files.items[i]));
    for (size_t i = 0; i < files.count; i++) {
        if (!errors[i])
            *array_add(arena, &access.allowed) = files.items[i];
        else if (access_withholds(seen, files.items[i], errors[i]))
            *array_add(arena, &access.withheld) = files.items[i];
    }
    return access;
}

bool device_access_excludes(struct device_access access, const struct gpu *gpu)
{
    size_t withheld = 0;
    array_each (file, gpu->device_files) {
        if (texts_contain(access.allowed, *file))
            return false;
        withheld += texts_contain(access.withheld, *file);
    }
    return gpu->withheld || (withheld && withheld == gpu->device_files.count);
}

bool device_access_can_use(struct device_access access, const struct gpu *gpu)
{
    return (gpu->usable || gpu->withheld) && !gpu->cordoned && !device_access_excludes(access, gpu);
}

bool device_access_can_see(struct device_access access, const struct gpu *gpu)
{
    return gpu->health == HEALTH_FAILED || gpu_works(gpu) ? !device_access_excludes(access, gpu)
                                                          : device_access_can_use(access, gpu);
}
