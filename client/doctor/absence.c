/* Rules about a GPU that has gone, and about a machine that has none to use. */
#include "client/doctor/rules.h"

/* A card that comes back at another address, or that is replaced, is not reported as gone. */
static void forget_replaced(struct events *gone, const struct event *added)
{
    const struct event *old = array_find(*gone, gpu, added->gpu);
    if (!old && gone->count)
        old = &gone->items[gone->count - 1];
    array_remove_if(event, *gone, event == old);
}

static struct events find_gone(const struct check *check)
{
    struct events gone = {0};
    array_each (event, check->evidence->presence) {
        if (event->kind != KIND_DISCRETE && event->kind != KIND_INTEGRATED)
            continue;
        if (event->type == EVENT_REMOVED)
            *array_add(check->arena, &gone) = *event;
        else
            forget_replaced(&gone, event);
    }
    array_remove_if(event, gone, state_gpu(check->state, event->gpu));
    return gone;
}

static void cure_gone(struct check *check)
{
    if (is_dual_gpu_laptop(check->state))
        check->finding.severity = SEVERITY_NOTE;
    advise(check, "If you took it out, ignore this. A GPU switcher or a firmware setting may have "
                  "disabled it: choose the hybrid mode, and reboot. Otherwise check its power "
                  "cables and its seat.");
    if (!is_macos(check) && can_change_host(check))
        add_step(check, "sudo dmesg | grep -iE 'pci|fallen off'");
}

/* A daemon in a container cannot tell whether cardwire is at work. */
static bool explain_cardwire(struct check *check, struct events gone)
{
    enum tristate blocks = check->inspection->cardwire_blocks;
    if (blocks == NO ||
        (blocks == UNKNOWN && !(gone.count && check->caller->has_program("cardwire"))))
        return false;
    check->finding.severity = SEVERITY_NOTE;
    say(check,
        "cardwire %s %s, by hiding its files. The card is still there, and programs that "
        "had it open keep it.",
        blocks == YES ? "blocks" : "likely blocks",
        gone.count ? or_unknown(gone.items[gone.count - 1].name) : "a GPU");
    advise(check, "To get it back, choose hybrid mode, which needs no reboot. In smart mode, "
                  "CARDWIRE_ALLOW=1 lets one program through.");
    add_command(check, "cardwire set hybrid");
    return true;
}

void gpu_removed(struct check *check)
{
    const struct inspection *inspection = check->inspection;
    bool has_card = false;
    array_each (gpu, check->state->gpus)
        has_card |= gpu->kind == KIND_DISCRETE;
    struct events gone = find_gone(check);
    if (explain_cardwire(check, gone))
        return;
    array_each (event, gone)
        say(check, "%s (%s) is no longer on the bus; it was found gone at %s.",
            or_unknown(event->name), or_unknown(event->gpu), human_local_time(event->time).text);

    if (inspection->card_disabled && !has_card) {
        check->finding.severity = SEVERITY_NOTE;
        say(check, "ASUS's dgpu_disable is 1, which takes the discrete GPU off the bus.");
        advise(check, "To get it back, choose the hybrid mode in your GPU switcher.");
    } else if (inspection->removal_rule && !has_card) {
        check->finding.severity = SEVERITY_NOTE;
        say(check, "The udev rule %s takes the discrete GPU off the bus.",
            inspection->removal_rule);
        advise(check, "To get it back, choose the hybrid mode in your GPU switcher, or delete "
                      "the rule. Then reboot.");
    } else if (gone.count) {
        cure_gone(check);
    }
}

const char *gpu_idle_reason(const struct gpu *gpu)
{
    if (gpu_works(gpu) || gpu->kind == KIND_BMC || gpu->kind == KIND_DISPLAY || is_offered(gpu))
        return NULL;
    if (gpu->guest)
        return "is passed to a virtual machine";
    if (gpu->state == STATE_OFF)
        return "is switched off";
    return gpu->driver ? "cannot be used" : "has no driver";
}

void no_usable_gpu(struct check *check)
{
    array_each (gpu, check->state->gpus)
        if (gpu_works(gpu) || is_expected_to_work(gpu))
            return;
    array_each (gpu, check->state->gpus)
        if (gpu_idle_reason(gpu))
            say(check, "%s (%s) %s.", gpu->name, gpu->id, gpu_idle_reason(gpu));
    if (check->finding.problem) {
        say(check, "So programs here have no GPU.");
        advise(check, "If that is not intended, switch it on or give it to its own driver.");
    } else if (check->inspection->container) {
        say(check, "This is a container, and no GPU was passed in.");
        advise(check, "If the host has one, start the container with it, as with docker run "
                      "--gpus all for NVIDIA's, or --device /dev/dri --device " KFD_FILE ".");
    }
}
