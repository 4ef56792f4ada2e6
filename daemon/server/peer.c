#include "daemon/server/peer.h"

#include "daemon/server/server.h"
#include "protocol/limits.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define CHECKUP_MS 500
#define GRACE_MS 1000 /* to start reading replies that have passed the limit */

static void on_ready(uv_poll_t *poll, int status, int events);
static void resume(struct peer *peer);
static bool check(struct peer *peer);
static void check_soon(struct server *server);

/* Each peer's share of the server's time and memory */

static bool check_peers(const struct user *user)
{
    bool again = false;
    for (size_t kind = 0; kind < COUNT(user->peers); kind++)
        list_each (link, &user->peers[kind].list)
            again |= check(CONTAINER(link, struct peer, link));
    return again;
}

static void on_checkup(uv_timer_t *timer)
{
    struct server *server = timer->data;
    bool again = false;
    list_each (link, &server->users)
        again |= check_peers(CONTAINER(link, struct user, link));
    if (again)
        check_soon(server);
}

static void check_soon(struct server *server)
{
    if (!uv_is_active((uv_handle_t *)&server->checkup))
        uv_timer_start(&server->checkup, on_checkup, CHECKUP_MS, 0);
}

/* Between two rounds, the loop attends to everything else. */
static void on_round(uv_idle_t *round)
{
    struct server *server = round->data;
    uv_idle_stop(round);
    list_each (link, &server->users) {
        struct user *user = CONTAINER(link, struct user, link);
        user->busy_ns = 0;
        while (!list_is_empty(&user->backlog) && !user_must_yield(user) && !user->shedding)
            resume(CONTAINER(user->backlog.next, struct peer, backlog_link));
        if (!list_is_empty(&user->backlog))
            uv_idle_start(round, on_round);
    }
}

static void charge(struct server *server, struct user *user, uint64_t busy_ns)
{
    user->busy_ns += busy_ns;
    if (user_must_yield(user))
        uv_idle_start(&server->round, on_round);
}

static void close_peers_holding(struct user *user, size_t bytes)
{
    for (size_t kind = 0; kind < COUNT(user->peers); kind++)
        list_each (link, &user->peers[kind].list)
            if (CONTAINER(link, struct peer, link)->accounted >= bytes) {
                user->shedding = true;
                peer_close(CONTAINER(link, struct peer, link));
            }
}

static void set_accounted(struct server *server, struct peer *peer, size_t buffered)
{
    server->buffered += buffered - peer->accounted;
    peer->user->buffered += buffered - peer->accounted;
    peer->accounted = buffered;
}

static void account(struct server *server, struct peer *peer, size_t buffered)
{
    set_accounted(server, peer, buffered);
    for (size_t bytes = BUFFERED_LIMIT; server->buffered > BUFFERED_LIMIT; bytes /= 2)
        close_peers_holding(users_largest(&server->users, user_buffered), bytes);
}

static void admit(struct server *server, struct peer *peer)
{
    list_append(&peer->user->peers[peer->lasting].list, &peer->link);
    peer->user->peers[peer->lasting].count++;
    server->peer_count++;
}

static void forget(struct server *server, struct peer *peer)
{
    list_remove(&peer->link);
    peer->user->peers[peer->lasting].count--;
    server->peer_count--;
    set_accounted(server, peer, 0);
}

void peers_close_all(struct server *server)
{
    list_each (link, &server->users)
        close_peers_holding(CONTAINER(link, struct user, link), 0);
}

/* One connection */

static void cancel(struct list *link)
{
    struct hold *hold = CONTAINER(link, struct hold, link);
    list_remove(link);
    hold->cancel(hold);
}

/* Holds are cancelled here, a turn of the loop later, so that closing disturbs nobody's list. */
static void on_closed(uv_handle_t *handle)
{
    struct peer *peer = handle->data;
    while (!list_is_empty(&peer->holds))
        cancel(peer->holds.next);
    buffer_free(&peer->in);
    buffer_free(&peer->out);
    peer->user->shedding = false;
    user_release(peer->user);
    free(peer);
}

