#include "daemon/server/rpc.h"

#include "daemon/server/server.h"
#include "protocol/limits.h"

#include <stdlib.h>
#include <string.h>

#define QUOTED(number) #number
#define PROTOCOL_MEMBER(number) ",\"protocol\":" QUOTED(number)

/* The replies to a batch go out together, once the last is in. */
struct batch {
    struct buffer replies;
    size_t unanswered;
};

static void leave_batch(struct peer *peer, struct batch *batch)
{
    if (--batch->unanswered > 0)
        return;
    peer->withheld -= batch->replies.length;
    if (batch->replies.length) {
        buffer_add_text(&batch->replies, "]\n");
        peer_reply(peer, batch->replies.data, batch->replies.length);
    }
    buffer_free(&batch->replies);
    free(batch);
}

static size_t call_size(const struct call *call)
{
    return sizeof *call + (call->id ? strlen(call->id) : 0);
}

static void end_call(struct call *call)
{
    list_remove(&call->wait.link);
    list_remove(&call->reading.link);
    if (call->batch)
        leave_batch(call->peer, call->batch);
    call->peer->waiting_calls--;
    call->peer->user->waiting_calls--;
    call->peer->withheld -= call_size(call);
    peer_let_go(call->peer, &call->hold);
    free(call->id);
    free(call);
}

static void cancel_call(struct hold *hold)
{
    end_call(CONTAINER(hold, struct call, hold));
}

/* Takes `id`, which is NULL for a notification. */
static struct call *begin_call(struct peer *peer, struct batch *batch, char *id)
{
    struct call *call = xcalloc(1, sizeof *call);
    *call = (struct call){.peer = peer, .batch = batch, .hold.cancel = cancel_call};
    call->id = id;
    if (batch)
        batch->unanswered++;
    peer->waiting_calls++;
    peer->user->waiting_calls++;
    peer->withheld += call_size(call);
    peer_hold(peer, &call->hold);
    return call;
}

static void respond(struct call *call, const char *key, const char *value)
{
    struct buffer alone = {0};
    struct buffer *reply = call->batch ? &call->batch->replies : &alone;
    const char *opening = !call->batch ? "" : reply->length ? "," : "[";
    const char *parts[] = {opening,
                           "{\"jsonrpc\":\"2.0\",\"id\":",
                           call->id,
                           call->names_protocol ? PROTOCOL_MEMBER(PROTOCOL_VERSION) : "",
                           key,
                           value,
                           call->batch ? "}" : "}\n"};
    size_t length = 0;
    for (size_t i = 0; call->id && i < COUNT(parts); i++)
        length += strlen(parts[i]);
    buffer_reserve(reply, length);
    for (size_t i = 0; call->id && i < COUNT(parts); i++)
        buffer_add_text(reply, parts[i]);
    if (call->batch)
        call->peer->withheld += length;
    else if (alone.length)
        peer_reply(call->peer, alone.data, alone.length);
    buffer_free(&alone);
    end_call(call);
}

void call_fail(struct call *call, enum rpc_error code, const char *message)
{
    cJSON *error = cJSON_CreateObject();
    json_set_number(error, "code", code);
    json_set_string(error, "message", message);
    char *text = json_print(error);
    respond(call, ",\"error\":", text);
    free(text);
    cJSON_Delete(error);
}

void call_answer_text(struct call *call, const char *result)
{
    respond(call, ",\"result\":", result);
}

void call_answer(struct call *call, cJSON *result)
{
    char *text = json_print(result);
    call_answer_text(call, text);
    free(text);
    cJSON_Delete(result);
}

static void refuse(struct peer *peer, struct batch *batch, char *id, enum rpc_error code,
                   const char *message)
{
    call_fail(begin_call(peer, batch, id ? id : xstrdup("null")), code, message);
}

/* NULL, or the limit that the call would pass. */
static const char *limit_passed(const struct method *method, const struct call *call)
{
    const struct peer *peer = call->peer;
    if (call->batch && peer->withheld > BATCH_REPLY_LIMIT)
        return "the replies to unfinished batches have passed 4 MiB";
    if (!method->may_wait)
        return NULL;
    if (peer->waiting_calls > WAITING_CALL_LIMIT)
        return "64 calls of this client are waiting already";
    if (peer->user->waiting_calls > USER_WAITING_CALL_LIMIT && !server_trusts(peer->uid))
        return "1024 calls of this user are waiting already";
    return NULL;
}

static void run_method(const struct method *method, struct daemon *daemon, struct call *call,
                       cJSON *request)
{
    struct arena arena = {0};
    const char *fault = NULL;
    if (!method->run)
        call_fail(call, RPC_METHOD_NOT_FOUND,
                  arena_printf(&arena, "there is no method %s", json_string(request, "method")));
    else if (method->name &&
             (fault = request_params(&arena, request, method->params, &call->params)))
        call_fail(call, RPC_INVALID_PARAMS, fault);
    else if ((fault = limit_passed(method, call)))
        call_fail(call, RPC_OVER_LIMIT, fault);
    else
        method->run(daemon, call);
    arena_free(&arena);
}

static void serve_request(const struct method *method, struct daemon *daemon, struct peer *peer,
                          struct batch *batch, cJSON *request)
{
    const char *fault = request_fault(request);
    if (fault) {
        refuse(peer, batch, request_id(request), RPC_INVALID_REQUEST, fault);
        return;
    }
    const char *name = json_string(request, "method");
    while (method->name && !text_equal(method->name, name))
        method++;
    struct call *call = begin_call(peer, batch, request_id(request));
    call->names_protocol = json_get(request, "protocol") != NULL;
    run_method(method, daemon, call, request);
}

void rpc_serve_line(const struct method *methods, struct daemon *daemon, struct peer *peer,
                    const char *line, size_t length)
{
    if (strspn(line, " \t\r") >= length)
        return;

    const char *fault = NULL;
    cJSON *value = request_parse(line, length, &fault);
    if (!value) {
        refuse(peer, NULL, NULL, RPC_PARSE_ERROR, fault);
    } else if (cJSON_IsArray(value) && json_first(value)) {
        struct batch *batch = xcalloc(1, sizeof *batch);
        batch->unanswered = 1;
        json_each (request, value)
            if (!peer->closed)
                serve_request(methods, daemon, peer, batch, request);
        leave_batch(peer, batch);
    } else {
        serve_request(methods, daemon, peer, NULL, value);
    }
    cJSON_Delete(value);
}

void rpc_refuse_overlong(struct peer *peer)
{
    refuse(peer, NULL, NULL, RPC_INVALID_REQUEST, "the request line is longer than 64 KiB");
}

void rpc_notification(struct buffer *lines, const char *method, cJSON *params)
{
    char *text = json_print(params);
    buffer_printf(lines, "{\"jsonrpc\":\"2.0\",\"method\":\"%s\",\"params\":%s}\n", method, text);
    free(text);
    cJSON_Delete(params);
}
