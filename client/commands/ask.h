/* How commands talk to the daemon. These turn errors from client/connection into exits. */
#pragma once

#include "client/arguments/arguments.h"
#include "client/connection/connection.h"
#include "client/connection/query.h"
#include "client/connection/received.h"

/* Starts the daemon if none answers, unless --no-start. */
struct connection *daemon_connect(const struct arguments *arguments);

/* These never start the daemon. If none is running, the first fails and the second gives NULL. */
struct connection *daemon_connect_running(const struct arguments *arguments);
struct connection *daemon_find(const struct arguments *arguments);

/* The result of a call as a `struct name`. Owns `params`, which may be NULL. */
#define ASK(arena, connection, name, method, params)                                               \
    ((struct name *)ask(arena, connection, &name##_schema, method, params, true))

/* The same, but a call that fails or is refused gives NULL. */
#define TRY_ASK(arena, connection, name, method, params)                                           \
    ((struct name *)ask(arena, connection, &name##_schema, method, params, false))
void *ask(struct arena *arena, struct connection *connection, const struct schema *schema,
          const char *method, cJSON *params, bool required);

/* The result as the daemon sent it, for passing on. The caller deletes it. */
cJSON *ask_json(struct connection *connection, const char *method, cJSON *params);

/* These fail if the daemon is too stuck to give every part that was asked for. */
struct query_result ask_query(struct arena *arena, struct connection *connection,
                              struct query query);
cJSON *ask_query_json(struct connection *connection, struct query query);

/* This one gives what the daemon has, and leaves `stuck` to the caller. */
struct query_result ask_partly(struct arena *arena, struct connection *connection,
                               struct query query);
void fail_if_stuck(const char *stuck);

/*
 * CUDA lists only some MIG partitions, and State has no others. So this gives the id of the card on
 * which NVML lists the partition that `selector` names; or else `selector`, which may be NULL.
 */
const char *ask_card_of_partition(struct arena *arena, struct connection *connection,
                                  const char *selector);

/* Ends the command with the message for an outcome. */
_Noreturn void connection_fail(const struct connection *connection, enum outcome outcome);

/* On standard error, so that an answer is not taken for one about this machine. */
void warn_if_replay(bool replay);
