/* Rules about a GPU that OpenCL does not offer. */
#include "client/doctor/rules.h"

#include <string.h>

/* Rusticl's names for the kernel drivers that it can use. */
static const struct {
    const char *kernel;
    const char *rusticl;
} mesa_drivers[] = {
    {"amdgpu", "radeonsi"},   {"radeon", "r600,radeonsi"}, {"i915", "iris"},     {"xe", "iris"},
    {"panfrost", "panfrost"}, {"panthor", "panfrost"},     {"msm", "freedreno"}, {"v3d", "v3d"},
    {"asahi", "asahi"},       {"adreno", "freedreno"},
};

/* Intel's device ids before Broadwell, by how they begin. No maintained driver has these chips. */
static const char *const early_intel_ids[] = {"00", "01", "04", "0a0", "0a1", "0a2", "0c", "0d",
                                              "0f", "25", "27", "29",  "2a",  "2e",  "35", "a0"};

/* Gen8 to Gen11, which Intel's runtime dropped in 24.35; Meteor and Arrow Lake; Xe2 and later. */
static const char *const legacy_intel_ids[] = {"0a8", "16", "19", "1a8", "22b", "318", "3e",
                                               "45",  "4e", "59", "5a8", "87c", "8a",  "9b"};
static const char *const meteor_lake_ids[] = {"7d", "b64"};
static const char *const xe2_ids[] = {"64", "b0", "e2", "fd"};
#define TIGER_LAKE_IDS "9a"

static bool is_intel_of(const struct gpu *gpu, const char *const *ids, size_t count)
{
    for (size_t i = 0; text_equal(gpu->vendor_id, VENDOR_INTEL) && i < count; i++)
        if (text_starts_with(gpu->device_id, ids[i]))
            return true;
    return false;
}

static bool is_early_intel(const struct gpu *gpu)
{
    return is_intel_of(gpu, early_intel_ids, COUNT(early_intel_ids));
}

/* Whether the distribution's package of Intel's runtime has this chip. */
static bool intel_package_fits(const struct check *check)
{
    const struct gpu *gpu = check->gpu;
    if (!text_equal(gpu->vendor_id, VENDOR_INTEL) || is_early_intel(gpu) ||
        release_has(check, RELEASE_NO_INTEL_OPENCL))
        return false;
    if (is_intel_of(gpu, legacy_intel_ids, COUNT(legacy_intel_ids)))
        return release_has(check, RELEASE_OLD_INTEL_OPENCL);
    if (release_has(check, RELEASE_OLDEST_INTEL_OPENCL))
        return text_starts_with(gpu->device_id, TIGER_LAKE_IDS);
    if (is_intel_of(gpu, meteor_lake_ids, COUNT(meteor_lake_ids)))
        return !release_has(check, RELEASE_OLDER_INTEL_OPENCL);
    return !is_intel_of(gpu, xe2_ids, COUNT(xe2_ids)) ||
           !release_has(check, RELEASE_OLD_INTEL_OPENCL);
}

const char *rusticl_driver(const struct gpu *gpu)
{
    for (size_t i = 0; i < COUNT(mesa_drivers); i++)
        if (driver_is(gpu->driver, mesa_drivers[i].kernel))
            return mesa_drivers[i].rusticl;
    return NULL;
}

bool is_rusticl(const struct runtime *runtime)
{
    return runtime->api == API_OPENCL &&
           (text_contains(runtime->name, "rusticl") || text_contains(runtime->platform, "rusticl"));
}

static const struct device *find_device(const struct runtime *runtime, enum device_type type)
{
    array_each (other, runtime->devices)
        if (runtime->api == API_OPENCL && other->device.type == type)
            return &other->device;
    return NULL;
}

/* The GPU vendor's own driver. Intel's drivers for its CPUs and FPGAs do not count. */
static const struct runtime *vendor_runtime(const struct check *check)
{
    array_each (runtime, check->state->runtimes)
        if (runtime->api == API_OPENCL && runtime->vendor_id &&
            text_equal(runtime->vendor_id, check->gpu->vendor_id) &&
            !find_device(runtime, DEVICE_CPU) && !find_device(runtime, DEVICE_ACCELERATOR))
            return runtime;
    return NULL;
}

/* Says which CPU device a program finds instead, and returns whether there is one. */
static bool say_cpu_fallback(struct check *check)
{
    const struct device *cpu = NULL;
    array_each (runtime, check->state->runtimes)
        cpu = cpu ? cpu : find_device(runtime, DEVICE_CPU);
    if (cpu && number_or(cpu->compute_units, 0) > 0)
        say(check,
            "Programs may fall back to the CPU, %s: that is one device, whose cores "
            "or threads count as its %.0f compute units.",
            or_unknown(cpu->name), cpu->compute_units.value);
    return cpu != NULL;
}

/* libnvidia-opencl.so.1 is registered as nvidia-opencl.icd, a name that replaces no package's. */
void register_library(struct check *check, const char *library)
{
    if (check->caller->names_one_icd) {
        advise(check, "Your OCL_ICD_VENDORS names one driver, and hides the others. Unset it.");
        add_step(check, "unset OCL_ICD_VENDORS");
        add_restart_step(check);
        return;
    }
    const char *base = path_name(library);
    if (text_starts_with(base, "lib"))
        base += strlen("lib");
    const char *folder = check->caller->icd_folder;
    char *file = arena_printf(check->arena, "%s/%.*s.icd", folder, (int)strcspn(base, "."), base);
    advise(check, "Register the driver with the loader, for every program.");
    add_step(check, "sudo mkdir -p %s", folder);
    add_write_step(check, file, library);
    add_whichgpu_step(check, "refresh");
}

