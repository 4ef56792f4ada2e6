/* JSON-RPC 2.0: from a line to a method, and from its answer, now or later, back to the peer. */
#pragma once

#include "daemon/history/archive.h"
#include "daemon/server/peer.h"
#include "daemon/server/request.h"
#include "daemon/server/wait.h"
#include "protocol/rpc.h"

/* A call lives until it is answered, or its peer goes. Either takes it out of every list. */
struct call {
    struct peer *peer;
    const struct params *params; /* only until the method returns */

    struct call_wait wait;
    struct archive_request reading;

    struct hold hold;
    struct batch *batch;
    char *id;
    bool names_protocol; /* the request did, so the reply does */
};

struct method {
    const char *name;
    void (*run)(struct daemon *daemon, struct call *call);
    bool may_wait;
    enum param params[7];
};

/* `methods` ends with one that has no name. Its `run`, if it has one, takes all other calls. */
void rpc_serve_line(const struct method *methods, struct daemon *daemon, struct peer *peer,
                    const char *line, size_t length);
void rpc_refuse_overlong(struct peer *peer);

/* Each ends the call. call_answer frees `result`. */
void call_answer_text(struct call *call, const char *result);
void call_answer(struct call *call, cJSON *result);
void call_fail(struct call *call, enum rpc_error code, const char *message);

/* Adds a notification's line, and frees `params`. */
void rpc_notification(struct buffer *lines, const char *method, cJSON *params);
