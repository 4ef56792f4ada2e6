#include "client/connection/launch.h"

#include "base/buffer.h"
#include "base/text.h"
#include "client/connection/connection.h"
#include "client/platform/process.h"
#include "protocol/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOG_PREFIX "whichgpud: "
#define START_PATIENCE_MS (3 * PATIENCE_MS)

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

static void launch(struct program daemon, pid_t *pid, struct failure *failure)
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
        failure_set(failure, daemon.detached ? EXIT_DAEMON : EXIT_USAGE, "cannot start the %s: %s",
                    daemon.detached ? "daemon" : "replay",
                    reason + (text_starts_with(reason, LOG_PREFIX) ? strlen(LOG_PREFIX) : 0));
    buffer_free(&errors);
}

void launch_detached(const char *socket_path, const char *state_dir, struct failure *failure)
{
    char *program = path_daemon();
    const char *argv[] = {program, "--background", "--socket", socket_path, NULL};
    const char *variables[] = {state_dir ? "WHICHGPU_STATE_DIR" : NULL, state_dir, NULL};
    launch((struct program){.argv = argv, .variables = variables, .detached = true}, &(pid_t){0},
           failure);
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
    launch((struct program){.argv = argv, .input = input}, pid, failure);
    close(input);
    free(parent);
    free(program);
}
