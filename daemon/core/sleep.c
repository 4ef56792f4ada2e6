#include "base/text.h"
#include "daemon/core/internal.h"

#include "reasons/reasons.h"

#define SHORTEST_CYCLE_MS (5 * SECOND_MS) /* most drivers wait this long before each sleep */

/* The kernel's total of the time in the other state; NAN if it keeps none. */
static double other_state_ms(const struct scanned_gpu *gpu)
{
    return number_or(gpu->state == STATE_AWAKE ? gpu->asleep_ms : gpu->awake_ms, NAN);
}

static bool kept_state_over_restart(const struct core *core, const struct scan *old_scan,
                                    const char *id)
{
    const struct scanned_gpu *before = scan_gpu(old_scan, id);
    const struct scanned_gpu *after = scan_gpu(core->cache.scan, id);
    if (!core->restored || !before || !after || before->state != after->state)
        return false;
    /* A total of 0 proves nothing, since it is the same after a reboot. */
    if (other_state_ms(after) > 0)
        return other_state_ms(after) == other_state_ms(before);
    return core->resumed && core->unobserved_ms < SHORTEST_CYCLE_MS;
}

/* What was read of a GPU's other functions is true only of the state that it was read in. */
static void forget_siblings(struct core *core, const char *id)
{
    const struct sleep_facts *facts = core->account.sleep_facts;
    struct gpu_sleep_facts *own = facts ? array_find(facts->gpus, gpu, id) : NULL;
    if (own)
        own->siblings = (struct pci_powers){0};
}

/* What happened while the machine was not watched has no known time. */
void sleep_note_changes(struct core *core, struct events events, const struct scan *old_scan)
{
    bool watched = !core->restored && !core->resumed;
    array_each (cached, core->cache.gpus) {
        if (!watched && !kept_state_over_restart(core, old_scan, cached->id))
            cached->state_since = 0;
        array_each (event, events) {
            if (!text_equal(event->gpu, cached->id) ||
                !(BIT(event->type) & (BIT(EVENT_WAKE) | BIT(EVENT_SLEEP) | BIT(EVENT_ADDED))))
                continue;
            cached->state_since = watched ? core->now_ms : cached->state_since;
            account_of(core, cached->id)->quiet_since = core->now_ms;
            account_of(core, cached->id)->stale = true;
            forget_siblings(core, cached->id);
        }
    }
}

/* No holders are passed, because one that keeps a GPU awake need not be the one that woke it. */
void sleep_explain_wakes(struct core *core, struct events events, const struct suspects *suspects)
{
    array_each (event, events) {
        const struct gpu *gpu = state_gpu(core->state, event->gpu);
        if (event->type != EVENT_WAKE || event->cause || !gpu || gpu->state != STATE_AWAKE)
            continue;
        struct sleep_evidence evidence = {*core->state,
                                          .facts = *core_sleep_facts(core, &core->arena)};
        const struct reason *first = explain_gpu(&core->arena, &evidence, gpu).reasons.items;
        const struct action *closer = suspects_closer(suspects, gpu->id);
        if (first->certain && first->code < REASON_UNSUPPORTED && first->code != REASON_SIBLING) {
            event->cause = first->summary;
            event->certain = YES;
        } else if (closer) {
            event->cause = blame(&core->arena, event, closer);
        }
    }
}

static const struct gpu_sleep_facts *facts_of(const struct core *core, const char *id)
{
    static const struct gpu_sleep_facts none;
    const struct sleep_facts *facts = core->account.sleep_facts;
    const struct gpu_sleep_facts *own = facts ? array_find(facts->gpus, gpu, id) : NULL;
    return own ? own : &none;
}

/* NVIDIA's driver is not asked about a GPU that sleeps. */
void sleep_take_facts(struct core *core, const struct sleep_facts *facts)
{
    struct sleep_facts *new = COPY(&core->arena, sleep_facts, facts);
    array_each (own, new->gpus) {
        const struct gpu *gpu = state_gpu(core->state, own->gpu);
        const struct gpu_sleep_facts *old = facts_of(core, own->gpu);
        if (gpu && gpu->state == STATE_ASLEEP && old->nvidia_sleep && !own->nvidia_sleep) {
            own->nvidia_sleep = old->nvidia_sleep;
            own->held_awake_when_open = old->held_awake_when_open;
        }
    }
    core->account.sleep_facts = new;
}

/* What a scan tells is newer than the rest. */
struct sleep_facts *core_sleep_facts(const struct core *core, struct arena *arena)
{
    struct sleep_facts facts =
        core->account.sleep_facts ? *core->account.sleep_facts : (struct sleep_facts){0};
    facts.gpus = (struct gpu_sleep_facts_list){0};
    array_each (gpu, core->cache.scan->gpus) {
        const struct cached_gpu *cached = array_find(core->cache.gpus, id, gpu->id);
        struct gpu_sleep_facts *own = array_add(arena, &facts.gpus);
        *own = *facts_of(core, gpu->id);
        own->since = cached ? cached->state_since : 0;
        const struct live *figures = core_figures(core, gpu->id);
        own->memory_used_bytes = figures ? figures->memory_used_bytes : (struct number){0};
        sleep_facts_take_scan(arena, own, gpu);
    }
    return COPY(arena, sleep_facts, &facts);
}

bool sleep_is_possible(const struct core *core, const struct gpu *gpu)
{
    const struct scanned_gpu *scanned = scan_gpu(core->cache.scan, gpu->id);
    if (gpu->state == STATE_ASLEEP)
        return true;
    if (!scanned || gpu->sleep_allowed == UNKNOWN)
        return gpu->can_sleep;
    if (gpu->sleep_allowed == NO || scanned->sleep_unsupported)
        return false;
    if (!gpu_has_nvml(gpu))
        return !driver_lacks_sleep_mode(gpu, facts_of(core, gpu->id));

    /* Distributions allow it for every NVIDIA card, but by default only a laptop's driver agrees.
     */
    enum tristate enabled = nvidia_sleep_is_enabled(gpu, facts_of(core, gpu->id));
    return enabled ? enabled == YES : gpu->can_sleep || core->state->machine == MACHINE_LAPTOP;
}
