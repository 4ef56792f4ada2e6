#include "client/connection/launch.h"

#include "base/buffer.h"
#include "base/text.h"
#include "client/connection/connection.h"
#include "client/platform/process.h"
#include "protocol/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOG_PREFIX "whichgpud: "
#define START_PATIENCE_MS (3 * PATIENCE_MS)

static pid_t temporary_pid;

/* The daemon closes its standard error once it listens, or says there why it cannot. */
static bool read_until_closed(int fd, struct buffer *errors)
{
    char chunk[512];
    while (poll(&(struct pollfd){fd, POLLIN, 0}, 1, START_PATIENCE_MS) != 0) {
        ssize_t length = read(fd, chunk, sizeof chunk);
        buffer_add(errors, chunk, length > 0 ? (size_t)length : 0);
        if (length <= 0)
            return true;
    }
    return false;
}

static void launch(struct program daemon, bool is_replay, pid_t *pid, struct failure *failure)
{
    int fd;
    if (access(daemon.argv[0], X_OK) < 0 ||
        (*pid = process_start_piped(daemon, STDERR_FILENO, &fd)) < 0) {
        failure_set(failure, EXIT_DAEMON, "cannot run %s: %s", daemon.argv[0], strerror(errno));
        return;
    }

    struct buffer errors = {0};
    const char *reason = read_until_closed(fd, &errors) ? text_trim(errors.data) : NULL;
    close(fd);
    if (!reason)
        failure_set(failure, EXIT_DAEMON,
                    "the daemon is stuck while starting; run whichgpud to see why");
    else if (*reason)
        failure_set(failure, is_replay ? EXIT_USAGE : EXIT_DAEMON, "cannot start the %s: %s",
                    is_replay ? "replay" : "daemon",
                    reason + (text_starts_with(reason, LOG_PREFIX) ? strlen(LOG_PREFIX) : 0));
    buffer_free(&errors);
}

/* A shell that sudo started is root's own session, with a daemon like any other. */
bool launch_is_temporary(void)
{
    bool by_sudo = getenv("SUDO_UID") &&
                   text_contains(text_from_environment("SUDO_COMMAND", "whichgpu"), "whichgpu");
    return geteuid() == 0 && (by_sudo || getenv("DOAS_USER") || getenv("PKEXEC_UID"));
}

void launch_end_temporary(void)
{
    if (temporary_pid > 0 && kill(temporary_pid, SIGTERM) == 0)
        process_wait(temporary_pid);
    temporary_pid = 0;
}

void launch_daemon(const char *socket_path, const char *state_dir, struct failure *failure)
{
    bool temporary = launch_is_temporary();
    char *program = path_daemon();
    char *parent = xasprintf("%d", (int)getpid());
    const char *argv[] = {
        program, "--background", "--socket", socket_path, temporary ? "--parent" : NULL, parent,
        NULL};
    const char *variables[] = {state_dir ? "WHICHGPU_STATE_DIR" : NULL, state_dir, NULL};
    if (temporary) {
        launch_end_temporary();
        quit_set_cleanup(launch_end_temporary);
    }
    launch((struct program){.argv = argv, .variables = variables, .detached = !temporary}, false,
           temporary ? &temporary_pid : &(pid_t){0}, failure);
    free(parent);
    free(program);
}

void launch_replay(const char *recording, const char *socket_path, pid_t *pid,
                   struct failure *failure)
{
    /* A pipe's name, such as /dev/fd/63, means nothing to the daemon: it gets the pipe itself. */
    int input = text_equal(recording, "-") ? dup(STDIN_FILENO) : open(recording, O_RDONLY);
    struct stat status;
    if (input < 0 || fstat(input, &status) < 0) {
        failure_set(failure, EXIT_USAGE, "cannot read %s: %s", recording, strerror(errno));
        return;
    }
    if (S_ISFIFO(status.st_mode) || text_equal(recording, "-"))
        recording = "/dev/stdin";

    char *program = path_daemon();
    char *parent = xasprintf("%d", (int)getpid());
    const char *argv[] = {program,   "--background", "--socket", socket_path, "--replay",
                          recording, "--parent",     parent,     NULL};
    launch((struct program){.argv = argv, .input = input}, true, pid, failure);
    close(input);
    free(parent);
    free(program);
}
