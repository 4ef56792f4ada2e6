/* When no cause is found: either none is needed, or there are only suspects. */
#include "reasons/inquiry.h"

#define SUSPECTS_SHOWN 2

void find_usual_state(struct inquiry *inquiry)
{
    const struct explanation *found = &inquiry->result;
    bool may_sleep = inquiry->gpu->may_sleep != NO;
    if (explanation_has(found, REASON_DISPLAY) || explanation_has(found, REASON_MUX) ||
        (may_sleep && found->reasons.count) || find_inability(inquiry))
        return;
    if (may_sleep && inquiry->gpu->sleep_allowed != NO) {
        reason_add(inquiry, REASON_UNKNOWN, NULL,
                   "an integrated GPU wakes whenever a program draws, at little cost");
        reason_doubt(inquiry);
    } else if (inquiry->gpu->sleep_allowed == UNKNOWN) {
        reason_add(inquiry, REASON_UNSUPPORTED, NULL, "it is not known to be able to sleep");
    } else {
        reason_add(inquiry, REASON_SETTING, NULL, "it is set to stay awake, as is usual %s",
                   inquiry->gpu->kind == KIND_INTEGRATED ? "for an integrated GPU"
                                                         : "outside laptops");
    }
    reason_advise(inquiry, NO_CURE_NEEDED);
}

/* Names the programs that hold it, or with `desktop` the desktop's. NULL if there are none. */
static const char *name_holders(const struct inquiry *inquiry, bool desktop)
{
    struct arena *arena = inquiry->arena;
    struct texts names = {0};
    size_t count = 0;
    array_each (holder, inquiry->holders)
        if (!holds_only_copies(holder) && holder->role != ROLE_SERVICE &&
            role_is_desktop(holder->role) == desktop && ++count <= SUSPECTS_SHOWN)
            *array_add(arena, &names) = process_words(arena, holder_process(holder));
    if (count > SUSPECTS_SHOWN)
        *array_add(arena, &names) = arena_printf(arena, "%zu more", count - SUSPECTS_SHOWN);
    return count ? list_words(arena, names) : NULL;
}

/* A daemon that finds the GPU awake leaves it alone for as long as it may be about to sleep. */
static bool is_newly_watched(const struct inquiry *inquiry)
{
    const struct awake_period *period = inquiry->period;
    return period->gpu && !period->since && inquiry->gpu->may_sleep == YES &&
           (!period->charges.count || is_recent(inquiry, period->charges.items->from));
}

void admit_unexplained(struct inquiry *inquiry)
{
    const struct sleep_evidence *evidence = inquiry->evidence;
    const struct gpu *gpu = inquiry->gpu;
    const char *suspects = name_holders(inquiry, false);
    const char *desktop = name_holders(inquiry, true);
    reason_add(inquiry, REASON_UNKNOWN, NULL, "nothing that can be seen explains it");
    reason_doubt(inquiry);
    if (gpu->guest)
        reason_say(inquiry, "It is passed to a virtual machine, whose use cannot be seen.");
    else if (!gpu->displays.known && gpu->active)
        reason_say(inquiry, "Its driver does not say which displays it drives.");
    else if (suspects)
        reason_say(inquiry, "Suspects: %s.", suspects);
    else if (desktop)
        reason_say(inquiry, "As usual, it is held by %s.", desktop);
    else if (evidence->holders.hidden)
        reason_say(inquiry, "Other users' processes%s are hidden.",
                   inquiry->evidence->holders.in_container ? ", and those outside this container,"
                                                           : "");

    if (is_recent(inquiry, inquiry->facts->since))
        reason_advise(inquiry, "Wait half a minute, since it may be about to sleep.");
    else if (suspects && gpu_has_nvml(gpu) && is_newly_watched(inquiry))
        reason_advise(inquiry, "Ask again in half a minute, when their load has been measured.");
    else if (suspects)
        reason_advise(inquiry, "Close the suspects one at a time. 'whichgpu who' lists them.");
    else if (evidence->holders.hidden && !evidence->is_root)
        reason_advise(inquiry, "Root can see every process: try 'sudo whichgpu why'.");
    else
        reason_advise(inquiry, "'whichgpu history --timeline' shows what woke it before.");
}
