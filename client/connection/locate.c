#include "client/connection/locate.h"

#include "base/files.h"
#include "base/text.h"
#include "client/connection/launch.h"
#include "client/platform/service.h"
#include "protocol/codec.h"
#include "protocol/limits.h"
#include "protocol/os.h"
#include "protocol/paths.h"
#include "protocol/status.h"
#include "protocol/times.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#define START_ATTEMPTS 3
#define SERVICE_POLL_MS 5
#define SYSTEM_REFUSAL_MS                                                                          \
    1000 /* how long the system's socket may refuse before it counts as stale */

/* Another daemon would not know the system's faults and cordons, so none takes its place. */
static bool served_by_system;

static const char *named_socket(const char *socket)
{
    return socket ? socket : text_from_environment("WHICHGPU_SOCKET", NULL);
}

/*
 * A system daemon has a user of its own, who owns a folder that only root could have made. In a
 * rootless container all the host's other users look alike, so there the place has to tell.
 */
static bool owns_folder_from_root(uid_t uid, const char *socket_path)
{
    char *copy = xstrdup(socket_path);
    const char *folder_path = dirname(copy);
    char *parent_path = xasprintf("%s/..", folder_path);
    struct stat folder;
    struct stat parent;
    bool owns = lstat(folder_path, &folder) == 0 && S_ISDIR(folder.st_mode) &&
                folder.st_uid == uid && stat(parent_path, &parent) == 0 &&
                !(parent.st_mode & S_IWOTH);
    free(parent_path);
    free(copy);
    if (owns && os_uid_may_be_anyone(uid))
        return !(folder.st_mode & (S_IWGRP | S_IWOTH)) && text_equal(socket_path, os_system_socket);
    return owns && parent.st_uid == 0;
}

/* We have got through it, so it is ours whatever its owner looks like. */
static bool is_in_private_folder(const char *socket_path)
{
    char *copy = xstrdup(socket_path);
    struct stat folder;
    bool is_private = stat(dirname(copy), &folder) == 0 && !(folder.st_mode & (S_IRWXG | S_IRWXO));
    free(copy);
    return is_private;
}

static bool is_trusted(int fd, const char *path)
{
    uid_t peer;
    return os_peer_uid(fd, &peer) &&
           (peer == 0 ||
            (peer == geteuid() && (!os_uid_may_be_anyone(peer) || is_in_private_folder(path))) ||
            owns_folder_from_root(peer, path));
}

/* -1, with errno set, if it fails. */
static int connect_once(const struct sockaddr_un *address)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (fd < 0)
        return -1;
    /* A frozen daemon's queue of connections fills up, and then connect would wait for ever. */
    struct timeval patience = {.tv_sec = PATIENCE_MS / SECOND_MS};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(fd, (const struct sockaddr *)address, sizeof *address) == 0)
        return fd;
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

/* Whether a daemon has this socket's lock. Unknown if it has none, as launchd's. */
static enum tristate has_owner(const char *socket_path)
{
    char *lock = path_socket_lock(socket_path);
    enum tristate held = access(lock, F_OK) == 0 ? tristate_of(lock_is_held(lock)) : UNKNOWN;
    free(lock);
    return held;
}

/*
 * When its queue is full, a socket on macOS refuses at once, just like one that nobody listens at.
 * The daemon's lock tells them apart; launchd's socket has none. `error` becomes EAGAIN if the
 * queue stays full, as it does on Linux.
 */
static int connect_patiently(const struct sockaddr_un *address, int *error)
{
    const char *path = address->sun_path;
    for (int waited_ms = 0;; waited_ms += SERVICE_POLL_MS) {
        int fd = connect_once(address);
        *error = fd < 0 ? errno : 0;
        enum tristate owned = *error == ECONNREFUSED ? has_owner(path) : NO;
        bool may_be_launchds = text_equal(path, os_system_socket) && waited_ms < SYSTEM_REFUSAL_MS;
        if (owned == NO || (owned == UNKNOWN && !may_be_launchds))
            return fd;
        if (waited_ms >= PATIENCE_MS) {
            *error = EAGAIN;
            return -1;
        }
        poll(NULL, 0, SERVICE_POLL_MS);
    }
}

/* A socket that cannot be used is a failure if it is `required`; otherwise it is skipped. */
static struct connection *connect_to(const char *path, bool required, struct failure *failure)
{
    struct sockaddr_un address;
    if (!path_to_address(path, &address)) {
        failure_set(failure, EXIT_USAGE, "the socket's path is too long, over %zu bytes: %s",
                    sizeof address.sun_path - 1, path);
        return NULL;
    }
    int error;
    int fd = connect_patiently(&address, &error);
    if (!error && is_trusted(fd, path)) {
        fcntl(fd, F_SETFD, FD_CLOEXEC);
        return connection_create(fd, path);
    }
    if (fd >= 0)
        close(fd);
    if (error == EAGAIN)
        failure_set(failure, EXIT_DAEMON, FROZEN_MESSAGE, path);
    else if (required && !error)
        failure_set(failure, EXIT_DAEMON,
                    "the program at %s is another user's, so it is not trusted", path);
    else if (error == EMFILE || error == ENFILE)
        failure_set(failure, EXIT_DAEMON, "cannot make a socket: %s", strerror(error));
    else if (required && error != ENOENT && error != ECONNREFUSED)
        failure_set(failure, EXIT_DAEMON, "cannot connect to %s: %s", path, strerror(error));
    return NULL;
}

