/* Rules about kernel drivers, pending reboots and the stored history. */
#include "client/doctor/rules.h"

static void install_nvidia_driver(struct check *check)
{
    advise_install(check, NVIDIA_DRIVER);
    advise(check, "Then reboot.");
}

static void cure_unbound_nvidia(struct check *check)
{
    const char *loaded = check->inspection->nvidia_loaded;
    const char *installed = check->inspection->nvidia_installed;
    if (loaded) {
        say(check, "NVIDIA's module %s is loaded, but is not bound to it.", loaded);
        advise(check, "The kernel's log says why; often the chip needs another driver branch.");
        if (can_change_host(check))
            add_step(check, "sudo dmesg | grep NVRM");
    } else if (installed) {
        say(check, "NVIDIA's module %s is installed, but not loaded.", installed);
        advise(check, "Load it. Under Secure Boot it has to be signed with an enrolled key.");
        if (can_change_host(check))
            add_step(check, "sudo modprobe nvidia");
    } else {
        if (check->inspection->modinfo_failed && !check->inspection->container)
            say(check, "Whether NVIDIA's module is installed is unknown: modinfo gave no answer.");
        else if (check->inspection->os != OS_UNKNOWN && !check->inspection->container)
            say(check, "No NVIDIA module was found for the running kernel.");
        install_nvidia_driver(check);
    }
}

void no_driver(struct check *check)
{
    /* Under WSL2 and in some containers a GPU works though no driver can be seen. */
    const struct device *cuda = gpu_cuda(check->gpu);
    bool is_emulator = cuda && cuda->implausible.count;
    if (check->gpu->driver || ((check->gpu->usable || is_offered(check->gpu)) && !is_emulator))
        return;
    /* A Mac, and some laptops' power managers, drop the driver of a GPU that they put to sleep. */
    if (check->gpu->state == STATE_ASLEEP)
        check->finding.severity = SEVERITY_WARNING;

    say(check, "No kernel driver is bound to it, so no program can use it.");
    if (is_macos(check) && array_find(check->state->gpus, vendor_id, VENDOR_APPLE)) {
        check->finding.severity = SEVERITY_NOTE;
        advise(check, "Nothing will change that: on Apple silicon, macOS has no driver for a "
                      "graphics card. Only a program that brings its own can use one.");
    } else if (is_macos(check)) {
        advise(check, "Install a version of macOS that supports it, and start without Safe Mode.");
    } else if (is_soc(check->gpu)) {
        advise(check, "Boot a kernel that has its driver, the board maker's or a recent mainline "
                      "one, and load it. The log may show missing firmware or a deferred probe.");
        if (can_change_host(check))
            add_step(check, "sudo dmesg | grep -iE 'gpu|v3d|firmware|deferred'");
    } else if (text_equal(check->gpu->vendor_id, VENDOR_NVIDIA)) {
        cure_unbound_nvidia(check);
    } else {
        advise(check, "Its driver comes with the kernel. Look in the log for missing firmware "
                      "or nomodeset; a new chip may need a newer kernel.");
        if (can_change_host(check))
            add_step(check, "sudo dmesg | grep -iE 'drm|firmware|nomodeset'");
    }
}

void nouveau_has_no_cuda(struct check *check)
{
    if (!driver_is(check->gpu->driver, "nouveau"))
        return;
    say(check, "Its kernel driver is nouveau, which supports graphics but not CUDA.");
    const char *installed = check->inspection->nvidia_installed;
    if (!installed) {
        install_nvidia_driver(check);
        return;
    }
    say(check, "NVIDIA's module %s is installed, but nouveau was loaded first.", installed);
    advise(check, "Keep nouveau from loading, rebuild the initramfs, and reboot.");
    if (can_change_host(check) && !check->inspection->immutable)
        add_write_step(check, "/etc/modprobe.d/no-nouveau.conf", "blacklist nouveau");
}

void update_pending(struct check *check)
{
    const char *loaded = check->inspection->nvidia_loaded;
    const char *installed = check->inspection->nvidia_installed;
    if (!check->gpu->driver || !loaded || !installed || text_equal(loaded, installed))
        return;
    say(check,
        "A driver update is waiting for a reboot: NVIDIA's module is %s in memory and %s on disk.",
        loaded, installed);
    advise(check, "Reboot. Until then, programs that load the new libraries may fail.");
}

void mux_pending(struct check *check)
{
    const char *mode = KEYWORD(mode, check->state->pending_mode);
    if (!mode)
        return;
    say(check, "The display mux is set to %s, but the machine still runs in %s mode.", mode,
        or_unknown(KEYWORD(mode, check->state->mode)));
    advise(check, "Reboot, and the setting takes effect.");
}

void history_not_stored(struct check *check)
{
    const char *error = check->evidence->status.history.error;
    const char *folder = check->evidence->status.state_dir;
    if (!error)
        return;
    say(check, "Events are not being stored, and will be lost when the daemon stops: %s.", error);
    advise(check, "Check that the state folder is writable and not full, or start the daemon with "
                  "another in WHICHGPU_STATE_DIR.");
    if (folder)
        add_step(check, "ls -la %s && df -h %s", folder, folder);
}

void holders_not_watched(struct check *check)
{
    const char *error = check->evidence->status.holders_error;
    if (!error)
        return;
    say(check, "The daemon is not told when a program opens a GPU: %s.", error);
    say(check, "A job may be noticed late, and a short one not at all.");
    advise(check, "The daemon keeps trying, and recovers by itself once that ends.");
    if (!text_contains(error, "inotify"))
        return;
    advise(check, "If a limit of inotify was reached, raise it, or end a program that uses it up.");
    add_step(check, "sysctl fs.inotify");
}

void scans_late(struct check *check)
{
    const struct lateness *late = check->state->late;
    if (!late)
        return;
    say(check, "The daemon has been unable to look at the machine since %s: %s.",
        human_local_time(late->since).text, late->reason);
    say(check, "Its answers and any other findings describe the machine as it was then.");
    advise(check, "The daemon recovers by itself once that ends.");
    if (!is_macos(check)) {
        advise(check, "If a driver hangs, the kernel's log usually says so.");
        add_step(check, "sudo dmesg | tail -n 50");
    }
}
