/* --only: hides the other GPUs from each API that can be told, and says which cannot. */
#include "client/environment/steps.h"

#include <glob.h>
#include <stdlib.h>

#define NAMED_GPU_LIMIT 2

static const struct video_driver {
    const char *kernel_driver, *va_api, *vdpau;
} video_drivers[] = {
    {"nvidia", "nvidia", "nvidia"},
    {"nouveau", "nouveau", "nouveau"},
    {"amdgpu", "radeonsi", "radeonsi"},
    {"i915", "iHD", "va_gl"},
    {"xe", "iHD", "va_gl"},
};

static bool is_va_driver_installed(struct arena *arena, const char *name)
{
    glob_t found;
    int result = glob(arena_printf(arena, "/usr/lib{,64,/*-linux-*}/dri/%s_drv_video.so", name),
                      GLOB_BRACE, NULL, &found);
    globfree(&found);
    return result == 0;
}

/* iHD begins with Broadwell. i965 serves the chips before it, and some after. */
static bool needs_i965(struct arena *arena, const struct gpu *gpu)
{
    long id = gpu->device_id ? strtol(gpu->device_id, NULL, 16) : 0;
    bool is_old = id < 0x0a80 || (id >= 0x0c00 && id < 0x1600) || (id >= 0x2200 && id < 0x2f00);
    return driver_is(gpu->driver, "i915") && (is_old || (!is_va_driver_installed(arena, "iHD") &&
                                                         is_va_driver_installed(arena, "i965")));
}

static const struct video_driver *video_driver_of(const struct gpu *gpu)
{
    for (size_t i = 0; i < COUNT(video_drivers); i++)
        if (driver_is(gpu->driver, video_drivers[i].kernel_driver))
            return &video_drivers[i];
    return NULL;
}

/* These name one driver, so they suit only GPUs that share it. */
static void set_video_drivers(struct environment *environment)
{
    const struct gpu *gpu = environment->chosen.items;
    const struct video_driver *driver = video_driver_of(gpu);
    array_each (other, environment->chosen)
        if (!driver || video_driver_of(other) != driver)
            return;
    bool prefers_i965 = driver_is(gpu->driver, "i915") &&
                        text_equal(environment_get(environment, "LIBVA_DRIVER_NAME"), "i965");
    environment_set(environment, "LIBVA_DRIVER_NAME",
                    prefers_i965 || needs_i965(environment->arena, gpu) ? "i965" : driver->va_api);
    environment_set(environment, "VDPAU_DRIVER", driver->vdpau);
}

/* These open a GPU's device file before they obey their variable, which wakes a GPU that sleeps. */
static void note_wakers(struct environment *environment, const struct gpu *other)
{
    bool may_sleep = other->may_sleep == YES;
    if (may_sleep && driver_is(other->driver, "nvidia"))
        environment_note_leak(environment, other, "CUDA");
    if (may_sleep && driver_is(other->driver, "amdgpu"))
        environment_note_leak(environment, other, "ROCm");
    if (may_sleep || array_find(environment->chosen, vendor_id, other->vendor_id))
        environment_note_leak(environment, other, "video decoding");
}

static const char *leaking_apis(const struct environment *environment, const struct gpu *gpu)
{
    struct texts names = {0};
    array_each (leak, environment->leaks)
        if (text_equal(leak->gpu, gpu->id) && !texts_contain(names, leak->api))
            *array_add(environment->arena, &names) = leak->api;
    return texts_join(environment->arena, names, ", ");
}

/* One line for all the GPUs that the same APIs reach. */
static void report_leaks(struct environment *environment)
{
    struct arena *arena = environment->arena;
    struct texts reported = {0};
    array_each (gpu, environment->others) {
        const char *names = leaking_apis(environment, gpu);
        struct texts gpus = {0};
        if (!*names || texts_contain(reported, names))
            continue;
        *array_add(arena, &reported) = names;
        array_each (other, environment->others)
            if (text_equal(leaking_apis(environment, other), names))
                *array_add(arena, &gpus) = arena_printf(arena, "%s (%s)", other->name, other->id);
        environment_warn(environment, "%s may still be opened, and so woken, through %s",
                         gpus.count > NAMED_GPU_LIMIT
                             ? arena_printf(arena, "%zu other GPUs", gpus.count)
                             : texts_join(arena, gpus, " and "),
                         names);
    }
}

void only_hide_others(struct environment *environment)
{
    if (!environment->others.count)
        return;
    const struct gpu *first = environment->chosen.items;
    if (text_starts_with(driver_name(first->driver), "com.")) {
        environment_warn(environment, "macOS can hide a GPU only from CUDA");
        return;
    }
    vulkan_hide_others(environment);
    egl_hide_others(environment);
    array_each (other, environment->others)
        if (driver_is(first->driver, "nvidia") && driver_is(other->driver, "nvidia"))
            environment_note_leak(environment, other, "GLX");
    opencl_hide_others(environment);
    set_video_drivers(environment);
    array_each (other, environment->others)
        note_wakers(environment, other);
    report_leaks(environment);
}
