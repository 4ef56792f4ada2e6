#include "client/events/lingering.h"

#include "protocol/times.h"

#define LINGERING_MS (2 * MINUTE_MS)
#define TELLING_TYPES                                                                              \
    (BIT(EVENT_WAKE) | BIT(EVENT_SLEEP) | BIT(EVENT_ADDED) | BIT(EVENT_REMOVED) |                  \
     BIT(EVENT_POWER) | BIT(EVENT_RESUME) | BIT(EVENT_GAP))

void lingering_note(struct lingering *lingering, const struct event *event)
{
    if (event->type == EVENT_RESUME ||
        (event->type == EVENT_POWER && event->from.power.source != event->to.power.source))
        lingering->counts_from = event->time;
    if (event->type == EVENT_SLEEP)
        array_remove_if(card, lingering->cards, text_equal(card->gpu, event->gpu));
    if (BIT(event->type) & TELLING_TYPES)
        lingering->review_at = 0;
}

/* Without an integrated GPU, a card is expected to be awake. */
static bool is_lingering(const struct gpu_brief *gpu, const struct awake_result *now)
{
    bool has_integrated = false;
    array_each (other, now->gpus)
        has_integrated |= other->kind == KIND_INTEGRATED;
    return has_integrated && now->power_source == SOURCE_BATTERY && kind_is_discrete(gpu->kind) &&
           gpu->state == STATE_AWAKE;
}

void lingering_review(struct lingering *lingering, const struct awake_result *now, int64_t now_ms)
{
    struct lingering old = *lingering;
    *lingering = (struct lingering){.counts_from = old.counts_from, .review_at = INT64_MAX};
    array_each (gpu, now->gpus) {
        if (!is_lingering(gpu, now))
            continue;
        const struct lingering_card *known = array_find(old.cards, gpu, gpu->gpu);
        struct lingering_card *card = array_add(&lingering->arena, &lingering->cards);
        card->gpu = arena_text(&lingering->arena, gpu->gpu);
        card->since = gpu->since ? gpu->since : known ? known->since : now_ms;
        card->was_found = known && known->was_found;

        int64_t from_ms = card->since > old.counts_from ? card->since : old.counts_from;
        int64_t due_ms = from_ms + LINGERING_MS;
        if (!card->was_found && due_ms <= now_ms)
            card->was_found = card->is_overdue = true;
        if (!card->was_found && due_ms < lingering->review_at)
            lingering->review_at = due_ms;
    }
    arena_free(&old.arena);
}
