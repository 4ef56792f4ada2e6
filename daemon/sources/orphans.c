#include "daemon/sources/orphans.h"

#include "protocol/os.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_PAUSE_MS 2
#define LONGEST_PAUSE_MS 60000 /* for one that hangs in the kernel */

/* Adoption is a property of the whole process. */
static bool adopting;
static uv_signal_t child_ended;
static uv_timer_t timer;
static uint64_t pause_ms;

/* Otherwise orphans could come to us that are not a helper's. */
static bool has_only_own_descendants(void)
{
    siginfo_t child;
    return getpid() != 1 && waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0 &&
           errno == ECHILD;
}

static void clear_if_helper(uv_handle_t *handle, void *context)
{
    pid_t *pid = context;
    if (handle->type == UV_PROCESS && uv_is_active(handle) && ((uv_process_t *)handle)->pid == *pid)
        *pid = 0;
}

static bool is_helper(pid_t pid)
{
    uv_walk(timer.loop, clear_if_helper, &pid);
    return !pid;
}

/* libuv must reap a helper itself. The dead behind one get their turn in orphans_kill. */
static void reap_the_dead(void)
{
    for (;;) {
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0 || !child.si_pid ||
            is_helper(child.si_pid) || waitpid(child.si_pid, NULL, WNOHANG) <= 0)
            return;
    }
}

static void on_child_ended(uv_signal_t *handle, int signal_number)
{
    (void)handle;
    (void)signal_number;
    reap_the_dead();
}

void orphans_adopt(uv_loop_t *loop)
{
    adopting = has_only_own_descendants() && os_adopt_orphans();
    uv_timer_init(loop, &timer);
    uv_signal_init(loop, &child_ended);
    uv_signal_start(&child_ended, on_child_ended, SIGCHLD);
    uv_unref((uv_handle_t *)&child_ended);
    reap_the_dead();
}

/* The children of an orphan come to us only once it has died, so this takes several rounds. */
static void kill_round(uv_timer_t *handle)
{
    if (!os_kill_children(is_helper))
        return;
    uv_timer_start(handle, kill_round, pause_ms, 0);
    if (pause_ms < LONGEST_PAUSE_MS)
        pause_ms *= 2;
}

void orphans_kill(void)
{
    reap_the_dead();
    pause_ms = FIRST_PAUSE_MS;
    uv_timer_stop(&timer);
    if (adopting)
        kill_round(&timer);
}