void peer_close(struct peer *peer)
{
    if (peer->closed)
        return;
    peer->closed = true;
    buffer_free(&peer->out);
    list_remove(&peer->backlog_link);
    forget(peer->server, peer);
    uv_close((uv_handle_t *)&peer->poll, on_closed);
    close(peer->fd);
}

static bool is_backed_up(const struct peer *peer)
{
    return peer->out.length >= UNREAD_LIMIT;
}

/* The count that went out; the peer is closed if it is gone. */
static size_t write_some(struct peer *peer, const char *bytes, size_t length)
{
    ssize_t count = send(peer->fd, bytes, length, 0);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
        peer_close(peer);
    /* The loop's time is that of the turn's start. A client's grace must not begin in the past. */
    if (count > 0 && (size_t)count < length)
        uv_update_time(peer->poll.loop);
    if (count > 0)
        peer->progress_ms = uv_now(peer->poll.loop);
    return count > 0 ? (size_t)count : 0;
}

static void flush(struct peer *peer)
{
    if (peer->out.length && !peer->closed)
        buffer_drop(&peer->out, write_some(peer, peer->out.data, peer->out.length));
}

/* Brings buffers, bookkeeping and polling in line with what is left to do. */
static void settle(struct peer *peer)
{
    if (peer->closed || peer->corked)
        return;
    if (!peer->in.length)
        buffer_free(&peer->in);
    if (!peer->out.length)
        buffer_free(&peer->out);
    if (peer->ended && !peer->in.length && !peer->out.length && list_is_empty(&peer->holds)) {
        peer_close(peer);
        return;
    }

    bool has_enough = peer->ended || is_backed_up(peer) || !list_is_empty(&peer->backlog_link);
    int events = (has_enough ? 0 : UV_READABLE) | (peer->out.length ? UV_WRITABLE : 0);
    if (events != peer->polled_events)
        uv_poll_start(&peer->poll, events, on_ready);
    peer->polled_events = events;
    if (peer->ended || is_backed_up(peer))
        check_soon(peer->server);
    account(peer->server, peer, peer->in.capacity + peer->out.capacity + peer->withheld);
}

/* Hands over one line, or refuses one. False if there is none. */
static bool take_request(struct peer *peer)
{
    const struct server_calls *calls = &peer->server->calls;
    size_t length = peer->in.length;
    const char *start = peer->in.data;
    char *line = buffer_take_line(&peer->in, &length);
    if (length && start[length - 1] == '\r')
        length--;

    if (length > REQUEST_LINE_LIMIT && !peer->skipping) {
        peer->skipping = true;
        calls->overlong(peer);
    }
    if (line && !peer->skipping)
        calls->line(calls->context, peer, line, length);
    if (line)
        peer->skipping = false;
    else if (peer->skipping)
        buffer_drop(&peer->in, peer->in.length);
    return line != NULL;
}

/* False once there is nothing more that may be served now. A user's peers take turns. */
static bool serve_one(struct peer *peer)
{
    struct user *user = peer->user;
    if (!peer->in.length || !list_is_empty(&peer->backlog_link))
        return false;
    if (!user_must_yield(user)) {
        uint64_t began_ns = uv_hrtime();
        bool served = take_request(peer);
        charge(peer->server, user, uv_hrtime() - began_ns);
        if (!served || list_is_empty(&user->backlog))
            return served;
    }
    if (peer->in.length && !peer->closed)
        list_append(&user->backlog, &peer->backlog_link);
    return false;
}

static void serve(struct peer *peer)
{
    peer->corked = true;
    for (bool more = true; more && !peer->closed;) {
        while (more && !peer->closed && !is_backed_up(peer))
            more = serve_one(peer);
        flush(peer);
        more &= !is_backed_up(peer);
    }
    peer->corked = false;
}

