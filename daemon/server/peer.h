/* One client's connection: lines in, bytes out, and never more in memory than the limits allow. */
#pragma once

#include "base/buffer.h"
#include "daemon/server/users.h"

#include <uv.h>

/* Something that is owed to a peer, and keeps it connected after it has stopped sending. */
struct hold {
    struct list link;
    void (*cancel)(struct hold *hold);  /* the peer is gone */
    void (*drained)(struct hold *hold); /* it has read all that was sent; may be NULL */
};

struct peer {
    struct server *server;
    struct user *user;
    uid_t uid;
    struct list holds;
    size_t waiting_calls;
    size_t withheld; /* bytes kept for calls that wait, and for replies that are not yet whole */

    struct list link, backlog_link; /* in its user's lists */
    uv_poll_t poll;
    int fd, polled_events;
    struct buffer in, out;
    size_t accounted;     /* its part of the server's `buffered` */
    uint64_t progress_ms; /* when it last read something */
    bool lasting;         /* it is here to be told things, so idleness is no fault */
    bool skipping;        /* the rest of a line that was too long */
    bool had_to_know;     /* it has made a call with `must_know` */
    bool corked, ended, closed;
};

void peer_create(struct server *server, int fd, uid_t uid);
void peer_close(struct peer *peer);
void peers_close_all(struct server *server);

/* Sends what was asked for. A peer that lets it pile up is served no further for the time being. */
void peer_reply(struct peer *peer, const char *bytes, size_t length);

/* Sends what cannot wait. A peer that lets it pile up is disconnected. */
void peer_push(struct peer *peer, const char *bytes, size_t length);

void peer_hold(struct peer *peer, struct hold *hold);
void peer_let_go(struct peer *peer, struct hold *hold);

/* Gives it a hold that lasts as long as it stays, in place of an earlier one of the same kind. */
void peer_hold_lasting(struct peer *peer, struct hold *hold);
