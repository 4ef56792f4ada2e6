/* Rules about a GPU that Vulkan does not offer, and about a Vulkan driver that does not work. */
#include "client/doctor/rules.h"

#include "protocol/drivers.h"

#include <string.h>

#define PACKAGED_MANIFESTS "/usr/share/vulkan/"

/* Device ids, from `first` up to but without `end`, of chips that are older than Vulkan needs. */
static const struct {
    const char *vendor_id, *first, *end;
} early_chips[] = {
    {VENDOR_NVIDIA, "0000", "0fc0"}, /* before Kepler */
    {VENDOR_NVIDIA, "1040", "1180"}, {VENDOR_NVIDIA, "1200", "1280"},
    {VENDOR_INTEL, "0000", "0150"}, /* before Ivy Bridge */
    {VENDOR_INTEL, "2500", "2f00"},  {VENDOR_INTEL, "3500", "3600"},
    {VENDOR_INTEL, "a000", "a100"},
};

static const struct {
    const char *kernel_driver;
    enum software software;
} packages[] = {
    {"nvidia", NVIDIA_VULKAN}, {"nouveau", NOUVEAU_VULKAN}, {"amdgpu", RADEON_VULKAN},
    {"gk20a", NVIDIA_VULKAN},  {"nvgpu", NVIDIA_VULKAN},    {"i915", INTEL_VULKAN},
    {"xe", INTEL_VULKAN},
};

static bool is_early_chip(const struct gpu *gpu)
{
    for (size_t i = 0; gpu->device_id && i < COUNT(early_chips); i++)
        if (text_equal(gpu->vendor_id, early_chips[i].vendor_id) &&
            strcmp(gpu->device_id, early_chips[i].first) >= 0 &&
            strcmp(gpu->device_id, early_chips[i].end) < 0)
            return true;
    return false;
}

static enum software software_for(const struct gpu *gpu)
{
    for (size_t i = 0; i < COUNT(packages); i++)
        if (driver_is(gpu->driver, packages[i].kernel_driver))
            return packages[i].software;
    return MESA_VULKAN;
}

static const struct runtime *own_driver(const struct check *check)
{
    array_each (runtime, check->state->runtimes)
        if (is_vulkan_driver_of(runtime, check->gpu))
            return runtime;
    return NULL;
}

/* A Vulkan device that is none of the GPUs. NULL stands for any vendor. */
static const struct device *find_device(const struct state *state, enum device_type type,
                                        const char *vendor_id)
{
    array_each (runtime, state->runtimes)
        array_each (other, runtime->devices)
            if (runtime->api == API_VULKAN && other->device.type == type &&
                (!vendor_id || text_equal(other->device.vendor_id, vendor_id)))
                return &other->device;
    return NULL;
}

static bool has_any_driver(const struct state *state)
{
    array_each (runtime, state->runtimes)
        if (runtime->api == API_VULKAN)
            return true;
    return false;
}

/*
 * A headless machine does not need Vulkan, and we do not look for it on a Mac. A device that
 * could not be matched to a GPU may be this one.
 */
static bool is_missed(const struct check *check)
{
    const struct gpu *gpu = check->gpu;
    return gpu->supports[API_VULKAN] == NO && gpu->usable && gpu->driver &&
           check->inspection->os == OS_LINUX && check->state->mode != MODE_HEADLESS &&
           check->state->machine != MACHINE_SERVER &&
           !find_device(check->state, DEVICE_GPU, gpu->vendor_id);
}

/* A daemon that the caller started has the caller's variables, so they hide the GPU from it too. */
static const char *find_overlooked_manifest(const struct check *check)
{
    const struct gpu *gpu = check->gpu;
    array_each (manifest, check->caller->usual_manifests) {
        const struct api_driver *driver =
            api_driver_find(API_VULKAN, strrchr(manifest->path, '/'), manifest->library);
        if (!manifest->foreign && driver &&
            api_driver_serves(driver, gpu->vendor_id, gpu->device_id, driver_name(gpu->driver)))
            return manifest->path;
    }
    return NULL;
}

static void cure_overlooked(struct check *check, const char *manifest)
{
    const char *variable = check->caller->vulkan_override;
    if (variable) {
        say(check, "Its driver is registered in %s, but your %s leaves that out.", manifest,
            variable);
        advise_unset_override(check);
    } else {
        say(check, "Its driver is registered in %s, but the daemon does not look there.", manifest);
        advise(check, "Start the daemon without VK_DRIVER_FILES and VK_ICD_FILENAMES.");
    }
    advise(check, "If the driver then fails, reinstall %s.",
           package_name(check, software_for(check->gpu)));
    add_restart_step(check);
}

