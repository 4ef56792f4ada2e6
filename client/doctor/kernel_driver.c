/* Rules about a GPU whose kernel driver is absent, is nouveau, or has been updated on disk. */
#include "client/doctor/rules.h"

#include <fnmatch.h>

static const struct module_block *find_block(const struct check *check, const char *module)
{
    return array_find(check->inspection->module_blocks, module, module);
}

static bool cure_block(struct check *check, const char *module)
{
    const struct module_block *block = find_block(check, module);
    if (!block)
        return false;
    say(check, "The driver %s is kept from starting by \"%s\", %s %s.", module, block->setting,
        block->file ? "in" : "on", block->file ? block->file : "the kernel's command line");
    if (block->file)
        advise(check, "If a GPU switcher wrote that, choose its hybrid mode. Otherwise delete the "
                      "line and rebuild the initramfs. Then reboot.");
    else
        advise(check, "Take that out of the boot loader's settings, or leave recovery mode, and "
                      "reboot.");
    can_change_host(check);
    return true;
}

static bool cure_modules_gone(struct check *check)
{
    if (!check->inspection->modules_gone)
        return false;
    say(check, "An update has removed the modules of the running kernel, %s.",
        or_unknown(check->inspection->kernel));
    advise(check, "Reboot into the new kernel.");
    return true;
}

static const char *signature_rule(const struct check *check)
{
    return check->inspection->secure_boot ? "Secure Boot is on, and the kernel takes"
                                          : "This kernel takes";
}

bool cure_unsigned_module(struct check *check)
{
    if (!check->inspection->signatures_required || check->inspection->nvidia_signed != NO)
        return false;
    say(check, "%s only signed modules. NVIDIA's module on disk is not signed.",
        signature_rule(check));
    advise(check,
           "Before you reboot, sign it with a key that you enrol with mokutil, or install "
           "your distribution's signed module%s.",
           check->inspection->secure_boot ? ", or plan to switch Secure Boot off" : "");
    return true;
}

/* Whether a key is enrolled shows only when the module is loaded. */
static void advise_enrolling(struct check *check)
{
    if (!check->inspection->signatures_required)
        return;
    say(check, "%s only modules whose key is enrolled.", signature_rule(check));
    advise(check, "If the module's key is rejected, enrol it with mokutil --import.");
}

static const struct package *find_module_package(const struct check *check)
{
    static const char *const patterns[] = {
        "*nvidia*dkms*", "akmod-nvidia*", "*modules-nvidia-*",  "nvidia-open",
        "nvidia",        "nvidia*-lts",   "linux*-nvidia*-open"};
    for (size_t i = 0; i < COUNT(patterns); i++)
        array_each (package, check->inspection->nvidia_packages)
            if (fnmatch(patterns[i], package->name, 0) == 0)
                return package;
    return NULL;
}

/* The driver may well work under another kernel, so no other is installed over it. */
static bool cure_unbuilt(struct check *check)
{
    const struct inspection *inspection = check->inspection;
    const struct package *package = find_module_package(check);
    if (!package && !inspection->nvidia_run_file)
        return false;
    say(check, "Its driver is installed, by %s, but has no module for the kernel %s.",
        package ? package->name : "NVIDIA's .run file", or_unknown(inspection->kernel));
    if (package && !text_contains(package->name, "dkms") &&
        !text_contains(package->name, "akmod")) {
        advise(check, "Install that driver's DKMS package and this kernel's headers, or its module "
                      "for this kernel. Then reboot.");
    } else if (inspection->lacks_headers) {
        advise(check, "Install this kernel's headers, which are missing, and build the module.");
    } else if (!package) {
        advise(check, "Run that installer again.");
    } else {
        advise(check, "Build the module, and reboot. If that fails, the driver may be too old for "
                      "this kernel.");
        add_step(check, text_contains(package->name, "dkms") ? "sudo dkms autoinstall"
                                                             : "sudo akmods --force");
    }
    return true;
}

static void cure_absent_module(struct check *check)
{
    const struct inspection *inspection = check->inspection;
    if (inspection->modinfo_failed && !inspection->container)
        say(check, "Whether NVIDIA's module is installed is unknown: modinfo gave no answer.");
    else if (cure_modules_gone(check) || cure_unbuilt(check))
        return;
    else if (inspection->os != OS_UNKNOWN && !inspection->container)
        say(check, "No NVIDIA module was found for the running kernel.");
    advise_install(check, NVIDIA_DRIVER);
    advise(check, "Then reboot.");
    advise_enrolling(check);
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
        if (cure_unsigned_module(check) || cure_block(check, "nvidia"))
            return;
        advise(check, "Load it.");
        advise_enrolling(check);
        if (can_change_host(check))
            add_step(check, "sudo modprobe nvidia");
    } else {
        cure_absent_module(check);
        const struct module_block *block = find_block(check, "nouveau");
        if (block)
            say(check, "Nor can nouveau start, because of \"%s\".", block->setting);
    }
}

/* The module that most of the vendor's chips need comes first. */
static void cure_unbound(struct check *check)
{
    static const struct {
        const char *vendor_id, *module;
    } drivers[] = {{VENDOR_AMD, "amdgpu"},
                   {VENDOR_AMD, "radeon"},
                   {VENDOR_INTEL, "i915"},
                   {VENDOR_INTEL, "xe"}};
    bool is_blocked = false;
    for (size_t i = 0; i < COUNT(drivers) && !is_blocked; i++)
        is_blocked = text_equal(check->gpu->vendor_id, drivers[i].vendor_id) &&
                     cure_block(check, drivers[i].module);
    if (!is_blocked && cure_modules_gone(check))
        return;
    advise(check, "%s Look in its log for missing firmware; a new chip may need a newer kernel.",
           is_blocked ? "If that does not help, ask the kernel."
                      : "Its driver comes with the kernel.");
    if (!is_blocked && can_change_host(check))
        add_step(check, "sudo dmesg | grep -iE 'drm|firmware'");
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
        cure_unbound(check);
    }
}

/* nouveau works, so no cure here has a command that would take its place. */
void nouveau_has_no_cuda(struct check *check)
{
    const char *installed = check->inspection->nvidia_installed;
    if (!driver_is(check->gpu->driver, "nouveau"))
        return;
    say(check, "Its kernel driver is nouveau, which supports graphics but not CUDA.");
    if (!installed) {
        cure_absent_module(check);
        return;
    }
    say(check, "NVIDIA's module %s is installed, but does not drive it.", installed);
    if (cure_unfit_module(check) || cure_unsigned_module(check) || cure_block(check, "nvidia"))
        return;
    if (find_block(check, "nouveau"))
        advise(check, "nouveau is blacklisted already, so the initramfs probably loads it. Rebuild "
                      "that, and reboot.");
    else
        advise(check, "Put \"blacklist nouveau\" in a file in /etc/modprobe.d, rebuild the "
                      "initramfs, and reboot.");
    advise_enrolling(check);
    can_change_host(check);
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
    if (!cure_unfit_module(check) && !cure_unsigned_module(check))
        advise(check, "Reboot. Until then, programs that load the new libraries may fail.");
}
