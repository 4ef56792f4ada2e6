/* What woke a GPU or used it last. That is the likeliest reason while no use can be measured. */
#include "reasons/inquiry.h"

#include "protocol/times.h"

#define SLEEPS_SOON "It should sleep soon."

static bool is_waker(const struct inquiry *inquiry, int64_t pid)
{
    return inquiry->period->woken_by && inquiry->period->woken_by->pid == pid;
}

/* A trace proves who woke it, and not who keeps it awake. */
static bool is_proved(const struct inquiry *inquiry)
{
    return inquiry->period->traced && is_within_idle_delay(inquiry, inquiry->period->since);
}

static const struct wake_run *find_run(const struct inquiry *inquiry, const struct process *waker)
{
    array_each (run, inquiry->evidence->holders.waking)
        if (run->count > 1 && wake_run_is_of(run, inquiry->gpu->id, waker))
            return run;
    return NULL;
}

static const char *run_words(const struct inquiry *inquiry, const struct wake_run *run)
{
    return repetition_words(inquiry->arena, run->count, run->first, run->last);
}

static void say_how_often(struct inquiry *inquiry, const struct process *waker)
{
    const struct wake_run *run = find_run(inquiry, waker);
    if (run)
        reason_say(inquiry, "It has woken the GPU %s.", run_words(inquiry, run));
}

/* A browser is many processes with one name. */
static bool is_named(const struct inquiry *inquiry, const struct process *process)
{
    array_each (reason, inquiry->result.reasons)
        if (reason->process && process_is_same_program(reason->process, process))
            return true;
    return false;
}

/* The program behind this use, if it still holds the GPU and is no reason yet. */
static const struct holder *holder_of(const struct inquiry *inquiry, const struct use *use)
{
    const struct holder *holder = use ? holders_find(inquiry->holders, use->process.pid) : NULL;
    bool counts = holder && !holder->role && holds_gpu_itself(holder) &&
                  !is_named(inquiry, &use->process) && inquiry->gpu->may_sleep != NO;
    return counts ? holder : NULL;
}

static void add_waker(struct inquiry *inquiry, const struct use *use)
{
    const struct holder *holder = holder_of(inquiry, use);
    bool woke_it = is_waker(inquiry, holder->pid);
    reason_add(inquiry, REASON_PROCESS, &use->process, "%s %s and still holds it",
               process_words(inquiry->arena, use->process),
               woke_it ? "woke it" : "used it while it was awake");
    if (!woke_it || !is_proved(inquiry))
        reason_doubt(inquiry);
    if (!use->idle)
        reason_say(inquiry, "Its load has not been measured.");
    else if (is_recent(inquiry, use->at))
        reason_say(inquiry, "It is idle now, so the GPU should sleep soon.");
    else if (is_suspect(inquiry, holder) && !holder->memory_bytes.known)
        reason_say(inquiry, "It gives the GPU no work, but may read its sensors through NVML.");
    else
        reason_say(inquiry, "It was idle when it was last measured.");
    say_how_often(inquiry, &use->process);
    advise_program(inquiry, &use->process);
}

/* The one that woke it, and then the others, newest first. */
void find_wakers(struct inquiry *inquiry)
{
    const struct process *waker = inquiry->period->woken_by;
    const struct use *first = waker ? period_use(inquiry, waker->pid) : NULL;
    if (first && !first->idle && holder_of(inquiry, first))
        add_waker(inquiry, first);
    struct uses uses = inquiry->period->uses;
    for (size_t i = uses.count; i-- && inquiry->result.reasons.count < SHARER_LIMIT;)
        if (!uses.items[i].idle && holder_of(inquiry, &uses.items[i]))
            add_waker(inquiry, &uses.items[i]);
}

static const struct use *last_idle_holder(const struct inquiry *inquiry)
{
    const struct use *last = NULL;
    array_each (use, inquiry->period->uses)
        if ((!last || use->at > last->at) && holder_of(inquiry, use))
            last = use;
    return last;
}

