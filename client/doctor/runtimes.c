/* Rules about a driver library that gives no answer. */
#include "client/doctor/rules.h"

void say_fault(struct check *check, const char *fault)
{
    const char *library = or_unknown(runtime_library(check->runtime));
    const struct api_info *api = &apis[check->runtime->api];
    if (api->has_drivers)
        say(check, "The %s driver %s (%s)", api->title, check->runtime->name, library);
    else
        say(check, "%s (%s)", api->title, library);
    say(check, "%s: %s.", fault, or_unknown(check->runtime->error));
}

/* A slow driver may be a GPU's working one, and a container has NVIDIA's files from its host. */
bool may_disable_driver(const struct check *check)
{
    return !(check->runtime->status == RUNTIME_TIMEOUT && check->finding.gpus.count) &&
           !(check->inspection->container && text_equal(check->runtime->vendor_id, VENDOR_NVIDIA));
}

static void cure_driver(struct check *check)
{
    if (is_macos(check)) {
        advise(check, "Restart the Mac. If it happens again, update macOS and any GPU driver.");
    } else if (check->runtime->api == API_CUDA) {
        advise(check, "Reboot. If it happens again and the kernel's log shows no hardware "
                      "fault, reinstall NVIDIA's driver.");
        if (can_change_host(check))
            add_step(check, "sudo dmesg | grep NVRM");
    } else if (texts_contain(check->inspection->opencl_from_environment, check->runtime->name)) {
        advise(check, "Reinstall that driver, or take it out of OCL_ICD_FILENAMES.");
        add_restart_step(check);
    } else if (check->caller->names_one_icd || check->inspection->immutable) {
        advise(check, "Update that driver, or leave it out with OCL_ICD_VENDORS.");
    } else {
        char *file = arena_printf(check->arena, "%s/%s.icd", check->caller->icd_folder,
                                  check->runtime->name);
        advise(check, "Every OpenCL program loads it. Reinstall it, or disable it.");
        if (!may_disable_driver(check))
            return;
        add_step(check, "sudo mv %s %s", file, arena_printf(check->arena, "%s.disabled", file));
        add_whichgpu_step(check, "refresh");
    }
}

/* A driver whose vendor has no GPU here is expected to fail, and that harms nothing. */
static bool has_no_gpu(const struct check *check)
{
    return check->runtime->vendor_id && !check->finding.gpus.count;
}

/* The probe is linked to the loader, as programs are, so it never reached the driver. */
static bool lacks_loader(const struct check *check)
{
    return check->runtime->api == API_OPENCL && status_is_failing(check->runtime->status) &&
           text_equal(check->runtime->error, PROBE_NOT_LINKED);
}

void opencl_loader_missing(struct check *check)
{
    if (!lacks_loader(check))
        return;
    say(check,
        "OpenCL drivers are installed, but the loader that programs need, libOpenCL.so.1, %s.",
        check->inspection->lacks_opencl_loader ? "is not" : "does not load");
    if (!check->inspection->lacks_opencl_loader)
        advise(check, "Look for a broken copy in LD_LIBRARY_PATH.");
    advise_install(check, OPENCL_LOADER_LIBRARY);
}

void runtime_denied(struct check *check)
{
    bool explained = check->inspection->denied_nodes.count > 0;
    if (check->runtime->status != RUNTIME_DENIED || has_no_gpu(check) ||
        (explained && !check->finding.gpus.count))
        return;
    say_fault(check, "may not open a device file");
    advise(check, "Join the group that owns the GPU's files in /dev, and log in again. In a "
                  "container or a batch job, ask for the GPU when starting it.");
}

void probe_crashed(struct check *check)
{
    if (check->runtime->status != RUNTIME_CRASHED)
        return;
    say_fault(check, "crashes when asked for its devices");
    cure_driver(check);
}

void probe_timed_out(struct check *check)
{
    if (check->runtime->status != RUNTIME_TIMEOUT)
        return;
    say_fault(check, "hangs when asked for its devices");
    advise(check, "If it is only slow, give whichgpud a longer --probe-timeout.");
    cure_driver(check);
}

void opencl_driver_broken(struct check *check)
{
    if (check->runtime->status != RUNTIME_FAILED || has_no_gpu(check) || lacks_loader(check))
        return;
    /* The loader skips such a driver, so it only matters to a GPU that has no other. */
    check->finding.severity = SEVERITY_WARNING;
    array_each (gpu, check->state->gpus)
        if (texts_contain(check->finding.gpus, gpu->id) &&
            (!gpu->devices[API_OPENCL].count || gpu->stale))
            check->finding.severity = SEVERITY_ERROR;
    say_fault(check, "is registered, but does not work");
    cure_driver(check);
}