static void cure_unregistered(struct check *check, const char *library)
{
    say(check, "Its driver is on disk, at %s, but no file in %s names it.", library,
        check->caller->icd_folder);
    if (variable_lists(check, "OCL_ICD_FILENAMES", library))
        say(check, "Your OCL_ICD_FILENAMES lists it, but the daemon's does not.");
    register_library(check, library);
}

/* Such a Mesa still has Clover, which offers Radeons and needs no variable. */
static void cure_with_old_mesa(struct check *check)
{
    if (text_equal(check->gpu->vendor_id, VENDOR_AMD) &&
        !array_find(check->state->runtimes, name, "mesa")) {
        advise_install(check, MESA_OPENCL);
        return;
    }
    say(check, "This release's OpenCL drivers are probably too old for it.");
    advise(check,
           "Install its maker's own driver. Or take Mesa from backports or a later release, and "
           "set RUSTICL_ENABLE=%s.",
           rusticl_driver(check->gpu));
}

static void cure_with_mesa(struct check *check)
{
    const char *driver = rusticl_driver(check->gpu);
    bool has_rusticl = array_find(check->state->runtimes, name, "rusticl");
    if (release_has(check, RELEASE_OLD_MESA)) {
        cure_with_old_mesa(check);
        return;
    }
    if (has_rusticl && text_contains(daemon_variable(check, "RUSTICL_ENABLE"), driver)) {
        say(check, "Mesa's Rusticl is installed and enabled for it, but does not offer it.");
        advise(check, "Update Mesa, or install its maker's own driver.");
        return;
    }
    if (has_rusticl)
        say(check, "Mesa's Rusticl is installed, but shows only GPUs that are enabled.");
    else
        advise_install(check, MESA_OPENCL);
    advise(check, "Set RUSTICL_ENABLE, here and in your profile.");
    const char *drivers = check->caller->variable("RUSTICL_ENABLE");
    if (!text_contains(drivers, driver))
        drivers =
            drivers && *drivers ? arena_printf(check->arena, "%s,%s", drivers, driver) : driver;
    add_step(check, "export RUSTICL_ENABLE=%s", drivers);
    add_restart_with_step(check, "RUSTICL_ENABLE");
}

static void cure_by_installing(struct check *check)
{
    const struct runtime *own = vendor_runtime(check);
    if (own)
        say(check, "The driver %s is installed, but does not offer it.", own->name);

    bool is_nvidia = text_equal(check->gpu->vendor_id, VENDOR_NVIDIA);
    bool has_nvidias = is_nvidia && !is_soc(check->gpu) && !check->inspection->wsl;
    if (has_nvidias && own) {
        advise(check, "Reinstall NVIDIA's OpenCL driver from the kernel module's release.");
    } else if (has_nvidias) {
        advise_install(check, NVIDIA_OPENCL);
    } else if (!is_nvidia && vendor_device_file(check->gpu)) {
        advise(check, "Install the OpenCL library that the board's maker offers for this kernel.");
    } else if (intel_package_fits(check) && !own) {
        advise_install(check, INTEL_OPENCL);
    } else if (rusticl_driver(check->gpu) && !is_early_intel(check->gpu)) {
        cure_with_mesa(check);
    } else {
        check->finding.severity = SEVERITY_NOTE;
        say(check, "No maintained OpenCL driver is known for this chip and kernel driver.");
        advise(check, "Run OpenCL programs on the CPU or another GPU.");
        if (!array_find(check->state->runtimes, name, "pocl"))
            advise_install(check, CPU_OPENCL);
    }
}

/* If a driver gives no address, its devices cannot be matched to two identical cards. */
static bool may_be_unmatched(const struct check *check)
{
    const char *vendor_id = check->gpu->vendor_id;
    array_each (runtime, check->state->runtimes)
        array_each (other, runtime->devices)
            if (other->device.type == DEVICE_GPU && vendor_id &&
                text_equal(vendor_id, vendor_id_from_name(other->device.vendor)))
                return true;
    return false;
}

/* Few people compute on an iGPU if another GPU can, or if they never installed an OpenCL driver. */
static bool is_unwanted_igpu(const struct check *check)
{
    bool has_driver = false;
    bool other_may_have_opencl = false;
    array_each (runtime, check->state->runtimes)
        has_driver |= runtime->api == API_OPENCL && runtime->status != RUNTIME_ABSENT;
    array_each (gpu, check->state->gpus)
        other_may_have_opencl |= gpu->supports[API_OPENCL] != NO;
    return check->gpu->kind == KIND_INTEGRATED && (other_may_have_opencl || !has_driver);
}

void opencl_gpu_missing(struct check *check)
{
    if (check->gpu->supports[API_OPENCL] != NO || may_be_unmatched(check) ||
        is_unwanted_igpu(check))
        return;
    const struct opencl_library *on_disk =
        array_find(check->inspection->opencl_libraries, vendor_id, check->gpu->vendor_id);
    say(check, "No OpenCL driver offers it.");
    /* Where OpenCL was never set up, nothing runs on the wrong device. */
    if (!say_cpu_fallback(check) && !on_disk && !vendor_runtime(check))
        check->finding.severity = SEVERITY_NOTE;

    if (is_macos(check)) {
        say(check, "OpenCL drivers are part of macOS, and this version has none for the chip.");
        advise(check, "Update macOS, or run OpenCL programs on the CPU.");
    } else if (on_disk && on_disk->path && !vendor_runtime(check)) {
        cure_unregistered(check, on_disk->path);
    } else {
        cure_by_installing(check);
    }
}
