#include "client/platform/keeper.h"

#include "base/files.h"
#include "client/platform/lineage.h"
#include "client/platform/process.h"
#include "protocol/os.h"
#include "protocol/times.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#define LEFT_BEHIND_MS (10 * MINUTE_MS) /* by then a real job shows as one */
#define POLL_MS 50                      /* where the system does not tell when a process ends */
#define TOUCH_MS HOUR_MS                /* so that nothing cleans the file out of /tmp */

/* The keeper's descriptors. The command and its children inherit the other end of LINK. */
enum { LINK = STDIN_FILENO, FILE_FD = STDOUT_FILENO };

static bool await_readable(int fd, int64_t wait_ms)
{
    return poll(&(struct pollfd){fd, POLLIN, 0}, 1, wait_ms > 0 ? (int)wait_ms : 0) > 0;
}

/* Closes `watch`, which is what lineage_watch gave. */
static void await_end(pid_t pid, int watch, int64_t deadline_ms)
{
    int64_t step_ms = watch < 0 ? POLL_MS : TOUCH_MS;
    int64_t touched_ms = steady_clock_ms();
    for (int64_t now_ms; (now_ms = steady_clock_ms()) < deadline_ms;) {
        if (now_ms - touched_ms >= TOUCH_MS && futimes(FILE_FD, NULL) == 0)
            touched_ms = now_ms;
        if ((watch < 0 && !lineage_is_running(pid)) ||
            await_readable(watch, deadline_ms - now_ms < step_ms ? deadline_ms - now_ms : step_ms))
            break;
    }
    if (watch >= 0)
        close(watch);
}

static void await_left_behind(const char *id, uint64_t start_time)
{
    int64_t deadline_ms = steady_clock_ms() + LEFT_BEHIND_MS;
    while (steady_clock_ms() < deadline_ms) {
        pid_t pid = lineage_find_marked(id, start_time);
        if (!pid && await_readable(LINK, 0))
            return;
        claim_lock(FILE_FD, LOCK_OF_LEFT_BEHIND);
        if (pid)
            await_end(pid, lineage_watch(pid), deadline_ms);
        else
            await_readable(LINK, deadline_ms - steady_clock_ms());
    }
}

/* It must not hold the command's output open, nor end at a signal that is meant for the job. */
_Noreturn static void keep(struct claim_file file, pid_t command, int link)
{
    static const int ignored[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE};
    for (size_t i = 0; i < COUNT(ignored); i++)
        signal(ignored[i], SIG_IGN);
    dup2(link, LINK);
    dup2(file.fd, FILE_FD);
    os_close_from(FILE_FD + 1);
    if (file.path[0] == '/' && chdir("/") < 0)
        _exit(1);
    uint64_t start_time = lineage_start_time(command);
    int watch = lineage_watch(command);
    if (!claim_lock(FILE_FD, LOCK_OF_KEEPER) || !file_write_all(LINK, "", 1))
        _exit(1);

    await_end(command, watch, INT64_MAX);
    await_left_behind(file.id, start_time);
    unlink(file.path);
    close(FILE_FD);
    struct claims claims = {0};
    claims_read_waiting(&(struct arena){0}, &claims);
    claims_wake_watchers(claims.waiting, NULL);
    _exit(0);
}

bool keeper_start(const struct claim_file *file)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
        return false;
    pid_t command = getpid();
    pid_t child = fork();
    if (child == 0) {
        if (setsid() >= 0 && fork() == 0)
            keep(*file, command, ends[1]);
        _exit(0);
    }
    close(ends[1]);
    process_wait(child);
    char ready;
    ssize_t length;
    while ((length = read(ends[0], &ready, 1)) < 0 && errno == EINTR)
        continue;
    descriptor_move_up(ends[0], length == 1);
    lineage_set_mark(file->id);
    return length == 1;
}
