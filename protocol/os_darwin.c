#include "protocol/os.h"

#include "base/memory.h"

#include <errno.h>
#include <libproc.h>
#include <limits.h>
#include <unistd.h>

const char os_system_socket[] = "/var/run/whichgpu.socket";

/* macOS removes from /tmp what has not been used for three days. */
const char *const os_claim_folders[] = {"/Users/Shared", "/var/tmp", NULL};

/* From the uid, not from TMPDIR, which cron does not set. */
char *os_runtime_dir(void)
{
    char path[PATH_MAX];
    size_t size = confstr(_CS_DARWIN_USER_TEMP_DIR, path, sizeof path);
    if (size < 2 || size > sizeof path)
        return NULL;
    size_t length = size - 1;
    return xstrndup(path, length - (path[length - 1] == '/'));
}

char *os_program_path(void)
{
    char path[PROC_PIDPATHINFO_MAXSIZE];
    return proc_pidpath(getpid(), path, sizeof path) > 0 ? xstrdup(path) : NULL;
}

bool os_peer_uid(int socket_fd, uid_t *uid)
{
    gid_t gid;
    return getpeereid(socket_fd, uid, &gid) == 0;
}

bool os_uid_may_be_anyone(uid_t uid)
{
    (void)uid;
    return false;
}

/* macOS has no closefrom, and its descriptor limit may be in the millions: ask which are open. */
void os_close_from(int first)
{
    struct proc_fdinfo open_fds[256];
    for (bool closed_some = true; closed_some;) {
        int size = proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, open_fds, sizeof open_fds);
        closed_some = false;
        for (int i = 0; i < size / (int)sizeof open_fds[0]; i++)
            if (open_fds[i].proc_fd >= first && close(open_fds[i].proc_fd) == 0)
                closed_some = true;
    }
}

/* On macOS every orphan goes to launchd, so only a helper's process group can be ended. */
bool os_adopt_orphans(void)
{
    return false;
}

bool os_kill_children(bool (*spare)(pid_t pid))
{
    (void)spare;
    return false;
}

bool os_keep_closed(const char *folder, bool (*is_closed)(const char *name))
{
    (void)folder, (void)is_closed;
    errno = ENOSYS;
    return false;
}

bool os_can_keep_closed(void)
{
    return false;
}
