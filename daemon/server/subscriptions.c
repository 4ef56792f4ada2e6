#include "daemon/server/subscriptions.h"

#include "daemon/server/history.h"
#include "daemon/server/privacy.h"

#include <stdlib.h>

struct subscription {
    struct hold hold;
    struct list link;
    struct subscriptions *all;
    struct peer *peer;
    unsigned types;

    /* Until it has caught up, its events come from the history, a page whenever it has read one. */
    bool catching_up;
    struct archive_request page; /* its `since` is the last seq that it is done with */
    int64_t asked_since;
    const char *gap_cause; /* why a `gap` must be sent */
};

void subscriptions_init(struct subscriptions *all, const struct pipeline *pipeline)
{
    *all = (struct subscriptions){.pipeline = pipeline};
    archive_init(&all->archive, &pipeline->store, page_reader);
    list_init(&all->list);
}

/* The backlog */

static void add_gap(struct buffer *lines, struct subscription *subscription, int64_t to)
{
    const struct pipeline *pipeline = subscription->all->pipeline;
    const char *cause = subscription->gap_cause;
    struct event gap = {.stream = pipeline->store.stream,
                        .seq = to,
                        .time = wall_clock_ms(),
                        .type = EVENT_GAP,
                        .from.seq =
                            cause ? subscription->asked_since : subscription->page.query.since,
                        .to.seq = to,
                        .cause = cause ? cause : "those events are no longer kept",
                        .certain = YES,
                        .active = pipeline->state->active,
                        .mode = pipeline->state->mode};
    rpc_notification(lines, "event", ENCODE(event, &gap));
    subscription->gap_cause = NULL;
}

/* Moves on to just after `seq`, and sends a gap for whatever that skips. */
static void skip_to(struct buffer *lines, struct subscription *subscription, int64_t seq)
{
    if (subscription->gap_cause || seq != subscription->page.query.since)
        add_gap(lines, subscription, seq);
    subscription->page.query.since = seq;
}

static void catch_up(struct hold *hold)
{
    struct subscription *subscription = CONTAINER(hold, struct subscription, hold);
    struct subscriptions *all = subscription->all;
    if (!subscription->gap_cause && subscription->page.query.since == all->pipeline->store.seq)
        subscription->catching_up = false;
    if (subscription->catching_up && list_is_empty(&subscription->page.link))
        archive_request(&all->archive, &subscription->page);
}

static void send_page(struct archive_request *request, const void *result)
{
    struct subscription *subscription = CONTAINER(request, struct subscription, page);
    const struct page *page = result;
    struct buffer lines = {0};
    if (!page->items.count)
        skip_to(&lines, subscription, page->until);
    array_each (item, page->items) {
        skip_to(&lines, subscription, item->seq - 1);
        request->query.since++;
        if (item->line)
            rpc_notification(&lines, "event", cJSON_CreateRaw(item->line));
    }
    if (lines.length)
        peer_reply(subscription->peer, lines.data, lines.length);
    buffer_free(&lines);
    if (!subscription->peer->out.length)
        catch_up(&subscription->hold);
}

static void start_backlog(struct subscription *subscription, const struct params *params)
{
    const struct store *store = &subscription->all->pipeline->store;
    int64_t since = (int64_t)params->since.value;
    subscription->asked_since = since;
    if (params->stream && !text_equal(params->stream, store->stream)) {
        subscription->gap_cause = "the stream has started again";
        since = since < store->stream_start ? since : store->stream_start;
    } else if (since > store->seq) {
        subscription->gap_cause = "there has been no event with that seq";
        since = store->seq;
    }
    subscription->page = (struct archive_request){.query = {.uid = subscription->peer->uid,
                                                            .since = since,
                                                            .types = subscription->types,
                                                            .restreams = true},
                                                  .deliver = send_page};
    subscription->catching_up = true;
    catch_up(&subscription->hold);
}

/* Subscriptions */

static void end_subscription(struct hold *hold)
{
    struct subscription *subscription = CONTAINER(hold, struct subscription, hold);
    subscription->all->count--;
    list_remove(&subscription->link);
    list_remove(&subscription->page.link);
    free(subscription);
}

void subscriptions_add(struct subscriptions *all, struct call *call)
{
    struct subscription *subscription = xcalloc(1, sizeof *subscription);
    *subscription = (struct subscription){.hold = {.cancel = end_subscription, .drained = catch_up},
                                          .all = all,
                                          .peer = call->peer,
                                          .types = history_wanted_types(call->params)};
    all->count++;
    list_append(&all->list, &subscription->link);
    peer_hold_lasting(call->peer, &subscription->hold);
    if (call->params->since.known)
        start_backlog(subscription, call->params);
    call_answer_text(call, all->pipeline->state_text);
}

/* `shared` has each event's line, serialised once for all who may see it whole. */
static void send_events(const struct subscription *subscription, struct events events,
                        const struct buffer *shared)
{
    struct arena arena = {0};
    struct buffer lines = {0};
    for (size_t i = 0; i < events.count; i++) {
        struct event event = events.items[i];
        if (!(subscription->types & BIT(event.type)))
            continue;
        if (privacy_redact_event(&arena, &event, subscription->peer->uid))
            rpc_notification(&lines, "event", ENCODE(event, &event));
        else
            buffer_add(&lines, shared[i].data, shared[i].length);
    }
    if (lines.length)
        peer_push(subscription->peer, lines.data, lines.length);
    buffer_free(&lines);
    arena_free(&arena);
}

void subscriptions_publish(struct subscriptions *all, struct events events)
{
    if (!events.count)
        return;
    struct buffer *shared = xcalloc(events.count, sizeof *shared);
    for (size_t i = 0; i < events.count; i++)
        rpc_notification(&shared[i], "event", ENCODE(event, &events.items[i]));

    list_each (link, &all->list) {
        const struct subscription *subscription = CONTAINER(link, struct subscription, link);
        if (!subscription->catching_up)
            send_events(subscription, events, shared);
    }
    for (size_t i = 0; i < events.count; i++)
        buffer_free(&shared[i]);
    free(shared);
}
