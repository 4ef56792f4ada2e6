/* The card's other PCI functions, which keep it awake, and the bridges that keep its power on. */
#include "reasons/cures.h"

#define AUDIO_PARAMETERS "/sys/module/snd_hda_intel/parameters/"

static const char *const function_names[] = {
    [FUNCTION_OTHER] = "function",
    [FUNCTION_AUDIO] = "HDMI audio function",
    [FUNCTION_USB] = "USB controller",
    [FUNCTION_USB_C] = "USB-C controller",
};

static void allow_audio_saving(struct inquiry *inquiry, const char *parameter, const char *value)
{
    reason_say(inquiry, "Power saving for sound is off: see snd_hda_intel's %s.", parameter);
    if (inquiry->evidence->facts.tlp_holds_audio) {
        reason_say(inquiry, "TLP sets that at each boot and each change of power source.");
        reason_advise(inquiry, "Turn it on in TLP's settings.");
        cure_tlp_setting(inquiry, "SOUND_POWER_SAVE_ON_AC=1 SOUND_POWER_SAVE_ON_BAT=1 "
                                  "SOUND_POWER_SAVE_CONTROLLER=Y");
        return;
    }
    struct arena *arena = inquiry->arena;
    reason_advise(inquiry, "Turn it on, now and at each boot.");
    cure_write(inquiry, arena_printf(arena, AUDIO_PARAMETERS "%s", parameter), value);
    cure_write(inquiry, arena_printf(arena, "/etc/modprobe.d/zz-snd_hda_intel-%s.conf", parameter),
               arena_printf(arena, "options snd_hda_intel %s=%s", parameter, value));
}

/* The kernel ignores power_save=0 for most laptop cards, as the codec's own setting then shows. */
static bool lacks_power_save(const struct inquiry *inquiry, const struct pci_power *audio)
{
    return inquiry->evidence->facts.audio_power_save == NO && audio->codec_may_sleep != YES;
}

static bool is_set_to_sleep(const struct inquiry *inquiry, const struct pci_power *sibling)
{
    if (sibling->sleep_allowed == NO)
        return false;
    return sibling->kind != FUNCTION_AUDIO ||
           (inquiry->evidence->facts.audio_controller_power_save != NO &&
            sibling->codec_may_sleep != NO && !lacks_power_save(inquiry, sibling));
}

static void explain_audio(struct inquiry *inquiry, const struct pci_power *audio)
{
    struct texts users = {0};
    array_each (holder, inquiry->holders)
        if (holder_has_file(holder, SOUND_FILE_PREFIX))
            *array_add(inquiry->arena, &users) =
                process_words(inquiry->arena, holder_process(holder));
    if (users.count)
        reason_say(inquiry, "Its sound device is held by %s.", list_words(inquiry->arena, users));

    if (inquiry->evidence->facts.audio_controller_power_save == NO) {
        allow_audio_saving(inquiry, "power_save_controller", "Y");
    } else if (lacks_power_save(inquiry, audio)) {
        allow_audio_saving(inquiry, "power_save", "1");
    } else if (audio->codec_may_sleep == NO) {
        reason_say(inquiry, "Its codec may not sleep: that one's power/control is on.");
        reason_advise(inquiry,
                      "Set it to auto. If it is on again after a reboot, remove the rule or "
                      "the script that sets it.");
        cure_write(inquiry,
                   arena_printf(inquiry->arena, "/sys/bus/pci/devices/%s/hdaudioC*/power/control",
                                cure_plain(audio->id)),
                   "auto");
    } else {
        reason_advise(inquiry, "Choose another sound output, or turn this one off in the sound "
                               "settings. It sleeps a few seconds after its last use.");
    }
}