/* The last program to use it that holds it no more. `at` is 0 if none did. */
static struct use last_visitor(const struct inquiry *inquiry)
{
    const struct awake_period *period = inquiry->period;
    struct use last = {0};
    if (period->woken_by && !holders_find(inquiry->holders, period->woken_by->pid))
        last = (struct use){*period->woken_by, .at = period->since};
    array_each (use, period->uses)
        if (use->at > last.at && !holders_find(inquiry->holders, use->process.pid))
            last = *use;
    array_each (opener, inquiry->evidence->holders.openers)
        if (text_equal(opener->gpu, inquiry->gpu->id) && opener->process.pid &&
            opener->last > last.at && opener->last >= period->since &&
            !period_use(inquiry, opener->process.pid))
            last = (struct use){opener->process, .at = opener->last};
    return last;
}

/* The period's, or a later read of a sysfs file by nobody that was seen. */
static struct other_use last_other_use(const struct inquiry *inquiry)
{
    const struct awake_period *period = inquiry->period;
    struct other_use last = period->other_use ? *period->other_use : (struct other_use){0};
    array_each (opener, inquiry->evidence->holders.openers)
        if (text_equal(opener->gpu, inquiry->gpu->id) && !opener->process.pid && opener->file &&
            opener->last > last.at && opener->last >= period->since)
            last = (struct other_use){
                arena_printf(inquiry->arena, "a program read its %s", path_name(opener->file)),
                .at = opener->last};
    return last;
}

int64_t last_use_ms(const struct inquiry *inquiry)
{
    const struct use *holder = last_idle_holder(inquiry);
    int64_t times[] = {holder ? holder->at : 0, last_visitor(inquiry).at,
                       last_other_use(inquiry).at};
    int64_t last_ms = 0;
    for (size_t i = 0; i < COUNT(times); i++)
        last_ms = times[i] > last_ms ? times[i] : last_ms;
    return last_ms;
}

/* The desktop and services always hold it, so they count only for a wake that has just come. */
static void find_resident_waker(struct inquiry *inquiry)
{
    const struct awake_period *period = inquiry->period;
    const struct process *waker = period->woken_by;
    const struct holder *holder = waker ? holders_find(inquiry->holders, waker->pid) : NULL;
    if (!holder || !holder->role || inquiry->gpu->may_sleep == NO ||
        is_blamed(inquiry, waker->pid) || !is_recent(inquiry, period->since) ||
        period->since < last_use_ms(inquiry))
        return;
    reason_add(inquiry, REASON_PROCESS, waker, "%s woke it", process_words(inquiry->arena, *waker));
    if (!is_proved(inquiry))
        reason_doubt(inquiry);
    say_how_often(inquiry, waker);
    reason_advise(inquiry, LEAVE_IT_RUNNING);
}

void find_idle_wakers(struct inquiry *inquiry)
{
    const struct use *use = last_idle_holder(inquiry);
    if (use && is_recent(inquiry, use->at) && use->at >= last_use_ms(inquiry))
        add_waker(inquiry, use);
    else
        find_resident_waker(inquiry);
}

static const struct holder *first_suspect(const struct inquiry *inquiry)
{
    array_each (holder, inquiry->holders)
        if (is_suspect(inquiry, holder))
            return holder;
    return NULL;
}

void find_likely_holders(struct inquiry *inquiry)
{
    const struct process *waker = inquiry->period->woken_by;
    const struct use *use = waker ? period_use(inquiry, waker->pid) : NULL;
    const struct holder *suspect = inquiry->gpu->may_sleep == NO ? NULL : first_suspect(inquiry);
    use = holder_of(inquiry, use) ? use : last_idle_holder(inquiry);
    if (suspect && !(use && use->process.pid == suspect->pid))
        add_suspect(inquiry, suspect);
    else if (use)
        add_waker(inquiry, use);
}

