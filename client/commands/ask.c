#include "client/commands/ask.h"

#include "client/connection/locate.h"
#include "protocol/selector.h"

static struct connection *connect_again(struct connection *old, enum outcome why,
                                        const void *arguments, struct failure *failure)
{
    const char *socket = flag_text(arguments, "--socket");
    bool may_start = !flag_given(arguments, "--no-start");
    if (why == OTHER_PROTOCOL)
        return locate_replacement(old, socket, may_start, failure);
    return may_start ? locate_or_start(socket, failure) : locate_running(socket, failure);
}

struct connection *daemon_connect(const struct arguments *arguments)
{
    struct failure failure = {0};
    struct connection *connection =
        flag_given(arguments, "--no-start")
            ? daemon_connect_running(arguments)
            : locate_or_start(flag_text(arguments, "--socket"), &failure);
    fail_if_set(failure);
    connection_retry_with(connection, connect_again, arguments);
    return connection;
}

struct connection *daemon_connect_running(const struct arguments *arguments)
{
    struct connection *connection = daemon_find(arguments);
    if (!connection)
        fail(EXIT_DAEMON, "no daemon is running at %s",
             locate_own_socket(flag_text(arguments, "--socket")));
    return connection;
}

struct connection *daemon_find(const struct arguments *arguments)
{
    struct failure failure = {0};
    struct connection *connection = locate_running(flag_text(arguments, "--socket"), &failure);
    fail_if_set(failure);
    return connection;
}

cJSON *ask_json(struct connection *connection, const char *method, cJSON *params)
{
    cJSON *result = NULL;
    enum outcome outcome = connection_try_call(connection, method, params, NO_DEADLINE, &result);
    if (outcome != ARRIVED)
        connection_fail(connection, outcome);
    return result;
}

void *ask(struct arena *arena, struct connection *connection, const struct schema *schema,
          const char *method, cJSON *params, bool required)
{
    cJSON *result = NULL;
    enum outcome outcome = connection_try_call(connection, method, params, NO_DEADLINE, &result);
    if (outcome != ARRIVED && (required || outcome == OTHER_PROTOCOL))
        connection_fail(connection, outcome);
    void *value = result ? codec_decode(arena, schema, result) : NULL;
    cJSON_Delete(result);
    return value;
}

struct query_result ask_partly(struct arena *arena, struct connection *connection,
                               struct query query)
{
    struct query_result result;
    enum outcome outcome = query_try(arena, connection, query, NO_DEADLINE, &result);
    if (outcome != ARRIVED)
        connection_fail(connection, outcome);
    return result;
}

struct query_result ask_query(struct arena *arena, struct connection *connection,
                              struct query query)
{
    struct query_result result = ask_partly(arena, connection, query);
    if (query.parts)
        fail_if_stuck(result.stuck);
    return result;
}

cJSON *ask_query_json(struct connection *connection, struct query query)
{
    cJSON *result = ask_json(connection, "query", query_params(query));
    fail_if_stuck(json_string(result, KEY(query_result, stuck)));
    return result;
}

const char *ask_card_of_partition(struct arena *arena, struct connection *connection,
                                  const char *selector)
{
    if (!selector || !text_contains(selector, "MIG-"))
        return selector;
    const struct state *state = TRY_ASK(arena, connection, state, "live", NULL);
    struct gpus cards = state ? selector_match(arena, state->gpus, selector) : (struct gpus){0};
    return cards.count == 1 ? cards.items->id : selector;
}

void connection_fail(const struct connection *connection, enum outcome outcome)
{
    if (outcome == OUTPUT_CLOSED)
        quit(EXIT_YES);
    fail(EXIT_DAEMON, "%s", connection_explain(connection, outcome));
}

void fail_if_stuck(const char *stuck)
{
    if (stuck)
        fail(EXIT_DAEMON, STUCK_MESSAGE, stuck);
}

void warn_if_replay(bool replay)
{
    if (replay)
        complain("this is a replay of a recording, not this machine");
}
