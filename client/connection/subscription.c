#include "client/connection/subscription.h"

#include "client/connection/locate.h"
#include "client/terminal/output.h"
#include "protocol/times.h"

#include <poll.h>
#include <stdlib.h>

#define FIRST_RETRY_MS 10
#define LONGEST_RETRY_MS 1000

static enum news end(struct subscription *subscription, enum outcome outcome)
{
    if (outcome != OUTPUT_CLOSED)
        subscription->failure =
            (struct failure){EXIT_DAEMON, connection_explain(subscription->connection, outcome)};
    return NEWS_ENDED;
}

static enum outcome subscribe(struct subscription *subscription)
{
    cJSON *params = params_since(subscription->seq);
    if (subscription->stream)
        json_set_string(params, "stream", subscription->stream);
    if (subscription->ends_with_output)
        connection_watch_output(subscription->connection);
    if (subscription->detects_freeze)
        connection_ping_often(subscription->connection);
    if (subscription->never_pings)
        connection_never_ping(subscription->connection);

    cJSON *state = NULL;
    enum outcome outcome =
        connection_try_call(subscription->connection, "subscribe", params, NO_DEADLINE, &state);
    received_state(&subscription->state, state);
    return outcome;
}

enum news subscription_open(struct subscription *subscription)
{
    enum outcome outcome = subscribe(subscription);
    subscription->stream = xstrdup(subscription->state.state->stream);
    if (subscription->seq == FROM_THE_START)
        subscription->seq = subscription->state.state->seq;
    return outcome == ARRIVED ? NEWS_STATE : end(subscription, outcome);
}

static void disconnect(struct subscription *subscription)
{
    connection_close(subscription->connection);
    subscription->connection = NULL;
    subscription->state_asked = false;
    received_free(&subscription->state);
}

/* Tries once, after a pause that grows with each try. */
static enum news reconnect(struct subscription *subscription, int64_t longest_pause_ms)
{
    struct pollfd output = {subscription->ends_with_output ? output_pipe() : -1, POLLHUP, 0};
    int pause_ms = subscription->retry_ms;
    if (poll(&output, 1, longest_pause_ms < pause_ms ? (int)longest_pause_ms : pause_ms) > 0)
        return NEWS_ENDED;
    pause_ms += pause_ms / 2 + 1;
    subscription->retry_ms = pause_ms < LONGEST_RETRY_MS ? pause_ms : LONGEST_RETRY_MS;

    subscription->connection = locate_running(subscription->socket, &subscription->failure);
    enum outcome outcome = subscription->connection ? subscribe(subscription) : DISCONNECTED;
    if (outcome != DISCONNECTED)
        return outcome == ARRIVED ? NEWS_STATE : end(subscription, outcome);
    disconnect(subscription);
    return subscription->failure.message ? NEWS_ENDED : NEWS_LOST;
}

/* A reply that waited in the queue can be older than the State of a later call. */
static void keep_newer_state(struct received *held, cJSON *json)
{
    struct received reply = {0};
    received_state(&reply, json);
    bool is_older =
        text_equal(reply.state->stream, held->state->stream) && reply.state->seq < held->state->seq;
    received_free(is_older ? &reply : held);
    if (!is_older)
        *held = reply;
}

static enum news take_queried_state(struct subscription *subscription, cJSON *result)
{
    const char *stuck = json_string(result, KEY(query_result, stuck));
    if (stuck && subscription->asked_parts)
        failure_set(&subscription->failure, EXIT_DAEMON, STUCK_MESSAGE, stuck);
    else
        keep_newer_state(&subscription->state,
                         cJSON_DetachItemFromObjectCaseSensitive(result, KEY(query_result, state)));
    cJSON_Delete(result);
    return subscription->failure.message ? NEWS_ENDED : NEWS_STATE;
}

enum news subscription_next(struct subscription *subscription, int64_t deadline_ms)
{
    while (!subscription->connection) {
        int64_t left_ms = deadline_ms - steady_clock_ms();
        enum news news = left_ms > 0 ? reconnect(subscription, left_ms) : NEWS_TIMED_OUT;
        if (news != NEWS_LOST)
            return news;
    }

    cJSON *json;
    enum outcome outcome = connection_next(subscription->connection, deadline_ms, &json);
    if (outcome == DISCONNECTED) {
        disconnect(subscription);
        subscription->retry_ms = FIRST_RETRY_MS;
        return reconnect(subscription, FIRST_RETRY_MS);
    }
    if (outcome != ARRIVED)
        return outcome == TIMED_OUT ? NEWS_TIMED_OUT : end(subscription, outcome);

    if (!json_is_event(json)) {
        subscription->state_asked = false;
        return take_queried_state(subscription, json);
    }
    received_event(&subscription->event, json);
    free(subscription->stream);
    subscription->stream = xstrdup(subscription->event.event->stream);
    subscription->seq = subscription->event.event->seq;
    return NEWS_EVENT;
}

void subscription_query(struct subscription *subscription, struct query query)
{
    if (subscription->state_asked || !subscription->connection)
        return;
    connection_call_later(subscription->connection, "query", query_params(query));
    subscription->state_asked = true;
    subscription->asked_parts = query.parts;
}

void subscription_close(struct subscription *subscription)
{
    disconnect(subscription);
    received_free(&subscription->event);
    free(subscription->stream);
}
