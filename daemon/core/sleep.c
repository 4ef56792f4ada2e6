/* The core's part in saying why a GPU is awake: since when, and the reasons that a scan shows. */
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

/* What happened while the machine was not watched has no known time. */
void core_note_state_times(struct core *core, struct events events, const struct scan *old_scan,
                           int64_t now_ms)
{
    bool watched = !core->restored && !core->resumed;
    array_each (cached, core->cache.gpus) {
        if (!watched && !kept_state_over_restart(core, old_scan, cached->id))
            cached->state_since = 0;
        array_each (event, events)
            if (watched && text_equal(event->gpu, cached->id) &&
                BIT(event->type) & (BIT(EVENT_WAKE) | BIT(EVENT_SLEEP) | BIT(EVENT_ADDED)))
                cached->state_since = now_ms;
    }
}

/* No holders are passed, because one that keeps a GPU awake need not be the one that woke it. */
void core_explain_wakes(struct core *core, struct events events)
{
    array_each (event, events) {
        const struct gpu *gpu = state_gpu(core->state, event->gpu);
        if (event->type != EVENT_WAKE || event->cause || !gpu || gpu->state != STATE_AWAKE)
            continue;
        struct sleep_evidence evidence = {*core->state,
                                          .facts = *core_sleep_facts(core, &core->arena)};
        const struct reason *first = explain_gpu(&core->arena, &evidence, gpu).reasons.items;
        if (first->code < REASON_UNSUPPORTED)
            event->cause = first->summary;
    }
}

struct sleep_facts *core_sleep_facts(const struct core *core, struct arena *arena)
{
    struct sleep_facts *facts = sleep_facts_of_scan(arena, COPY(arena, scan, core->cache.scan));
    array_each (own, facts->gpus) {
        const struct cached_gpu *cached = array_find(core->cache.gpus, id, own->gpu);
        own->since = cached ? cached->state_since : 0;
    }
    return facts;
}
