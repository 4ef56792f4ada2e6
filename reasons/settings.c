/* Settings in sysfs and in the driver, and GPUs that no setting would put to sleep. */
#include "reasons/cures.h"

#include "protocol/limits.h"
#include "protocol/vendors.h"

#include <stdlib.h>

#define LARGEST_MEMORY_LIMIT_MIB 1024 /* NVIDIA's driver takes no higher threshold */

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
    if (mode == (double)NVIDIA_MODE_NEVER ||
        (nvidia_generation(gpu) == BEFORE_TURING && !gpu->can_sleep))
        return NO;
    return mode == (double)NVIDIA_MODE_DEFAULT ? UNKNOWN : YES;
}

static bool has_nvidia_mode(const struct inquiry *inquiry, enum nvidia_mode mode)
{
    return number_or(inquiry->facts->driver_setting, NAN) == (double)mode;
}

bool driver_lacks_sleep_mode(const struct gpu *gpu, const struct gpu_sleep_facts *facts)
{
    return driver_allows_sleep_itself(gpu->driver) && !gpu->can_sleep &&
           (facts->has_sleep_mode == NO || number_or(facts->driver_setting, -1) == 0);
}

static bool has_runpm_off(const struct inquiry *inquiry)
{
    return driver_allows_sleep_itself(inquiry->gpu->driver) &&
           number_or(inquiry->facts->driver_setting, -1) == 0;
}

/* With such a driver, `on` means the same unless something has written it. */
static bool has_no_sleep_mode(const struct inquiry *inquiry)
{
    const struct gpu *gpu = inquiry->gpu;
    if (!driver_allows_sleep_itself(gpu->driver) || gpu->can_sleep || has_runpm_off(inquiry))
        return false;
    if (inquiry->facts->has_sleep_mode)
        return inquiry->facts->has_sleep_mode == NO;
    return gpu->sleep_allowed == NO && inquiry->facts->function &&
           (gpu->kind == KIND_EXTERNAL || !tlp_may_hold(inquiry, inquiry->facts->function));
}

/* Turing sleeps without its GSP firmware, which only the closed module can do without. */
static bool is_turing_with_gsp(const struct inquiry *inquiry)
{
    const struct sleep_facts *facts = &inquiry->evidence->facts;
    return nvidia_generation(inquiry->gpu) == TURING &&
           (facts->nvidia_is_open || !facts->nvidia_avoids_gsp);
}

