/* Rules about CUDA's results. Each is applied to the NVIDIA GPUs that have their driver. */
#include "client/doctor/rules.h"

#include "protocol/codec.h"

static const char *module_version(const struct state *state)
{
    array_each (gpu, state->gpus)
        if (driver_is(gpu->driver, "nvidia"))
            return gpu->driver->version;
    return NULL;
}

static bool versions_differ(const struct state *state, const struct runtime *cuda)
{
    const char *module = module_version(state);
    return module && cuda->library_version && !text_equal(module, cuda->library_version);
}

/* Different versions are fine while CUDA works, as with NVIDIA's compatibility package. */
bool cuda_is_mismatched(const struct state *state)
{
    const struct runtime *cuda = state_cuda(state);
    return cuda && cuda->status == RUNTIME_FAILED && !cuda_failed_with(cuda, CUDA_STUB) &&
           (cuda_failed_with(cuda, CUDA_MISMATCH) || cuda_failed_with(cuda, CUDA_NO_COMPAT) ||
            versions_differ(state, cuda));
}

/* Once the module is unloaded, only one on disk that the kernel accepts can take its place. */
static void cure_module(struct check *check, const char *module)
{
    const struct inspection *inspection = check->inspection;
    const char *installed = inspection->nvidia_installed;
    const char *library = check->runtime->library_version;
    if (installed && (library ? !text_equal(installed, library) : text_equal(installed, module))) {
        if (!drop_from_loader_path(check, or_unknown(check->runtime->path)))
            advise(check, "A reboot alone would not bring the library's own module: reinstall "
                          "NVIDIA's driver, so that module and library come from one release.");
        return;
    }
    if (cure_unfit_module(check) || cure_unsigned_module(check))
        return;
    if (inspection->container)
        advise(check,
               "A container needs the host's libcuda: take NVIDIA's driver packages out of "
               "the image, and start it with the GPU. If the host's driver was just updated:");
    bool can_reload =
        installed && !inspection->signatures_required && check->state->machine == MACHINE_SERVER;
    advise(check,
           can_reload ? "Reboot, or reload the module once no program uses the GPU." : "Reboot.");
    if (can_change_host(check) && can_reload) {
        add_step(check, "sudo modprobe -r nvidia_drm nvidia_modeset nvidia_uvm nvidia");
        add_step(check, "sudo modprobe nvidia");
    }
}

static void explain_mismatch(struct check *check)
{
    const struct runtime *cuda = check->runtime;
    const char *module = module_version(check->state);
    const char *installed = check->inspection->nvidia_installed;
    if (module)
        say(check, "The loaded module is %s.", module);
    if (cuda->library_version)
        say(check, "The library is %s, at %s.", cuda->library_version, or_unknown(cuda->path));
    if (installed)
        say(check, "The module on disk is %s.", installed);

    bool was_updated = installed && text_equal(installed, cuda->library_version);
    if (is_macos(check))
        advise(check, "Install the CUDA Driver for Mac that goes with this version of macOS.");
    else if (was_updated || !cure_wrong_copy(check, module))
        cure_module(check, module);
}

void cuda_version_mismatch(struct check *check)
{
    if (!cuda_is_mismatched(check->state))
        return;
    say(check, "NVIDIA's kernel module and the CUDA library differ in version (%s).",
        or_unknown(check->runtime->error));
    explain_mismatch(check);
}

static void add_host_steps(struct check *check, const char *steps)
{
    if (!can_change_host(check))
        return;
    add_step(check, steps);
    add_whichgpu_step(check, "refresh");
}

/* It refuses to start under any driver but that of its own version. */
static void cure_fabric(struct check *check)
{
    const char *module = module_version(check->state);
    const char *manager = check->inspection->fabric_manager;
    say(check, "GPUs joined by NVSwitch wait for the fabric manager.");
    if (manager && module && !text_equal(manager, module)) {
        say(check, "It cannot start, since it is %s and the driver is %s.", manager, module);
        if (text_equal(manager, check->inspection->nvidia_installed))
            advise(check, "Reboot: the driver on disk is its own version.");
        else
            advise(check, "Install the fabric manager's version %s, and start it.", module);
    } else if (check->inspection->lacks_fabric_manager) {
        say(check, "It is not installed.");
        advise(check,
               "Install its version %s, from the driver's source, and start it. For a "
               "virtual machine that has only some of the GPUs, it runs on the host.",
               or_unknown(module));
    } else {
        advise(check, "Start it.");
        add_host_steps(check, "sudo systemctl start nvidia-fabricmanager");
    }
}

/* nvidia_uvm is loaded from disk, and works only with the nvidia of its own version. */
static void cure_uvm(struct check *check)
{
    const struct inspection *inspection = check->inspection;
    const char *installed = inspection->nvidia_installed;
    if (inspection->modules_gone ||
        (installed && !text_equal(installed, module_version(check->state)))) {
        say(check, "The driver's modules on disk are no longer those that are loaded.");
        advise(check, "Reboot.");
        return;
    }
    advise(check, "This is common after a suspend. End the programs that use CUDA and reload "
                  "nvidia_uvm, or reboot.");
    add_host_steps(check, "sudo modprobe -r nvidia_uvm && sudo modprobe nvidia_uvm");
}

