#include "client/connection/connection.h"

#include "base/buffer.h"
#include "base/files.h"
#include "client/connection/received.h"
#include "client/terminal/output.h"
#include "client/terminal/units.h"
#include "protocol/codec.h"
#include "protocol/limits.h"
#include "protocol/query.h"
#include "protocol/rpc.h"
#include "protocol/times.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PING_AFTER_MS 1000
#define USUAL_QUIET_MS MINUTE_MS /* between events; each ping wakes an idle daemon */
#define ENDLESS_MS INT_MAX       /* 24 days, the longest that poll waits */
#define RETRY_LIMIT 5
#define LINE_LIMIT (256 * MIB)

/* The first use of printf would slow `active` down. */
#define QUOTED(number) #number
#define DIGITS_OF(number) QUOTED(number)

/* Calls never overlap, so an id only has to say which function waits for the reply. */
#define CALL_ID "call"
#define LATER_ID "later"
#define PING_ID "ping"

struct inbox {
    int fd;
    int output_fd; /* waiting ends with OUTPUT_CLOSED once this has no reader; or -1 */
    struct buffer input;
    size_t searched; /* this many bytes of the input have no newline */
};

struct connection {
    struct inbox inbox;
    char *path;
    cJSON *queue; /* messages that arrived during a call, for connection_next */
    int quiet_ms;
    char *refusal;     /* the message for the last REFUSED or OTHER_PROTOCOL */
    reconnector *find; /* NULL unless calls may be made again */
    const void *context;
};

struct connection *connection_create(int fd, const char *path)
{
    struct connection *connection = xcalloc(1, sizeof *connection);
    *connection = (struct connection){.inbox = {.fd = fd, .output_fd = -1},
                                      .path = xstrdup(path),
                                      .queue = cJSON_CreateArray(),
                                      .quiet_ms = USUAL_QUIET_MS};
    return connection;
}

void connection_close(struct connection *connection)
{
    if (!connection)
        return;
    close(connection->inbox.fd);
    free(connection->path);
    free(connection->refusal);
    buffer_free(&connection->inbox.input);
    cJSON_Delete(connection->queue);
    free(connection);
}

void connection_retry_with(struct connection *connection, reconnector *find, const void *context)
{
    connection->find = find;
    connection->context = context;
}

void connection_watch_output(struct connection *connection)
{
    connection->inbox.output_fd = output_pipe();
}

void connection_ping_often(struct connection *connection)
{
    connection->quiet_ms = PATIENCE_MS;
}

void connection_never_ping(struct connection *connection)
{
    connection->quiet_ms = ENDLESS_MS;
}

char *connection_explain(const struct connection *connection, enum outcome outcome)
{
    switch (outcome) {
    case REFUSED:
    case OTHER_PROTOCOL:
        return xstrdup(connection->refusal);
    case DISCONNECTED:
        return xasprintf("the daemon at %s closed the connection", connection->path);
    case NOT_JSON_RPC:
        return xasprintf("the program at %s does not speak JSON-RPC 2.0", connection->path);
    case LINE_TOO_LONG:
        return xasprintf("the program at %s sends a line that is too long", connection->path);
    default:
        return xasprintf(FROZEN_MESSAGE, connection->path);
    }
}

cJSON *params_with(const char *key, bool value)
{
    cJSON *params = cJSON_CreateObject();
    json_set_bool(params, key, value);
    return params;
}

/* A failed write is noticed while waiting for the reply. */
static void send_request(struct connection *connection, const char *id, const char *method,
                         cJSON *params)
{
    cJSON *request = cJSON_CreateObject();
    json_set_string(request, "jsonrpc", "2.0");
    json_set_string(request, "id", id);
    json_set_string(request, "method", method);
    json_set(request, "protocol", cJSON_CreateRaw(DIGITS_OF(PROTOCOL_VERSION)));
    if (params)
        cJSON_AddItemReferenceToObject(request, "params", params);

    char *line = json_print(request);
    size_t length = strlen(line);
    line[length] = '\n';                           /* in place of the NUL */
    void (*usual)(int) = signal(SIGPIPE, SIG_IGN); /* macOS 10 has no MSG_NOSIGNAL */
    file_write_all(connection->inbox.fd, line, length + 1);
    signal(SIGPIPE, usual);
    free(line);
    cJSON_Delete(request);
}

