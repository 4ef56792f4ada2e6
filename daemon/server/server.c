#include "daemon/server/server.h"

#include "protocol/limits.h"
#include "protocol/os.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define DESCRIPTORS_WANTED 40960 /* halves to 10240, the most that macOS grants */
#define DESCRIPTORS_RESERVED 64  /* for scans, probes and the journal */
#define ACCEPTS_PER_TURN 64
#define PAUSE_MS 500

struct acceptor {
    uv_poll_t poll;
    int fd;
};

static size_t raise_descriptor_limit(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    for (rlim_t wanted = DESCRIPTORS_WANTED; wanted > limit.rlim_cur; wanted /= 2) {
        struct rlimit raised = {wanted < limit.rlim_max ? wanted : limit.rlim_max, limit.rlim_max};
        if (setrlimit(RLIMIT_NOFILE, &raised) == 0)
            return raised.rlim_cur;
    }
    return limit.rlim_cur < DESCRIPTORS_WANTED ? limit.rlim_cur : DESCRIPTORS_WANTED;
}

bool server_trusts(uid_t uid)
{
    return uid == 0 || uid == geteuid();
}

size_t server_peer_count(const struct server *server)
{
    return server->peer_count;
}

/* Neither kind of client can crowd out the other. Of subscribers, the newest has least to lose. */
static void make_room(struct server *server)
{
    struct user *user = users_largest(&server->users, user_peer_count);
    if (!user || !user_peer_count(user))
        return;
    bool lasting = user->peers[true].count > user->peers[false].count;
    struct list *list = &user->peers[lasting].list;
    peer_close(CONTAINER(lasting ? list->previous : list->next, struct peer, link));
}

static void add_client(struct server *server, int fd)
{
    uid_t uid;
    if (!os_peer_uid(fd, &uid) || !(server->open_to_all || server_trusts(uid))) {
        close(fd);
        return;
    }
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    if (server_peer_count(server) >= server->peer_limit)
        make_room(server);
    peer_create(server, fd, uid);
}

static void on_pause_over(uv_timer_t *timer)
{
    server_let_in(timer->data);
}

static void pause_accepting(struct server *server)
{
    uv_poll_stop(&server->acceptor->poll);
    uv_timer_start(&server->pause, on_pause_over, PAUSE_MS, 0);
}

/* Readiness is checked for each client, since the machine may have slept after the last one. */
static void accept_some(struct server *server, bool only_if_ready)
{
    for (int turn = 0; turn < ACCEPTS_PER_TURN && server->acceptor; turn++) {
        if (only_if_ready && !server->calls.is_ready(server->calls.context)) {
            pause_accepting(server);
            return;
        }
        int fd = accept(server->acceptor->fd, NULL, NULL);
        if (fd >= 0) {
            add_client(server, fd);
            continue;
        }
        /* Out of descriptors after all. Asking again at once would spin. */
        if (errno != EAGAIN && errno != ECONNABORTED && errno != EINTR) {
            for (size_t excess = server_peer_count(server) / 2; excess > 0; excess--)
                make_room(server);
            pause_accepting(server);
        }
        break;
    }
}

static void on_connection(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    accept_some(poll->data, true);
}

void server_let_in(struct server *server)
{
    if (!server->acceptor || uv_is_active((uv_handle_t *)&server->acceptor->poll))
        return;
    uv_poll_start(&server->acceptor->poll, UV_READABLE, on_connection);
    accept_some(server, false);
}

void server_start(struct server *server, uv_loop_t *loop)
{
    size_t descriptors = raise_descriptor_limit();
    server->peer_limit = descriptors / 4 > DESCRIPTORS_RESERVED / 2
                             ? descriptors - DESCRIPTORS_RESERVED
                             : descriptors / 4;
    server->loop = loop;
    list_init(&server->users);
    uv_idle_init(loop, &server->round);
    uv_timer_init(loop, &server->checkup);
    uv_timer_init(loop, &server->pause);
    server->pause.data = server->checkup.data = server->round.data = server;
}

static void free_acceptor(uv_handle_t *poll)
{
    free(CONTAINER(poll, struct acceptor, poll));
}

void server_listen(struct server *server, int fd)
{
    if (server->acceptor)
        uv_close((uv_handle_t *)&server->acceptor->poll, free_acceptor);
    server->acceptor = NULL;
    if (fd < 0)
        return;
    server->acceptor = xcalloc(1, sizeof *server->acceptor);
    server->acceptor->fd = fd;
    uv_poll_init_socket(server->loop, &server->acceptor->poll, fd);
    server->acceptor->poll.data = server;
    uv_poll_start(&server->acceptor->poll, UV_READABLE, on_connection);
}

void server_stop(struct server *server)
{
    server_listen(server, -1);
    peers_close_all(server);
    uv_close((uv_handle_t *)&server->pause, NULL);
    uv_close((uv_handle_t *)&server->round, NULL);
    uv_close((uv_handle_t *)&server->checkup, NULL);
}