void mig_has_no_partition(struct check *check)
{
    if (!check->gpu->mig_empty)
        return;
    const char *ids = NULL;
    array_each (gpu, check->state->gpus) {
        if (gpu->mig_empty)
            ids = ids ? arena_printf(check->arena, "%s,%s", ids, gpu->id) : gpu->id;
        else if (gpu_cuda(gpu) && is_offered(gpu))
            check->finding.severity = SEVERITY_WARNING;
    }
    say(check, "MIG is on, and there is no partition, so no program can use it.");
    if (check->inspection->container)
        advise(check, "If the host has partitions, start the container with one. Otherwise:");
    advise(check, "Switch MIG off, or make a partition with nvidia-smi mig -cgi PROFILE -C.");
    if (can_change_host(check)) {
        add_step(check, "sudo nvidia-smi -i %s -mig 0", ids);
        add_whichgpu_step(check, "refresh");
    }
}

/* Error 999 has other causes too, so a missing file is blamed only if nvidiactl exists. */
static bool may_lack_a_file(const struct check *check)
{
    bool did_not_load = !check->runtime->code.known; /* an image may keep an empty libcuda */
    return cuda_failed_with(check->runtime, CUDA_SYSTEM_CALL) ||
           (did_not_load && container_lacks_gpu(check)) ||
           (cuda_failed_with(check->runtime, CUDA_UNKNOWN) && !is_missing(check, "/dev/nvidiactl"));
}

void cuda_failed(struct check *check)
{
    if (check->runtime->status != RUNTIME_FAILED)
        return;
    say(check, "CUDA does not start: %s.", or_unknown(check->runtime->error));
    if (may_lack_a_file(check) && cure_missing_nvidia_file(check))
        return;
    if (is_macos(check)) {
        advise(check, "Restart the Mac. If that fails, reinstall NVIDIA's CUDA Driver for Mac.");
    } else if (is_soc(check->gpu)) {
        cure_jetson(check);
    } else if (cuda_failed_with(check->runtime, CUDA_NOT_READY)) {
        cure_fabric(check);
    } else if (cuda_failed_with(check->runtime, CUDA_UNKNOWN)) {
        cure_uvm(check);
    } else {
        advise(check, "The kernel's log usually says why. If it shows nothing, reboot.");
        if (can_change_host(check))
            add_step(check, "sudo dmesg | grep NVRM");
    }
}

void cuda_implausible(struct check *check)
{
    const struct device *cuda = gpu_cuda(check->gpu);
    if (!cuda || !cuda->implausible.count)
        return;
    say(check, "CUDA reports impossible values, which are shown as unknown:");
    for (size_t i = 0; i < cuda->implausible.count; i++)
        say(check, "%s%s", cuda->implausible.items[i], i + 1 < cuda->implausible.count ? "," : ".");
    say(check, "That happens when the library and the driver are from different releases.");
    if (versions_differ(check->state, check->runtime))
        explain_mismatch(check);
    else
        advise(check, "Reinstall NVIDIA's driver and CUDA library from one release, and reboot.");
}

static void cure_unlisted(struct check *check, bool reaches_driver)
{
    if (check->gpu->withheld) {
        say(check, "The daemon runs in a container or a batch job that was not given this GPU.");
        advise(check, "If you need it, ask for it when starting the container or the job.");
    } else if (is_soc(check->gpu)) {
        cure_jetson(check);
    } else if (!reaches_driver && versions_differ(check->state, check->runtime) &&
               !container_lacks_gpu(check)) {
        explain_mismatch(check);
    } else if (reaches_driver || !cure_missing_nvidia_file(check)) {
        advise(check, "In a container or a batch job, request the GPU when starting. Otherwise the "
                      "kernel's log says why.");
        if (can_change_host(check))
            add_step(check, "sudo dmesg | grep NVRM");
    }
}

void cuda_gpu_missing(struct check *check)
{
    const struct gpu *gpu = check->gpu;
    const struct other_device *unmatched =
        check->runtime->devices.count ? check->runtime->devices.items : NULL;
    /* A working device without an address may be this GPU. A failing one is probably this GPU. */
    bool missing = unmatched ? unmatched->error && (!gpu_cuda(gpu) || gpu->stale)
                             : gpu->supports[API_CUDA] == NO;
    bool offers_others = false;
    array_each (other, check->state->gpus)
        offers_others = offers_others || gpu_cuda(other);
    /* Some drivers leave out a GPU that sleeps while another works. */
    bool is_expected = gpu->state == STATE_AWAKE || (!offers_others && !is_macos(check));
    if (check->runtime->status != RUNTIME_OK || !is_expected || !missing ||
        (gpu->withheld && offers_others)) /* that is by design, and gpu_withheld notes it */
        return;
    say(check, "CUDA works but does not list this GPU, although its driver is loaded.");
    if (unmatched)
        say(check, "One of CUDA's devices returns only errors: %s.", unmatched->error);

    if (offers_others && is_dual_gpu_laptop(check->state)) {
        check->finding.severity = SEVERITY_NOTE;
        advise(check, "It is disabled to save battery. Choose higher performance to use it.");
    } else if (is_macos(check)) {
        advise(check, "The CUDA driver may have unloaded itself. Restart the Mac.");
    } else {
        /* A container sees every GPU on the bus, but may use only some. */
        check->finding.severity = offers_others && !unmatched ? SEVERITY_WARNING : SEVERITY_ERROR;
        cure_unlisted(check, offers_others || unmatched);
    }
}
