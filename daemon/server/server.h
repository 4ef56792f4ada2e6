/* All the clients together: letting them in, and sharing out time, descriptors and memory. */
#pragma once

#include "daemon/server/peer.h"

struct server_calls {
    void (*line)(void *context, struct peer *peer, const char *line, size_t length);
    void (*overlong)(struct peer *peer);
    void *context;
    /* False keeps new clients waiting until server_let_in, or for half a second. */
    bool (*is_ready)(void *context);
};

struct server {
    struct server_calls calls;
    bool open_to_all;

    uv_loop_t *loop;
    struct acceptor *acceptor;
    uv_timer_t pause;   /* runs only while new clients are kept waiting */
    uv_timer_t checkup; /* runs only while a peer needs checking on */
    uv_idle_t round;    /* runs only while a user has had their share of the loop's time */
    struct list users;
    size_t peer_count, peer_limit;
    size_t buffered;
};

/* Set the first two members before. */
void server_start(struct server *server, uv_loop_t *loop);

/* Accepts clients from this socket, and no longer from any other; -1 for none. */
void server_listen(struct server *server, int fd);

void server_let_in(struct server *server);

/* Disconnects everyone. */
void server_stop(struct server *server);

size_t server_peer_count(const struct server *server);

/* Root and the daemon's own user. */
bool server_trusts(uid_t uid);