static void read_some(struct peer *peer)
{
    static char chunk[16 * KIB];
    ssize_t count = recv(peer->fd, chunk, sizeof chunk, 0);
    if (count > 0) {
        buffer_add(&peer->in, chunk, (size_t)count);
        if (!peer->lasting)
            list_append(&peer->user->peers[false].list, &peer->link);
    } else if (count == 0) {
        peer->ended = true;
        if (peer->in.length)
            buffer_add_text(&peer->in, "\n");
    } else if (errno != EAGAIN && errno != EINTR) {
        peer_close(peer);
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    struct peer *peer = poll->data;
    if (status < 0) {
        peer_close(peer);
        return;
    }
    if (peer->user->shedding) {
        settle(peer);
        return;
    }
    bool had_output = peer->out.length > 0;
    if (events & UV_READABLE)
        read_some(peer);
    serve(peer);

    list_each (link, &peer->holds) {
        struct hold *hold = CONTAINER(link, struct hold, link);
        if (had_output && !peer->out.length && hold->drained)
            hold->drained(hold);
    }
    if (peer->ended)
        check(peer);
    settle(peer);
}

/* Takes it out of its user's backlog, and serves its next requests. */
static void resume(struct peer *peer)
{
    list_remove(&peer->backlog_link);
    on_ready(&peer->poll, 0, 0);
}

/* Closes a peer that has gone or stalled without a sign. Returns whether to ask again later. */
static bool check(struct peer *peer)
{
    /* Reading cannot tell a peer that has stopped sending from one that is gone. Sending can. */
    if (peer->ended && !peer->closed)
        write_some(peer, "", 0);
    /* If it was we who stood still, it has made room meanwhile. */
    if (is_backed_up(peer))
        flush(peer);
    if (is_backed_up(peer) && uv_now(peer->poll.loop) - peer->progress_ms >= GRACE_MS)
        peer_close(peer);
    return !peer->closed && (peer->ended || is_backed_up(peer));
}

void peer_create(struct server *server, int fd, uid_t uid)
{
    struct peer *peer = xcalloc(1, sizeof *peer);
    *peer =
        (struct peer){.server = server, .fd = fd, .uid = uid, .progress_ms = uv_now(server->loop)};
    peer->user = users_acquire(&server->users, uid);
    list_init(&peer->holds);
    uv_poll_init_socket(server->loop, &peer->poll, fd);
    peer->poll.data = peer;
    admit(server, peer);
    /* Its request is most often here already. */
    on_ready(&peer->poll, 0, UV_READABLE);
}

void peer_reply(struct peer *peer, const char *bytes, size_t length)
{
    if (peer->closed)
        return;
    /* Replies to pipelined requests are gathered into one write. A lone one need not wait. */
    bool gathering = peer->out.length || (peer->corked && peer->in.length);
    size_t sent = gathering ? 0 : write_some(peer, bytes, length);
    if (sent < length && !peer->closed)
        buffer_add(&peer->out, bytes + sent, length - sent);
    settle(peer);
}

void peer_push(struct peer *peer, const char *bytes, size_t length)
{
    peer_reply(peer, bytes, length);
    if (peer->out.length > UNREAD_LIMIT)
        peer_close(peer);
}

void peer_hold(struct peer *peer, struct hold *hold)
{
    list_append(&peer->holds, &hold->link);
}

void peer_let_go(struct peer *peer, struct hold *hold)
{
    list_remove(&hold->link);
    settle(peer);
}

void peer_hold_lasting(struct peer *peer, struct hold *hold)
{
    list_each (link, &peer->holds)
        if (CONTAINER(link, struct hold, link)->cancel == hold->cancel)
            cancel(link);
    peer_hold(peer, hold);
    if (peer->closed)
        return;
    forget(peer->server, peer);
    peer->lasting = true;
    admit(peer->server, peer);
}
