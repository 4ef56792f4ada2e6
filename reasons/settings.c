/* Settings in sysfs and in the driver, and GPUs that no setting would put to sleep. */
#include "reasons/inquiry.h"

#include "protocol/vendors.h"

#include <stdlib.h>

#define NVIDIA_OPTION "NVreg_DynamicPowerManagement"

enum nvidia_mode { NVIDIA_MODE_NEVER, NVIDIA_MODE_COARSE, NVIDIA_MODE_FINE, NVIDIA_MODE_DEFAULT };

/* NVIDIA's driver can suspend Turing, and does so by default from Ampere on. */
enum generation { GENERATION_UNKNOWN, BEFORE_TURING, TURING, AMPERE_OR_LATER };

static enum generation nvidia_generation(const struct gpu *gpu)
{
    if (!driver_is(gpu->driver, "nvidia") || !gpu->device_id)
        return GENERATION_UNKNOWN;
    unsigned long id = strtoul(gpu->device_id, NULL, 16);
    return id < 0x1e00 ? BEFORE_TURING : id < 0x2200 ? TURING : AMPERE_OR_LATER;
}

/* The driver gives no status until it has initialised the card, so the option then decides. */
enum tristate nvidia_sleep_is_enabled(const struct gpu *gpu, const struct gpu_sleep_facts *facts)
{
    double mode = number_or(facts->driver_setting, NVIDIA_MODE_DEFAULT);
    if (facts->nvidia_sleep)
        return tristate_of(facts->nvidia_sleep == NVIDIA_SLEEP_WHEN_IDLE ||
                           facts->nvidia_sleep == NVIDIA_SLEEP_WHEN_CLOSED);
    if (mode == NVIDIA_MODE_NEVER || (nvidia_generation(gpu) == BEFORE_TURING && !gpu->can_sleep))
        return NO;
    return mode == NVIDIA_MODE_DEFAULT ? UNKNOWN : YES;
}

static bool has_nvidia_mode(const struct inquiry *inquiry, enum nvidia_mode mode)
{
    return number_or(inquiry->facts->driver_setting, NAN) == (double)mode;
}

static bool is_missing_driver(const struct gpu *gpu)
{
    return !gpu->driver && !gpu->usable && !gpu->guest;
}

static const char *why_unsupported(const struct inquiry *inquiry)
{
    const struct gpu *gpu = inquiry->gpu;
    if (gpu->kind == KIND_VIRTUAL)
        return "a virtual GPU has no power to save";
    if (gpu->kind == KIND_BMC || gpu->kind == KIND_DISPLAY)
        return "this kind of display adapter does not sleep";
    if (inquiry->facts->nvidia_sleep == NVIDIA_SLEEP_UNSUPPORTED)
        return "NVIDIA's driver cannot put this GPU to sleep on this machine";
    if (inquiry->facts->unsupported)
        return "its driver has no runtime power management for it";
    if (is_on_mac(inquiry) && text_equal(gpu->vendor_id, VENDOR_APPLE))
        return "macOS powers it down by itself between tasks, and never reports it asleep";
    if (gpu->can_sleep)
        return NULL;
    if (nvidia_generation(gpu) == BEFORE_TURING && kind_is_discrete(gpu->kind))
        return "NVIDIA's driver cannot put a GPU older than Turing to sleep";
    const struct gpu_sleep_facts *facts = inquiry->facts;
    bool has_no_control = facts->gpu && gpu->sleep_allowed == UNKNOWN && !facts->mux &&
                          !facts->held_awake_when_open && !inquiry->result.reasons.count;
    return has_no_control ? "the system shows no power management for it" : NULL;
}

bool find_inability(struct inquiry *inquiry)
{
    const struct gpu *gpu = inquiry->gpu;
    bool renders = gpu->kind == KIND_INTEGRATED || kind_is_discrete(gpu->kind);
    if (renders && is_missing_driver(gpu)) {
        reason_add(inquiry, REASON_NO_DRIVER, NULL,
                   "no driver is bound that could put it to sleep");
        reason_advise(inquiry, "Install or load its driver; 'whichgpu doctor' says how.");
        if (is_laptop_card(inquiry))
            advise_switching_off(inquiry);
        return true;
    }
    const char *words = why_unsupported(inquiry);
    if (words) {
        reason_add(inquiry, REASON_UNSUPPORTED, NULL, "%s", words);
        advise_switching_off(inquiry);
    }
    return words != NULL;
}

