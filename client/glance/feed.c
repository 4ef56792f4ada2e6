#include "client/glance/feed.h"

#include "client/render/event.h"
#include "protocol/times.h"

#include <stdlib.h>

#define QUERY_TIMEOUT_MS (2 * SECOND_MS) /* a driver that hangs must not hold the icon up */
#define FIRST_REASONS_MS SECOND_MS       /* after a wake, by when its program has begun to work */
#define FIRST_TRY_MS 100
#define TROUBLE_PAUSE_MS 5000

static enum outcome ask(struct arena *arena, struct connection *connection, unsigned parts,
                        struct query_result *result)
{
    struct query query = {parts, .timeout_ms = QUERY_TIMEOUT_MS};
    return query_try(arena, connection, query, NO_DEADLINE, result);
}

/* Holders are asked for only if they will be shown. */
static unsigned parts_for(const struct state *state)
{
    unsigned parts = 0;
    array_each (gpu, state->gpus)
        if (kind_is_discrete(gpu->kind) && !state->late)
            parts |= gpu->state == STATE_AWAKE ? SLEEP_PARTS : BIT(PART_SLEEP_FACTS);
    return parts;
}

/* Begins again after a pause, with the events from then on. */
static struct glance *give_up(struct feed *feed, char *problem)
{
    struct subscription *old = &feed->subscription;
    subscription_close(old);
    *old =
        (struct subscription){old->socket, old->ends_with_output, .never_pings = old->never_pings,
                              .seq = FROM_THE_START, .retry_ms = TROUBLE_PAUSE_MS};
    feed->due_ms = steady_clock_ms() + TROUBLE_PAUSE_MS + SECOND_MS;
    struct glance *glance = glance_offline(problem);
    free(problem);
    return glance;
}

/* NULL if the subscription has news that comes first: the daemon or the reader has gone. */
static struct glance *look(struct feed *feed)
{
    struct connection *connection = feed->subscription.connection;
    if (!connection)
        return glance_offline(NULL);
    struct arena arena = {0};
    struct query_result result;
    enum outcome outcome = ask(&arena, connection, 0, &result);
    unsigned parts = parts_for(&result.state);
    if (parts == BIT(PART_SLEEP_FACTS))
        feed->reasons_from_ms = NO_DEADLINE;
    else if (feed->reasons_from_ms == NO_DEADLINE)
        feed->reasons_from_ms = steady_clock_ms() + FIRST_REASONS_MS;
    /* The reasons take time to measure, so a wake is shown before them. */
    bool has_woken = parts == SLEEP_PARTS && steady_clock_ms() < feed->reasons_from_ms;
    if (parts)
        outcome = ask(&arena, connection, has_woken ? BIT(PART_SLEEP_FACTS) : parts, &result);

    struct glance *glance = NULL;
    if (outcome == ARRIVED)
        glance = glance_of(&result);
    else if (outcome != DISCONNECTED && outcome != OUTPUT_CLOSED)
        glance = give_up(feed, connection_explain(connection, outcome));
    arena_free(&arena);
    if (glance && glance->renewal_ms)
        feed->due_ms = has_woken ? feed->reasons_from_ms : steady_clock_ms() + glance->renewal_ms;
    return glance;
}

static void take_event(struct feed *feed)
{
    struct subscription *subscription = &feed->subscription;
    struct received *received = &subscription->event;
    if (feed->notifier)
        notifier_add(feed->notifier, received->event, false,
                     event_describe(received, subscription->state.state->gpus));
    /* Jobs are not shown, and a card that has one is being renewed anyway. */
    if (received->event->type == EVENT_BUSY || received->event->type == EVENT_IDLE)
        return;
    feed->due_ms = steady_clock_ms();
    subscription_query(subscription, (struct query){.wait = true}); /* a probe may improve a name */
}

/* Events that have arrived are all taken before a deadline that has passed. */
static enum news await_news(struct feed *feed)
{
    struct subscription *subscription = &feed->subscription;
    int64_t notify_ms = feed->notifier ? notifier_deadline(feed->notifier) : NO_DEADLINE;
    enum news news =
        subscription_next(subscription, notify_ms < feed->due_ms ? notify_ms : feed->due_ms);
    if (feed->notifier)
        notifier_note(feed->notifier, news, subscription->event.event);
    if (news == NEWS_EVENT)
        take_event(feed);
    else if (news == NEWS_STATE || news == NEWS_LOST)
        feed->due_ms = steady_clock_ms();
    else if (news == NEWS_TIMED_OUT && feed->notifier)
        notifier_show_due(feed->notifier, subscription->connection);
    return news;
}

/* The first try is made at once. If it fails, the first glance says that there is no daemon. */
void feed_connect(struct feed *feed)
{
    feed->due_ms = steady_clock_ms() + FIRST_TRY_MS;
}

struct glance *feed_next(struct feed *feed)
{
    for (struct glance *glance;;) {
        enum news news = await_news(feed);
        char *problem = feed->subscription.failure.message;
        if (news == NEWS_ENDED)
            return problem ? give_up(feed, problem) : NULL;
        if (news != NEWS_TIMED_OUT || steady_clock_ms() < feed->due_ms)
            continue;
        feed->due_ms = NO_DEADLINE;
        if ((glance = look(feed)))
            return glance;
    }
}
