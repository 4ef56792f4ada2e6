/* When nothing visible keeps a GPU awake: the suspects, and what could not be seen. */
#include "reasons/inquiry.h"

static bool holds(const struct inquiry *inquiry, int64_t pid)
{
    array_each (holder, inquiry->holders)
        if (holder->pid == pid)
            return true;
    return false;
}

/* Returns whether it may simply not have fallen asleep yet. */
static bool say_recent_use(struct inquiry *inquiry)
{
    const struct opener *latest = NULL;
    array_each (opener, inquiry->evidence->holders.openers) {
        if (!text_equal(opener->gpu, inquiry->gpu->id))
            continue;
        if (opener->polling && !opener->process.pid)
            reason_say(inquiry, "A program that could not be identified opens it again and again.");
        else if (opener->process.pid && !holds(inquiry, opener->process.pid) &&
                 (!latest || opener->last > latest->last))
            latest = opener;
    }
    bool opened = latest && is_recent(inquiry, latest->last);
    if (opened)
        reason_say(inquiry, "It was opened a moment ago by %s, which no longer holds it.",
                   process_words(inquiry->arena, latest->process));
    return opened || is_recent(inquiry, inquiry->facts->since);
}

/* Returns whether there is a suspect that can be quit. */
static bool say_holders(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->arena;
    struct texts programs = {0};
    struct texts desktop = {0};
    array_each (holder, inquiry->holders)
        if (!holds_only_copies(holder))
            *array_add(arena, role_is_desktop(holder->role) ? &desktop : &programs) =
                process_words(arena, holder_process(holder));
    if (programs.count)
        reason_say(inquiry, "Suspects, which hold it but are not seen to use it: %s.",
                   list_words(arena, programs));
    if (desktop.count)
        reason_say(inquiry, "The desktop holds it through %s, which is usual and rarely the cause.",
                   list_words(arena, desktop));
    if (!programs.count && !desktop.count)
        reason_say(inquiry, "No program was found holding it.");
    return programs.count > 0;
}

static void say_blind_spots(struct inquiry *inquiry)
{
    const struct gpu *gpu = inquiry->gpu;
    if (inquiry->evidence->holders.hidden)
        reason_say(inquiry, "Other users' processes, and those outside a container, are hidden.");
    if (gpu->guest)
        reason_say(inquiry, "It is passed through to a virtual machine, whose use cannot be seen.");
    else if (!gpu->displays.known && gpu->active)
        reason_say(inquiry, "Its driver does not say which displays it drives.");
    if (driver_is(gpu->driver, "nvidia") && is_laptop_card(inquiry))
        reason_say(inquiry, "The firmware also wakes NVIDIA's cards, with no process to blame, "
                            "when the charger or the battery level changes.");
}

void admit_unexplained(struct inquiry *inquiry)
{
    reason_add(inquiry, REASON_UNKNOWN, NULL, "nothing that can be seen explains it");
    reason_doubt(inquiry);
    bool has_suspects = say_holders(inquiry);
    bool may_sleep_soon = say_recent_use(inquiry);
    say_blind_spots(inquiry);

    if (may_sleep_soon)
        reason_advise(inquiry, "Wait half a minute, since it may be about to sleep.");
    if (has_suspects)
        reason_advise(inquiry, "Close the suspects one at a time, to see which of them matters.");
    reason_advise(inquiry, "'whichgpu history --timeline' shows what woke it before.");
    if (inquiry->evidence->holders.hidden && !inquiry->evidence->is_root) {
        reason_advise(inquiry, "Root can see every process.");
        reason_set_command(inquiry, "sudo whichgpu why");
    }
}