static struct connection *connect_to_own(struct failure *failure)
{
    static char *(*const paths[])(void) = {path_user_socket, path_user_socket_without_login};
    struct connection *connection = NULL;
    for (size_t i = 0; i < COUNT(paths) && !connection && !failure->message; i++) {
        char *path = paths[i]();
        connection = connect_to(path, false, failure);
        free(path);
    }
    return connection;
}

struct connection *locate_running(const char *socket, struct failure *failure)
{
    const char *named = named_socket(socket);
    struct connection *connection = connect_to(named ? named : os_system_socket, named, failure);
    served_by_system |= connection && (!named || text_equal(named, os_system_socket));
    return connection || named || served_by_system || failure->message ? connection
                                                                       : connect_to_own(failure);
}

struct connection *locate_own_first(const char *socket, struct failure *failure)
{
    struct connection *own = named_socket(socket) ? NULL : connect_to_own(failure);
    return own || failure->message ? own : locate_running(socket, failure);
}

char *locate_own_socket(const char *socket)
{
    const char *named = named_socket(socket);
    return named              ? xstrdup(named)
           : served_by_system ? xstrdup(os_system_socket)
                              : path_user_socket();
}

/* launchctl returns before the daemon listens. */
static struct connection *await_service(const char *socket, struct failure *failure)
{
    int64_t deadline_ms = steady_clock_ms() + PATIENCE_MS;
    struct connection *connection;
    while (!(connection = locate_running(socket, failure)) && !failure->message &&
           steady_clock_ms() < deadline_ms)
        poll(NULL, 0, SERVICE_POLL_MS);
    return connection;
}

static struct connection *find_or_start(const char *socket, const char *state_dir,
                                        struct failure *failure)
{
    struct connection *connection = locate_running(socket, failure);
    if (connection || failure->message)
        return connection;
    if (served_by_system) {
        connection = await_service(socket, failure);
        if (!connection && !failure->message)
            failure_set(failure, EXIT_DAEMON, "the system's daemon has stopped");
        return connection;
    }
    if (!named_socket(socket) && !text_from_environment("WHICHGPU_STATE_DIR", NULL) &&
        !launch_is_temporary() && service_start())
        connection = await_service(NULL, failure);

    /* Another daemon may hold the socket while it exits, so one attempt is not enough. */
    char *path = locate_own_socket(socket);
    for (int attempt = 0; !connection && !failure->message && attempt < START_ATTEMPTS; attempt++) {
        launch_daemon(path, state_dir, failure);
        connection = failure->message ? NULL : connect_to(path, true, failure);
    }
    free(path);
    if (!connection && !failure->message)
        failure_set(failure, EXIT_DAEMON,
                    "the daemon ended as soon as it started; run whichgpud to see why");
    return connection;
}

struct connection *locate_or_start(const char *socket, struct failure *failure)
{
    return find_or_start(socket, NULL, failure);
}

/* What the user must do about a daemon of another protocol; NULL if we may restart it. */
static const char *advice_on(struct arena *arena, const struct status *status, bool may_restart)
{
    if (status->protocol > PROTOCOL_VERSION)
        return "Use the whichgpu that was installed with it";
    if (status->replay)
        return "It plays a replay: end it, and play the file with this release's whichgpud";
    if (status->system)
        return arena_printf(arena, "It is the system's, so restart it with: %s",
                            service_system_restart);
    if (status->uid != geteuid())
        return "It is another user's, who has to restart it";
    return may_restart ? NULL : "To restart it, run the command again without --no-start";
}

struct connection *locate_replacement(struct connection *old, const char *socket, bool may_restart,
                                      struct failure *failure)
{
    struct arena arena = {0};
    cJSON *reply = NULL;
    enum outcome outcome = connection_try_call(old, "status", NULL, NO_DEADLINE, &reply);
    const struct status *status = DECODE(&arena, status, reply);
    const char *advice = reply ? advice_on(&arena, status, may_restart) : NULL;
    cJSON_Delete(reply);
    reply = NULL;
    if (outcome == ARRIVED && !advice)
        outcome = connection_stop_daemon(old, &reply);
    cJSON_Delete(reply);

    struct connection *fresh = NULL;
    if (advice)
        failure_set(failure, EXIT_DAEMON, "the daemon (%s) is %s than this whichgpu (%s). %s",
                    status->version ? status->version : "?",
                    status->protocol > PROTOCOL_VERSION ? "newer" : "older", PACKAGE_VERSION,
                    advice);
    else if (outcome != ARRIVED && outcome != DISCONNECTED) /* another command stopped it first */
        *failure = (struct failure){EXIT_DAEMON, connection_explain(old, outcome)};
    else if (may_restart)
        fresh = find_or_start(socket, status->state_dir, failure);
    arena_free(&arena);
    return fresh;
}