/*
 * Only its default mode makes the driver set power/control to auto. So on a GPU that sleeps by
 * default, asking for fine-grained mode by number stops it from sleeping.
 */
static void advise_nvidia_mode(struct inquiry *inquiry, bool option_is_set)
{
    if (nvidia_generation(inquiry->gpu) == TURING)
        reason_advise(inquiry,
                      "In /etc/modprobe.d, give the nvidia module the option " NVIDIA_OPTION
                      "=0x02. Add a udev rule that sets power/control to auto, rebuild "
                      "the initramfs and reboot.");
    else if (option_is_set)
        reason_advise(inquiry, "Remove " NVIDIA_OPTION " from /etc/modprobe.d and the kernel's "
                               "command line, rebuild the initramfs and reboot: by default the "
                               "driver lets this GPU sleep.");
    else
        reason_advise(inquiry, "The driver turns it on by itself where the firmware supports it, "
                               "so update the driver and the firmware.");
}

static void find_nvidia_setting(struct inquiry *inquiry)
{
    /* The driver gives no status until it has initialised the card, so the option then decides. */
    enum nvidia_sleep status = inquiry->facts->nvidia_sleep;
    bool disabled =
        status ? status == NVIDIA_SLEEP_DISABLED : has_nvidia_mode(inquiry, NVIDIA_MODE_NEVER);
    bool by_default = status ? status == NVIDIA_SLEEP_DISABLED_BY_DEFAULT
                             : has_nvidia_mode(inquiry, NVIDIA_MODE_DEFAULT) &&
                                   nvidia_generation(inquiry->gpu) == TURING;
    if (!disabled && !by_default)
        return;
    reason_add(inquiry, REASON_SETTING, NULL, "runtime power management is off in NVIDIA's driver");
    reason_say(inquiry, disabled ? "The module option " NVIDIA_OPTION " is 0."
                                 : "That is the default of " NVIDIA_OPTION " for this GPU.");
    if (is_laptop_card(inquiry))
        advise_nvidia_mode(inquiry, disabled);
    else
        reason_advise(inquiry, "Nothing needs to change: that is usual outside laptops.");
}

static void find_runpm_setting(struct inquiry *inquiry)
{
    const char *driver = driver_name(inquiry->gpu->driver);
    if (!driver || number_or(inquiry->facts->driver_setting, -1) != 0)
        return;
    reason_add(inquiry, REASON_SETTING, NULL, "runtime power management is off in %s", driver);
    reason_say(inquiry, "The module option runpm is 0.");
    reason_advise(inquiry,
                  "Remove %s.runpm=0 from the kernel's command line, or runpm=0 from "
                  "/etc/modprobe.d, and reboot.",
                  driver);
}

static void add_control_setting(struct inquiry *inquiry)
{
    const struct gpu_sleep_facts *facts = inquiry->facts;
    reason_add(inquiry, REASON_SETTING, NULL, "its runtime power management is off");
    if (!facts->function) {
        reason_advise(inquiry, "Allow it to sleep in the system's power settings.");
        return;
    }
    reason_say(inquiry, "In sysfs, power/control is on.");
    if (!is_dual_gpu_laptop(&inquiry->evidence->state))
        reason_advise(inquiry, "That is usual outside laptops, and may be left as it is.");
    reason_advise(inquiry, "Set it to auto to allow sleep. A udev rule, or TLP, keeps that after a "
                           "reboot.");
    if (nvidia_generation(inquiry->gpu) == AMPERE_OR_LATER && is_laptop_card(inquiry) &&
        (has_nvidia_mode(inquiry, NVIDIA_MODE_COARSE) ||
         has_nvidia_mode(inquiry, NVIDIA_MODE_FINE)))
        reason_advise(inquiry, "Or remove " NVIDIA_OPTION " from /etc/modprobe.d: only without it "
                               "does the driver set auto by itself.");
    reason_set_pci_write(inquiry, facts->function, "power/control", "auto");
}

void find_settings(struct inquiry *inquiry)
{
    if (driver_is(inquiry->gpu->driver, "nvidia"))
        find_nvidia_setting(inquiry);
    else
        find_runpm_setting(inquiry);
    if (inquiry->gpu->sleep_allowed == NO)
        add_control_setting(inquiry);
}
