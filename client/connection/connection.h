/* JSON-RPC on a connected socket: calls, notifications, and giving up on a frozen daemon. */
#pragma once

#include "base/json.h"
#include "client/terminal/fail.h"

#define NO_DEADLINE INT64_MAX

/* A daemon that sends nothing for this long after a request counts as frozen. */
#define PATIENCE_MS 5000

#define FROZEN_MESSAGE "the daemon at %s does not answer; is it stopped or stuck?"

enum outcome {
    ARRIVED,
    REFUSED, /* the reply was an error */
    TIMED_OUT,
    DISCONNECTED,
    FROZEN,
    OTHER_PROTOCOL, /* the daemon is of another release */
    NOT_JSON_RPC,
    LINE_TOO_LONG,
    OUTPUT_CLOSED,
};

/* Owns `fd`. */
struct connection *connection_create(int fd, const char *path);
void connection_close(struct connection *connection);

/*
 * Waits for as long as the daemon shows that it is alive. Owns `params`, which may be NULL.
 * `result` is set only if it ARRIVED, and the caller deletes it; a null result is a JSON null.
 * After TIMED_OUT, make no more calls. Deadlines are on steady_clock_ms.
 */
enum outcome connection_try_call(struct connection *connection, const char *method, cJSON *params,
                                 int64_t deadline_ms, cJSON **result);

/* Calls without waiting: the result comes from connection_next, in order. Owns `params`. */
void connection_call_later(struct connection *connection, const char *method, cJSON *params);

/* The next notification's params or later result, which the caller deletes. */
enum outcome connection_next(struct connection *connection, int64_t deadline_ms, cJSON **params);

/*
 * From now on, a call that is DISCONNECTED, as at a stop, or meets an OTHER_PROTOCOL is made again
 * on the connection that `find` gives, if any. That ends once there are notifications to lose.
 */
typedef struct connection *reconnector(struct connection *old, enum outcome why,
                                       const void *context, struct failure *failure);
void connection_retry_with(struct connection *connection, reconnector *find, const void *context);

/* Stops the daemon, and waits until it has gone. `status` is set as by connection_try_call. */
enum outcome connection_stop_daemon(struct connection *connection, cJSON **status);

/* From now on, waiting ends with OUTPUT_CLOSED once nobody reads standard output. */
void connection_watch_output(struct connection *connection);

/* From now on, a daemon that freezes between events is noticed in seconds, not in a minute. */
void connection_ping_often(struct connection *connection);

/* From now on, it sleeps between events, and does not notice a daemon that freezes meanwhile. */
void connection_never_ping(struct connection *connection);

/* The message for an outcome. The caller frees it. */
char *connection_explain(const struct connection *connection, enum outcome outcome);

/* Params with one true or false member. */
cJSON *params_with(const char *key, bool value);
