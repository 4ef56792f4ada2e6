/* --only: hides the other GPUs from each API that can be told, and notes which cannot. */
#include "client/environment/steps.h"

#include "protocol/vendors.h"

#include <glob.h>
#include <stdlib.h>

#define FLATPAK_DRIVERS "FLATPAK_GL_DRIVERS"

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

/* Flatpak then gives a program none of NVIDIA's libraries, for any API. */
static void hide_nvidia_from_flatpak(struct environment *environment)
{
    if (array_find(environment->chosen, vendor_id, VENDOR_NVIDIA) ||
        !array_find(environment->others, vendor_id, VENDOR_NVIDIA))
        return;
    struct texts drivers = environment_list(environment, FLATPAK_DRIVERS, ":");
    array_remove_if(driver, drivers, text_starts_with(*driver, "nvidia"));
    environment_set(environment, FLATPAK_DRIVERS,
                    drivers.count ? texts_join(environment->arena, drivers, ":") : "default:host");
}

void only_hide_others(struct environment *environment)
{
    const struct gpu *first = environment->chosen.items;
    if (!environment->others.count)
        return;
    /* macOS can hide a GPU only from CUDA. */
    if (!text_starts_with(driver_name(first->driver), "com.")) {
        environment->sandbox = sandbox_of(environment->arena, environment->options.command);
        vulkan_hide_others(environment);
        egl_hide_others(environment);
        opencl_hide_others(environment);
        set_video_drivers(environment);
        hide_nvidia_from_flatpak(environment);
    }
    only_note_changes(environment);
}