static void cure_unsupported(struct check *check)
{
    check->finding.severity = SEVERITY_NOTE;
    say(check, "No Vulkan driver is known for this chip and kernel driver.");
    if (driver_is(check->gpu->driver, "radeon"))
        advise(check, "A chip from the Radeon HD 7700 on gets Vulkan under the kernel driver "
                      "amdgpu: boot with radeon.si_support=0 amdgpu.si_support=1 "
                      "radeon.cik_support=0 amdgpu.cik_support=1. On older ones, use OpenGL.");
    else
        advise(check, "Set programs to use OpenGL on it.");
}

static void cure_missing(struct check *check)
{
    const struct gpu *gpu = check->gpu;
    const struct runtime *own = own_driver(check);
    const char *overlooked = find_overlooked_manifest(check);
    if (is_early_chip(gpu) ||
        !api_has_driver_for(API_VULKAN, gpu->vendor_id, gpu->device_id, driver_name(gpu->driver))) {
        cure_unsupported(check);
    } else if (own) {
        say(check, "The driver %s is installed, but does not offer it.", own->name);
        advise(check,
               driver_is(gpu->driver, "nvidia")
                   ? "Reinstall %s from the kernel module's release."
                   : "Update %s: the chip may be newer than the driver.",
               package_name(check, software_for(gpu)));
    } else if (overlooked) {
        cure_overlooked(check, overlooked);
    } else {
        advise_install(check, software_for(gpu));
    }
}

void vulkan_loader_missing(struct check *check)
{
    const struct runtime *own = own_driver(check);
    if (!is_missed(check) || !own || own->status != RUNTIME_ABSENT)
        return;
    say(check, "A Vulkan driver is installed, but the loader that programs need, %s, is not.",
        VULKAN_LOADER);
    advise_install(check, VULKAN_LOADER_LIBRARY);
}

void vulkan_software_only(struct check *check)
{
    const struct device *software = find_device(check->state, DEVICE_CPU, NULL);
    array_each (gpu, check->state->gpus)
        if (gpu->supports[API_VULKAN] != NO)
            return;
    if (!software || !is_missed(check))
        return;
    say(check, "Vulkan offers only a software renderer, %s, so programs draw slowly, on the CPU.",
        or_unknown(software->name));
    cure_missing(check);
}

void vulkan_gpu_missing(struct check *check)
{
    if (!is_missed(check))
        return;
    say(check, "No Vulkan driver offers it.");
    /* With no Vulkan driver at all, no program can end up on the wrong device. */
    if (!has_any_driver(check->state))
        check->finding.severity = SEVERITY_NOTE;
    cure_missing(check);
}

/* Its package is known only if the driver is. */
static void cure_driver(struct check *check)
{
    const char *manifest = or_unknown(check->runtime->manifest);
    const struct gpu *gpu =
        check->finding.gpus.count ? state_gpu(check->state, check->finding.gpus.items[0]) : NULL;
    bool is_known = gpu && is_vulkan_driver_of(check->runtime, gpu);
    advise(check, "Every Vulkan program loads it. Reinstall %s, or disable it.",
           is_known ? package_name(check, software_for(gpu)) : "it");
    if (check->inspection->immutable) {
        advise(check, "This system is immutable, so disable it with VK_LOADER_DRIVERS_DISABLE.");
        return;
    }
    /* Disabling leaves the GPU without Vulkan, so it is for manifests that no package installed. */
    bool is_packaged = is_known && text_starts_with(manifest, PACKAGED_MANIFESTS);
    if (is_packaged)
        add_reinstall_step(check, software_for(gpu));
    else if (may_disable_driver(check))
        add_step(check, "sudo mv %s %s", manifest,
                 arena_printf(check->arena, "%s.disabled", manifest));
    if (check->finding.command)
        add_whichgpu_step(check, "refresh");
}

void vulkan_driver_broken(struct check *check)
{
    enum runtime_status status = check->runtime->status;
    if (!status_is_failing(status) || status == RUNTIME_DENIED)
        return;
    if (status == RUNTIME_FAILED) {
        /* The loader skips such a driver, whereas a crash or a hang also stops the program. */
        check->finding.severity = SEVERITY_WARNING;
        say_fault(check, arena_printf(check->arena, "is registered in %s, but does not work",
                                      or_unknown(check->runtime->manifest)));
    } else {
        say_fault(check, status == RUNTIME_CRASHED ? "crashes when asked for its devices"
                                                   : "hangs when asked for its devices");
    }
    cure_driver(check);
}