/* Outside its default mode, the driver leaves power/control alone. */
static void cure_turing(struct inquiry *inquiry)
{
    if (inquiry->evidence->facts.nvidia_is_open)
        reason_advise(inquiry,
                      "Install NVIDIA's closed (proprietary) kernel module in place of the "
                      "open one, under which a Turing GPU usually cannot sleep.");
    if (inquiry->facts->set_at_boot)
        reason_advise(inquiry,
                      "Remove nvidia." NVIDIA_MODE_OPTION " from the kernel's command line.");
    reason_advise(inquiry, "Turn fine-grained power management on and the GSP firmware off, and "
                           "add a udev rule that allows sleep.");
    if (inquiry->facts->function)
        cure_udev_rule(inquiry, inquiry->facts->function, "power/control", "auto");
    cure_module_options(inquiry, "nvidia", "sleep",
                        NVIDIA_MODE_OPTION "=0x02 NVreg_EnableGpuFirmware=0");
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
    if (has_no_sleep_mode(inquiry))
        return arena_printf(inquiry->arena, "%s has no sleep mode for %s", gpu->driver->name,
                            gpu->kind == KIND_EXTERNAL ? "this external GPU"
                                                       : "it on this machine");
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
    if (inquiry->facts->nvidia_sleep == NVIDIA_SLEEP_UNSUPPORTED && is_laptop_card(inquiry) &&
        is_turing_with_gsp(inquiry)) {
        reason_add(inquiry, REASON_UNSUPPORTED, NULL, "NVIDIA's %s cannot put this GPU to sleep",
                   inquiry->evidence->facts.nvidia_is_open ? "open kernel module"
                                                           : "driver, as it is set up,");
        cure_turing(inquiry);
        reason_advise(inquiry,
                      "If that does not help, the laptop's firmware cannot cut its power.");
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
static void advise_nvidia_mode(struct inquiry *inquiry)
{
    if (nvidia_generation(inquiry->gpu) == TURING)
        cure_turing(inquiry);
    else if (inquiry->facts->nvidia_sleep != NVIDIA_SLEEP_DISABLED_BY_DEFAULT)
        cure_driver_setting(inquiry, NVIDIA_MODE_OPTION, "0x03");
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
    reason_say(inquiry, disabled ? "The module option " NVIDIA_MODE_OPTION " is 0."
                                 : "That is the default of " NVIDIA_MODE_OPTION " for this GPU.");
    if (is_laptop_card(inquiry))
        advise_nvidia_mode(inquiry);
    else
        reason_advise(inquiry, "Nothing needs to change: that is usual outside laptops.");
}

/* Any other holder can be quit. */
static void find_coarse_mode(struct inquiry *inquiry)
{
    bool desktop_holds_it = false;
    array_each (holder, inquiry->holders)
        desktop_holds_it |= holder->role == ROLE_DISPLAY_SERVER;
    if (!inquiry->facts->held_awake_when_open || !desktop_holds_it || !is_laptop_card(inquiry))
        return;
    reason_add(inquiry, REASON_SETTING, NULL, "NVIDIA's driver is in coarse-grained mode");
    reason_say(inquiry, "So it cannot sleep while the desktop runs.");
    advise_nvidia_mode(inquiry);
}

static void find_memory_limit(struct inquiry *inquiry)
{
    double listed = 0;
    const struct holder *largest = NULL;
    array_each (holder, inquiry->holders) {
        listed += number_or(holder->memory_bytes, 0);
        if (number_or(holder->memory_bytes, 0) > (largest ? largest->memory_bytes.value : 0))
            largest = holder;
    }
    double limit = number_or(inquiry->facts->memory_limit_bytes, NAN) / MIB;
    double used = number_or(inquiry->facts->memory_used_bytes, 0);
    used = (used > listed ? used : listed) / MIB;
    if (inquiry->facts->nvidia_sleep != NVIDIA_SLEEP_WHEN_IDLE || !(used > limit))
        return;
    reason_add(inquiry, REASON_SETTING, NULL, "too much of its video memory is in use");
    reason_say(inquiry,
               "That is %.0f MiB. This GPU has no self-refresh, so it sleeps only under the "
               "driver's threshold of %.0f MiB.",
               used, limit);
    reason_advise(inquiry, "Quit the programs that hold the most%s.",
                  largest ? arena_printf(inquiry->arena, ", first %s",
                                         process_words(inquiry->arena, holder_process(largest)))
                          : "");
    if (used > LARGEST_MEMORY_LIMIT_MIB)
        return;
    reason_advise(inquiry, "Or raise the threshold, which makes waking slower.");
    cure_module_options(inquiry, "nvidia", "memory",
                        arena_printf(inquiry->arena, NVIDIA_MODE_OPTION "VideoMemoryThreshold=%d",
                                     LARGEST_MEMORY_LIMIT_MIB));
}

static void add_runpm_setting(struct inquiry *inquiry)
{
    const char *driver = inquiry->gpu->driver->name;
    reason_add(inquiry, REASON_SETTING, NULL, "runtime power management is off in %s", driver);
    reason_say(inquiry, "The module option %s.runpm is 0.", driver);
    cure_driver_setting(inquiry, "runpm", "-1");
}

static void add_control_setting(struct inquiry *inquiry)
{
    const struct gpu_sleep_facts *facts = inquiry->facts;
    reason_add(inquiry, REASON_SETTING, NULL, "its runtime power management is off");
    if (!facts->function) {
        reason_advise(inquiry, "Allow it to sleep in the system's power settings.");
        return;
    }
    if (!is_dual_gpu_laptop(&inquiry->evidence->state))
        reason_advise(inquiry, "That is usual outside laptops, and may be left as it is.");
    cure_forbidden_sleep(inquiry, facts->function);
    if (nvidia_generation(inquiry->gpu) == AMPERE_OR_LATER && is_laptop_card(inquiry) &&
        has_nvidia_mode(inquiry, NVIDIA_MODE_FINE) && !facts->function->held_by_tlp)
        reason_advise(inquiry,
                      "Or remove " NVIDIA_MODE_OPTION " from /etc/modprobe.d: only without it "
                      "does the driver set auto by itself.");
}

/* The cure for a driver's setting sets power/control too, and until then that changes nothing. */
void find_settings(struct inquiry *inquiry)
{
    size_t before = inquiry->result.reasons.count;
    if (driver_is(inquiry->gpu->driver, "nvidia")) {
        find_nvidia_setting(inquiry);
        find_coarse_mode(inquiry);
    } else if (has_runpm_off(inquiry)) {
        add_runpm_setting(inquiry);
    }
    if (inquiry->gpu->sleep_allowed == NO && inquiry->result.reasons.count == before)
        add_control_setting(inquiry);
    find_memory_limit(inquiry);
}