/* FROZEN after `silence_ms`. Reading the clock costs two page faults, so only a deadline does. */
static enum outcome read_more(struct inbox *inbox, int silence_ms, int64_t deadline_ms)
{
    struct pollfd watched[] = {{inbox->fd, POLLIN, 0}, {inbox->output_fd, POLLHUP, 0}};
    int64_t left_ms = deadline_ms == NO_DEADLINE ? INT64_MAX : deadline_ms - steady_clock_ms();
    bool deadline_first = left_ms <= silence_ms;
    int ready = poll(watched, COUNT(watched),
                     deadline_first ? (int)(left_ms < 0 ? 0 : left_ms) : silence_ms);
    if (ready == 0)
        return deadline_first ? TIMED_OUT : FROZEN;
    if (ready < 0)
        return ARRIVED;
    if (watched[1].revents)
        return OUTPUT_CLOSED;

    char chunk[2 * KIB]; /* more would cost every run a page fault */
    ssize_t length = read(inbox->fd, chunk, sizeof chunk);
    if (length <= 0)
        return DISCONNECTED;
    buffer_add(&inbox->input, chunk, (size_t)length);
    return ARRIVED;
}

/* One line. The caller deletes `message`, which is valid only if it ARRIVED. */
static enum outcome inbox_receive(struct inbox *inbox, int silence_ms, int64_t deadline_ms,
                                  cJSON **message)
{
    struct buffer *input = &inbox->input;
    while (input->length == inbox->searched ||
           !memchr(input->data + inbox->searched, '\n', input->length - inbox->searched)) {
        inbox->searched = input->length;
        if (input->length > LINE_LIMIT)
            return LINE_TOO_LONG;
        enum outcome outcome = read_more(inbox, silence_ms, deadline_ms);
        if (outcome != ARRIVED)
            return outcome;
    }
    inbox->searched = 0;

    size_t length;
    const char *line = buffer_take_line(input, &length);
    *message = json_parse(line, length, NULL);
    if (json_is(*message, "jsonrpc", "2.0"))
        return ARRIVED;
    cJSON_Delete(*message);
    return NOT_JSON_RPC;
}

/* A call may take as long as a probe. A busy daemon answers a ping; a frozen one does not. */
static enum outcome receive_or_ping(struct connection *connection, int quiet_ms,
                                    int64_t deadline_ms, cJSON **message)
{
    enum outcome outcome = inbox_receive(&connection->inbox, quiet_ms, deadline_ms, message);
    if (outcome != FROZEN)
        return outcome;
    send_request(connection, PING_ID, "status", NULL);
    return inbox_receive(&connection->inbox, PATIENCE_MS - PING_AFTER_MS, deadline_ms, message);
}

static cJSON *take_member(cJSON *message, const char *key)
{
    cJSON *member = cJSON_DetachItemFromObjectCaseSensitive(message, key);
    cJSON_Delete(message);
    return member ? member : cJSON_CreateNull();
}

static bool is_for_next(const cJSON *message)
{
    return json_get(message, "method") || json_is(message, "id", LATER_ID);
}

/* Done here, so that every command warns of an old State. Each late period gets one warning. */
static void warn_if_late(const cJSON *result)
{
    static int64_t warned_of;
    const cJSON *state = json_get(result, KEY(query_result, state));
    const cJSON *json = json_get(cJSON_IsObject(state) ? state : result, KEY(state, late));
    if (!json)
        return;
    struct arena arena = {0};
    const struct lateness *late = DECODE(&arena, lateness, json);
    if (late->since != warned_of)
        complain("this may be out of date: the daemon has been unable to look since %s: %s",
                 human_local_time(late->since).text, late->reason);
    warned_of = late->since;
    arena_free(&arena);
}

static void set_refusal(struct connection *connection, char *message)
{
    free(connection->refusal);
    connection->refusal = message;
}

static enum outcome take_result(struct connection *connection, cJSON *reply, cJSON **result)
{
    const cJSON *error = json_get(reply, "error");
    if (!error) {
        *result = take_member(reply, "result");
        warn_if_late(*result);
        return ARRIVED;
    }
    const char *message = json_string(error, "message");
    bool is_stuck = json_integer(error, "code", 0) == RPC_TIMED_OUT;
    set_refusal(connection, xasprintf("%s%s", is_stuck ? "" : "the daemon refused: ",
                                      message ? message : "no reason given"));
    cJSON_Delete(reply);
    return REFUSED;
}

