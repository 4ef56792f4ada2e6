/* Programs that open a GPU, or read one of its files, again and again. */
#include "reasons/inquiry.h"

#include "protocol/times.h"

#include <stdlib.h>

#define JITTER_MS 500 /* a poll may come, or be noticed, this late */

/* A program that starts may also open a file too briefly to be seen. */
static bool came_with_another(const struct inquiry *inquiry, const struct opener *unseen)
{
    array_each (opener, inquiry->evidence->holders.openers)
        if (opener->process.pid && text_equal(opener->gpu, unseen->gpu) &&
            llabs(opener->last - unseen->last) < JITTER_MS)
            return true;
    return false;
}

static bool polls_it(const struct inquiry *inquiry, const struct opener *opener)
{
    return opener->polling && opener->count > 1 && text_equal(opener->gpu, inquiry->gpu->id) &&
           (opener->process.pid || opener->file || !came_with_another(inquiry, opener));
}

/* Init only runs what a service or a timer tells it to. */
static bool polls_for_its_starter(const struct opener *opener)
{
    return opener->role == ROLE_MONITOR && opener->started_by &&
           !text_equal(opener->started_by, "systemd") && !text_equal(opener->started_by, "init");
}

static void add_poller(struct inquiry *inquiry, const struct opener *opener, bool certain)
{
    struct arena *arena = inquiry->arena;
    const struct process *process = opener->process.pid ? &opener->process : NULL;
    const char *name = !process        ? "a program that could not be identified"
                       : process->name ? process->name
                                       : "a process";
    const char *starter =
        opener->started_by ? arena_printf(arena, ", started by %s,", opener->started_by) : "";
    const char *deed = opener->file ? arena_printf(arena, "reads its %s", path_name(opener->file))
                       : opener->traced ? "wakes it"
                                        : "opens it";
    reason_add(inquiry, REASON_POLLING, process, "%s%s %s again and again", name, starter, deed);
    reason_say(inquiry, "It has done so %s.",
               repetition_words(arena, opener->count, opener->first, opener->last));
    if (!certain || !process || opener->guessed)
        reason_doubt(inquiry);
    if (!process)
        reason_advise(inquiry,
                      "Look for a status bar, a fan control or a monitor that reads %s, and stop "
                      "it from doing so.",
                      opener->file ? opener->file : "this GPU");
    else if (role_is_desktop(opener->role) || opener->role == ROLE_SERVICE)
        reason_advise(inquiry, LEAVE_IT_RUNNING);
    else
        reason_advise(inquiry,
                      "Stop %s from polling this GPU. For a status bar, 'whichgpu watch --waybar' "
                      "and 'whichgpu list --live' let the GPU sleep.",
                      polls_for_its_starter(opener) ? opener->started_by : name);
}

static bool has_polled_this_wake(const struct inquiry *inquiry, const struct opener *opener)
{
    const struct process *waker = inquiry->period->woken_by;
    return opener->last >= inquiry->period->since || (waker && waker->pid == opener->process.pid);
}

/* Its last poll is enough to keep the GPU awake until now, and its next is not overdue. */
static bool holds_it_now(const struct inquiry *inquiry, const struct opener *opener)
{
    int64_t period_ms = (opener->last - opener->first) / (opener->count - 1);
    return has_polled_this_wake(inquiry, opener) &&
           is_within_idle_delay(inquiry, opener->last - JITTER_MS) &&
           inquiry->evidence->now_ms - opener->last <= period_ms + JITTER_MS;
}

static bool may_explain(const struct inquiry *inquiry, const struct opener *opener)
{
    const struct awake_period *period = inquiry->period;
    bool has_other_waker =
        period->woken_by || (period->other_use && period->other_use->by_firmware);
    return polls_it(inquiry, opener) && is_recent(inquiry, opener->last) &&
           (!has_other_waker || has_polled_this_wake(inquiry, opener)) &&
           !is_blamed(inquiry, opener->process.pid);
}

/* One that may have stopped must not hide what used the GPU after it. */
void find_pollers(struct inquiry *inquiry)
{
    struct openers openers = inquiry->evidence->holders.openers;
    array_each (opener, openers)
        if (may_explain(inquiry, opener) && holds_it_now(inquiry, opener))
            add_poller(inquiry, opener, true);
    array_each (opener, openers)
        if (may_explain(inquiry, opener) && !holds_it_now(inquiry, opener) &&
            (inquiry->result.reasons.count || is_within_idle_delay(inquiry, opener->last) ||
             opener->last + JITTER_MS >= last_use_ms(inquiry)))
            add_poller(inquiry, opener, false);
}

void find_pollers_of_any_wake(struct inquiry *inquiry)
{
    array_each (opener, inquiry->evidence->holders.openers)
        if (polls_it(inquiry, opener))
            add_poller(inquiry, opener, true);
}
