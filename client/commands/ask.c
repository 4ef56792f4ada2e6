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

cJSON *ask_once(const struct arguments *arguments, const char *method, cJSON *params)
{
    struct connection *connection = daemon_connect(arguments);
    cJSON *result = ask_json(connection, method, params);
    connection_close(connection);
    return result;
}

struct sleep_evidence ask_sleep_evidence(struct arena *arena, struct connection *connection)
{
    struct sleep_evidence evidence;
    enum outcome outcome = sleep_evidence_gather(arena, connection, false, &evidence);
    if (outcome != ARRIVED)
        connection_fail(connection, outcome);
    return evidence;
}

const struct state *ask_jobs(struct arena *arena, struct connection *connection,
                             const struct state *state)
{
    const struct state *sampled = TRY_ASK(arena, connection, state, "jobs", NULL);
    return sampled ? sampled : state;
}

cJSON *try_ask_live(struct connection *connection, bool wake)
{
    cJSON *params = params_with("wake", wake);
    cJSON *result = NULL;
    json_set_bool(params, "wait", true);
    enum outcome outcome = connection_try_call(connection, "live", params, NO_DEADLINE, &result);
    if (outcome != ARRIVED && outcome != REFUSED)
        connection_fail(connection, outcome);
    return result;
}

cJSON *ask_live(struct connection *connection, bool wake)
{
    cJSON *result = try_ask_live(connection, wake);
    if (!result)
        connection_fail(connection, REFUSED);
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

struct holder_list ask_jobs_processes(struct arena *arena, struct connection *connection,
                                      const struct state *state)
{
    bool any_job = false;
    bool is_apple = false; /* where processes that are no jobs have GPU time too */
    array_each (gpu, state->gpus) {
        any_job |= gpu->busy == YES;
        is_apple |= gpu->cores.known;
    }
    const struct holders *who = any_job || is_apple ? TRY_ASK(arena, connection, holders, "who",
                                                              params_with("brief", !is_apple))
                                                    : NULL;
    return who ? who->processes : (struct holder_list){0};
}

void connection_fail(const struct connection *connection, enum outcome outcome)
{
    if (outcome == OUTPUT_CLOSED)
        quit(EXIT_YES);
    fail(EXIT_DAEMON, "%s", connection_explain(connection, outcome));
}

void warn_if_replay(bool replay)
{
    if (replay)
        complain("this is a replay of a recording, not this machine");
}