/* Every release has `status` and `stop`, by which its daemon is recognised and replaced. */
static enum outcome take_reply(struct connection *connection, const char *method, cJSON *reply,
                               cJSON **result)
{
    int64_t protocol = json_integer(reply, "protocol", 1);
    bool refuses_connection = !json_string(reply, "id");
    if (protocol == PROTOCOL_VERSION || refuses_connection || text_equal(method, "status") ||
        text_equal(method, "stop"))
        return take_result(connection, reply, result);
    set_refusal(connection,
                xasprintf("the daemon at %s is %s than this whichgpu, which cannot talk to it",
                          connection->path, protocol < PROTOCOL_VERSION ? "older" : "newer"));
    cJSON_Delete(reply);
    return OTHER_PROTOCOL;
}

void connection_call_later(struct connection *connection, const char *method, cJSON *params)
{
    connection->find = NULL;
    send_request(connection, LATER_ID, method, params);
    cJSON_Delete(params);
}

static enum outcome call_once(struct connection *connection, const char *method, cJSON *params,
                              int64_t deadline_ms, cJSON **result)
{
    send_request(connection, CALL_ID, method, params);

    cJSON *message;
    enum outcome outcome;
    while ((outcome = receive_or_ping(connection, PING_AFTER_MS, deadline_ms, &message)) ==
           ARRIVED) {
        if (is_for_next(message))
            json_append(connection->queue, message);
        else if (!json_is(message, "id", PING_ID))
            return take_reply(connection, method, message, result);
        else
            cJSON_Delete(message);
    }
    return outcome;
}

static bool reconnect(struct connection *connection, enum outcome why)
{
    reconnector *find = connection->find;
    if (!find)
        return false;
    struct failure failure = {0};
    connection->find = NULL; /* its own calls are for the old daemon alone */
    struct connection *fresh = find(connection, why, connection->context, &failure);
    connection->find = find;
    if (failure.message)
        set_refusal(connection, failure.message);
    if (!fresh)
        return false;
    struct connection old = *connection;
    connection->inbox = (struct inbox){.fd = fresh->inbox.fd, .output_fd = old.inbox.output_fd};
    connection->path = fresh->path;
    connection->queue = fresh->queue;
    *fresh = (struct connection){.inbox = old.inbox, .path = old.path, .queue = old.queue};
    connection_close(fresh);
    return true;
}

enum outcome connection_try_call(struct connection *connection, const char *method, cJSON *params,
                                 int64_t deadline_ms, cJSON **result)
{
    enum outcome outcome = call_once(connection, method, params, deadline_ms, result);
    bool was_replaced = false;
    for (int retries = 0; retries < RETRY_LIMIT; retries++) {
        bool replaces = outcome == OTHER_PROTOCOL && !was_replaced;
        if ((outcome != DISCONNECTED && !replaces) || !reconnect(connection, outcome))
            break;
        was_replaced |= replaces;
        outcome = call_once(connection, method, params, deadline_ms, result);
    }
    if (text_equal(method, "subscribe") || text_equal(method, "record"))
        connection->find = NULL;
    cJSON_Delete(params);
    return outcome;
}

enum outcome connection_next(struct connection *connection, int64_t deadline_ms, cJSON **params)
{
    cJSON *message = cJSON_DetachItemFromArray(connection->queue, 0);
    while (!is_for_next(message)) {
        cJSON_Delete(message);
        message = NULL;
        enum outcome outcome =
            receive_or_ping(connection, connection->quiet_ms, deadline_ms, &message);
        if (outcome != ARRIVED)
            return outcome;
    }
    if (!json_get(message, "method"))
        return take_result(connection, message, params);
    *params = take_member(message, "params");
    return ARRIVED;
}

enum outcome connection_stop_daemon(struct connection *connection, cJSON **status)
{
    enum outcome outcome = connection_try_call(connection, "stop", NULL, NO_DEADLINE, status);
    if (outcome != ARRIVED)
        return outcome;
    int64_t deadline_ms = steady_clock_ms() + PATIENCE_MS;
    for (cJSON *unread; (outcome = connection_next(connection, deadline_ms, &unread)) == ARRIVED;)
        cJSON_Delete(unread);
    return outcome == DISCONNECTED ? ARRIVED : FROZEN;
}
