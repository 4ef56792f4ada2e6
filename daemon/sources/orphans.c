#include "daemon/sources/orphans.h"

#include "protocol/os.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_PAUSE_MS 2
#define LONGEST_PAUSE_MS 60000 /* for one that hangs in the kernel */

/* Adoption is a property of the whole process. */
static bool adopting;
static uv_timer_t timer;
static uint64_t pause_ms;

/* Otherwise orphans could come to us that are not a helper's. */
static bool has_only_own_descendants(void)
{
    siginfo_t child;
    return getpid() != 1 && waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0 &&
           errno == ECHILD;
}

void orphans_adopt(uv_loop_t *loop)
{
    adopting = has_only_own_descendants() && os_adopt_orphans();
    uv_timer_init(loop, &timer);
}

static void clear_if_helper(uv_handle_t *handle, void *context)
{
    pid_t *pid = context;
    if (handle->type == UV_PROCESS && uv_is_active(handle) && ((uv_process_t *)handle)->pid == *pid)
        *pid = 0;
}

/* Each helper leads a session, so a child in our own session is one that we started ourselves. */
static bool is_no_orphan(pid_t pid)
{
    if (getsid(pid) == getsid(0))
        return true;
    uv_walk(timer.loop, clear_if_helper, &pid);
    return !pid;
}

/* The children of an orphan come to us only once it has died, so this takes several rounds. */
static void kill_round(uv_timer_t *handle)
{
    if (!os_kill_children(is_no_orphan))
        return;
    uv_timer_start(handle, kill_round, pause_ms, 0);
    if (pause_ms < LONGEST_PAUSE_MS)
        pause_ms *= 2;
}

void orphans_kill(void)
{
    pause_ms = FIRST_PAUSE_MS;
    uv_timer_stop(&timer);
    if (adopting)
        kill_round(&timer);
}