static void add_unblamed_wakes(struct inquiry *inquiry, const struct wake_run *run)
{
    reason_add(inquiry, REASON_FIRMWARE, NULL, "it keeps waking with no program to blame");
    reason_say(inquiry, "It has done so %s.", run_words(inquiry, run));
    reason_say(inquiry, "Some laptops' firmware wakes the card, as at each percent of charge.");
    if (!is_proved(inquiry))
        reason_doubt(inquiry);
    reason_advise(inquiry, "Update the firmware and the driver.");
    if (is_laptop_card(inquiry) && !is_on_mac(inquiry))
        advise_switching_off(inquiry);
}

void find_firmware(struct inquiry *inquiry)
{
    const struct awake_period *period = inquiry->period;
    const struct other_use *use = period->other_use;
    const struct wake_run *run = find_run(inquiry, NULL);
    int64_t at_ms = use ? use->at : period->since;
    if (inquiry->gpu->may_sleep == NO || !is_recent(inquiry, at_ms) || at_ms < last_use_ms(inquiry))
        return;
    if (run && run->last == at_ms && (period->traced || !first_suspect(inquiry))) {
        add_unblamed_wakes(inquiry, run);
    } else if (use && use->by_firmware) {
        reason_add(inquiry, REASON_FIRMWARE, NULL, "%s", use->words);
        if (period->woken_by || !is_proved(inquiry))
            reason_doubt(inquiry);
        reason_say(inquiry, "No program is to blame. " SLEEPS_SOON);
        reason_advise(inquiry, NO_CURE_NEEDED);
    }
}

void find_settling(struct inquiry *inquiry)
{
    struct other_use other = last_other_use(inquiry);
    struct use last = last_visitor(inquiry);
    if (inquiry->gpu->may_sleep != YES)
        return;
    if (!other.by_firmware && other.at >= last.at && is_recent(inquiry, other.at)) {
        reason_add(inquiry, REASON_SETTLING, NULL, "%s a moment ago", other.words);
        reason_set_subject(inquiry, other.subject);
    } else if (is_recent(inquiry, last.at)) {
        reason_add(inquiry, REASON_SETTLING, &last.process, "%s %s a moment ago",
                   process_words(inquiry->arena, last.process),
                   is_waker(inquiry, last.process.pid) ? "woke it" : "used it");
        say_how_often(inquiry, &last.process);
    } else {
        return;
    }
    reason_doubt(inquiry);
    reason_say(inquiry, SLEEPS_SOON);
    reason_advise(inquiry, "Wait half a minute.");
}

void find_repeated_wakes(struct inquiry *inquiry)
{
    array_each (run, inquiry->evidence->holders.waking) {
        if (!run->process || run->count < 2 || !text_equal(run->gpu, inquiry->gpu->id) ||
            is_named(inquiry, run->process))
            continue;
        reason_add(inquiry, REASON_PROCESS, run->process, "%s keeps waking it",
                   run->process->name ? run->process->name : "a process");
        reason_say(inquiry, "It has done so %s.", run_words(inquiry, run));
        reason_doubt(inquiry);
        const struct holder *holder = holders_find(inquiry->holders, run->process->pid);
        if (holder && holder->role && holder->role != ROLE_MONITOR)
            reason_advise(inquiry, LEAVE_IT_RUNNING);
        else
            advise_program(inquiry, run->process);
    }
    const struct wake_run *unblamed = find_run(inquiry, NULL);
    const struct holder *suspect = inquiry->period->traced ? NULL : first_suspect(inquiry);
    if (unblamed && suspect) {
        add_suspect(inquiry, suspect);
        reason_say(inquiry, "The GPU has woken %s.", run_words(inquiry, unblamed));
    } else if (unblamed) {
        add_unblamed_wakes(inquiry, unblamed);
    }
}
