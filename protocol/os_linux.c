#include "protocol/os.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/landlock.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define OVERFLOW_UID 65534

const char os_system_socket[] = "/run/whichgpu/socket";

const char *const os_claim_folders[] = {"/run/whichgpu-claims", "/run/lock", "/tmp", NULL};

/* From the uid, not from XDG_RUNTIME_DIR, which cron does not set. */
char *os_runtime_dir(void)
{
    char *path = xasprintf("/run/user/%u", (unsigned)geteuid());
    struct stat status;
    if (stat(path, &status) == 0 && status.st_uid == geteuid())
        return path;
    free(path);
    return NULL;
}

char *os_program_path(void)
{
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    return length > 0 ? xstrndup(path, (size_t)length) : NULL;
}

bool os_peer_uid(int socket_fd, uid_t *uid)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return false;
    *uid = peer.uid;
    return true;
}

/* Only the first user namespace has a number for every user. */
bool os_uid_may_be_anyone(uid_t uid)
{
    if (uid != OVERFLOW_UID)
        return false;
    FILE *map = fopen("/proc/self/uid_map", "re");
    char count[16] = "";
    bool maps_all =
        map && fscanf(map, "%*s %*s %15s", count) == 1 && text_equal(count, "4294967295");
    if (map)
        fclose(map);
    return !maps_all;
}

void os_close_from(int first)
{
    closefrom(first);
}

/* A kernel may be built without these lists. */
bool os_adopt_orphans(void)
{
    return access("/proc/thread-self/children", R_OK) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

static bool kill_listed(const char *path, bool (*spare)(pid_t pid))
{
    FILE *list = fopen(path, "re");
    if (!list)
        return errno != ENOENT;
    bool any = false;
    for (char word[16]; fscanf(list, "%15s", word) == 1;) {
        pid_t pid = (pid_t)strtol(word, NULL, 10);
        if (pid > 0 && !(spare && spare(pid))) {
            kill(pid, SIGKILL);
            waitpid(pid, NULL, WNOHANG);
            any = true;
        }
    }
    fclose(list);
    return any;
}

/* Each thread has a list of its own. */
bool os_kill_children(bool (*spare)(pid_t pid))
{
    glob_t lists;
    int error = glob("/proc/self/task/*/children", GLOB_ERR | GLOB_NOSORT, NULL, &lists);
    bool again = error && error != GLOB_NOMATCH;
    for (size_t i = 0; !error && i < lists.gl_pathc; i++)
        again |= kill_listed(lists.gl_pathv[i], spare);
    globfree(&lists);
    return again;
}

bool os_can_keep_closed(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) > 0;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* O_PATH does not reach a device's driver. An entry that cannot be allowed stays closed. */
static void allow_entries(int ruleset, int folder, const struct stat *except,
                          bool (*is_closed)(const char *name))
{
    DIR *listing = fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
            (entry->d_type != DT_DIR && is_closed(name)))
            continue;
        struct landlock_path_beneath_attr rule = {
            LANDLOCK_ACCESS_FS_WRITE_FILE, openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC)};
        struct stat status;
        if (rule.parent_fd < 0)
            continue;
        if (fstat(rule.parent_fd, &status) == 0 && !is_same_file(&status, except))
            syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
        close(rule.parent_fd);
    }
    closedir(listing);
}

/* Landlock can only allow, so all that lies beside the way from `folder` to the root is allowed. */
bool os_keep_closed(const char *folder, bool (*is_closed)(const char *name))
{
    struct landlock_ruleset_attr handled = {.handled_access_fs = LANDLOCK_ACCESS_FS_WRITE_FILE};
    DIR *start = opendir(folder);
    if (!start)
        return errno == ENOENT;
    int level = dup(dirfd(start));
    closedir(start);
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    struct stat below = {0};
    for (struct stat here; fstat(level, &here) == 0 && !is_same_file(&here, &below); below = here) {
        allow_entries(ruleset, level, &below, is_closed);
        int above = openat(level, "..", O_PATH | O_DIRECTORY | O_CLOEXEC);
        close(level);
        level = above;
    }
    bool done = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
    close(level);
    close(ruleset);
    return done;
}
