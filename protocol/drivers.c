#include "protocol/drivers.h"

#include "base/text.h"
#include "protocol/vendors.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* The first row that fits decides. Lists are separated by spaces. */
static const struct api_driver drivers[] = {
    {API_CUDA, .vendor_id = VENDOR_NVIDIA},

    {API_OPENCL, .words = "nvidia", .vendor_id = VENDOR_NVIDIA},
    {API_OPENCL, .words = "intel igdrcl", .vendor_id = VENDOR_INTEL, .reach = OPENS_ALL},
    {API_OPENCL, .words = "amdocl", .vendor_id = VENDOR_AMD},

    {API_VULKAN, .words = "lvp lavapipe swiftshader", .software = true},
    {API_VULKAN, .words = "nvidia", VENDOR_NVIDIA, .kernel_drivers = "nvidia gk20a nvgpu"},
    {API_VULKAN, .words = "nouveau", VENDOR_NVIDIA, .kernel_drivers = "nouveau nova",
     .reach = OPENS_ITS_VENDORS},
    {API_VULKAN, .words = "radeon amdvlk amd_icd amd_pro", VENDOR_AMD, .kernel_drivers = "amdgpu",
     .reach = OPENS_ITS_VENDORS},
    /* Ivy Bridge, Haswell, Bay Trail, Broadwell and Cherryview. */
    {API_VULKAN, .words = "hasvk", VENDOR_INTEL, .kernel_drivers = "i915",
     .device_ids = "015 016 04 0a0 0a1 0a2 0c 0d 0f 16 22", .reach = OPENS_ITS_VENDORS},
    /* Releases that can run under virtio open a node before they ask whose it is. */
    {API_VULKAN, .words = "intel", VENDOR_INTEL, .kernel_drivers = "i915 xe", .reach = OPENS_ALL},
    {API_VULKAN, .words = "virtio gfxstream", VENDOR_VIRTIO, .kernel_drivers = "virtio"},
    {API_VULKAN, .words = "dzn", VENDOR_MICROSOFT, .kernel_drivers = "dxgkrnl"},
    {API_VULKAN, .words = "asahi", .kernel_drivers = "asahi"},
    {API_VULKAN, .words = "broadcom", .kernel_drivers = "v3d"},
    {API_VULKAN, .words = "freedreno", .kernel_drivers = "msm adreno kgsl", .reach = OPENS_ALL},
    {API_VULKAN, .words = "panfrost", .kernel_drivers = "panfrost panthor tyr"},
    {API_VULKAN, .words = "powervr", .kernel_drivers = "powervr pvrsrvkm"},
};

/* A Jetson has either of its files, or both. */
static const struct {
    const char *kernel_drivers, *files[3];
} vendor_files[] = {
    {"mali-utgard", {"/dev/mali"}},
    {"mali", {"/dev/mali0"}},
    {"galcore", {"/dev/galcore"}},
    {"kgsl", {"/dev/kgsl-3d0"}},
    {"gk20a nvgpu", {"/dev/nvgpu/igpu0/ctrl", "/dev/nvhost-ctrl-gpu"}},
};

/* Whether `text` passes `test` with any word of `list`. */
static bool any_word(const char *text, bool (*test)(const char *, const char *), const char *list)
{
    char word[16];
    for (int length; sscanf(list, "%15s%n", word, &length) == 1; list += length)
        if (test(text, word))
            return true;
    return false;
}

const struct api_driver *api_driver_find(enum api api, const char *name, const char *library)
{
    const char *slash = library ? strrchr(library, '/') : NULL;
    for (const struct api_driver *driver = drivers; driver < drivers + COUNT(drivers); driver++)
        if (driver->api == api && (!driver->words || any_word(name, text_contains, driver->words) ||
                                   any_word(slash ? slash : library, text_contains, driver->words)))
            return driver;
    return NULL;
}

bool api_driver_serves(const struct api_driver *driver, const char *vendor_id,
                       const char *device_id, const char *kernel_driver)
{
    if (!driver->kernel_drivers)
        return !driver->software && (!vendor_id || text_equal(vendor_id, driver->vendor_id));
    return any_word(kernel_driver, text_starts_with, driver->kernel_drivers) &&
           (!driver->device_ids || any_word(device_id, text_starts_with, driver->device_ids));
}

bool api_driver_reaches(const struct api_driver *driver, const char *vendor_id)
{
    return driver->reach == OPENS_ALL ||
           (driver->reach == OPENS_ITS_VENDORS && text_equal(vendor_id, driver->vendor_id));
}

bool api_has_driver_for(enum api api, const char *vendor_id, const char *device_id,
                        const char *kernel_driver)
{
    for (const struct api_driver *driver = drivers; driver < drivers + COUNT(drivers); driver++)
        if (driver->api == api && api_driver_serves(driver, vendor_id, device_id, kernel_driver))
            return true;
    return false;
}

const char *const *kernel_driver_files(const char *kernel_driver)
{
    static const char *const none[] = {NULL};
    for (size_t i = 0; i < COUNT(vendor_files); i++)
        if (any_word(kernel_driver, text_starts_with, vendor_files[i].kernel_drivers))
            return vendor_files[i].files;
    return none;
}

const char *library_version_in_name(const char *path)
{
    const char *name = path ? strrchr(path, '/') : NULL;
    const char *ending = name ? strstr(name, ".so.") : NULL;
    const char *version = ending ? ending + strlen(".so.") : "";
    return fnmatch("[0-9][0-9][0-9]*.[0-9]*", version, 0) == 0 ? version : NULL;
}