static void add_sibling(struct inquiry *inquiry, const struct pci_power *sibling)
{
    reason_add(inquiry, REASON_SIBLING, NULL, "its %s %s is awake", function_names[sibling->kind],
               sibling->id);
    if (sibling->sleep_allowed == NO)
        cure_forbidden_sleep(inquiry, sibling);
    else if (sibling->kind == FUNCTION_AUDIO)
        explain_audio(inquiry, sibling);
    else if (sibling->kind != FUNCTION_OTHER)
        reason_advise(inquiry, "Unplug whatever is in the card's USB-C port.");
    else
        reason_advise(inquiry, "Stop whatever uses that function.");
}

/*
 * The kernel ties only the audio and USB functions to the GPU. They wake with it, so one that is
 * set to sleep is at first only an effect. A processor's graphics has no such functions.
 */
void find_siblings(struct inquiry *inquiry)
{
    if (!kind_is_discrete(inquiry->gpu->kind))
        return;
    bool has_just_woken = is_recent(inquiry, inquiry->facts->since);
    array_each (sibling, inquiry->facts->siblings)
        if (sibling->awake == YES && sibling->kind != FUNCTION_OTHER &&
            !(has_just_woken && is_set_to_sleep(inquiry, sibling)))
            add_sibling(inquiry, sibling);
}

static void check_power_off(struct inquiry *inquiry, const struct pci_power *function)
{
    if (!function || function->power_off_allowed != NO)
        return;
    reason_add(inquiry, REASON_SETTING, NULL, "its power may not be cut: d3cold_allowed is 0 on %s",
               function->id);
    reason_advise(inquiry, "Allow D3cold, unless it was forbidden to avoid a fault on waking.");
    cure_pci_setting(inquiry, function, "d3cold_allowed", "1");
}

static void check_bridge(struct inquiry *inquiry, const struct pci_power *bridge)
{
    if (bridge->sleep_allowed == NO) {
        reason_add(inquiry, REASON_SETTING, NULL, "the bridge above it, %s, may not sleep",
                   bridge->id);
        reason_say(inquiry, "The card's power is cut only when that bridge sleeps.");
        cure_forbidden_sleep(inquiry, bridge);
    }
    check_power_off(inquiry, bridge);
}

static void add_powered_bridge(struct inquiry *inquiry, const struct pci_power *bridge)
{
    reason_add(inquiry, REASON_UNSUPPORTED, NULL, "the bridge above it, %s, has not cut its power",
               bridge->id);
    if (driver_is(inquiry->gpu->driver, "i915"))
        reason_advise(inquiry, "No setting changes that: i915 forbids D3cold on purpose.");
    else if (driver_is(inquiry->gpu->driver, "xe"))
        reason_advise(inquiry,
                      "Quit the programs that hold its memory: xe keeps the power on while "
                      "more is in use than its vram_d3cold_threshold.");
    else if (bridge->awake == YES)
        reason_advise(inquiry, "Remove pcie_port_pm=off from the kernel's command line if it is "
                               "there. Otherwise the firmware may be unable to cut the power.");
    else
        reason_advise(inquiry, "Every setting allows that, so only newer firmware could help.");
}

/* A bridge never keeps a card awake. It can keep the power on while the card sleeps. */
void find_shallow_sleep(struct inquiry *inquiry)
{
    const struct gpu_sleep_facts *facts = inquiry->facts;
    if (!is_laptop_card(inquiry) || !facts->function)
        return;
    bool powered = facts->function->powered_off != YES;
    if (facts->bridge)
        check_bridge(inquiry, facts->bridge);
    array_each (bridge, facts->inner_bridges)
        check_bridge(inquiry, bridge);
    if (!powered)
        return;
    array_each (sibling, facts->siblings) {
        if (sibling->awake == YES)
            add_sibling(inquiry, sibling);
        check_power_off(inquiry, sibling);
    }
    check_power_off(inquiry, facts->function);
    if (!inquiry->result.reasons.count && facts->bridge &&
        (facts->bridge->awake == YES || facts->bridge->powered_off == NO))
        add_powered_bridge(inquiry, facts->bridge);
}
