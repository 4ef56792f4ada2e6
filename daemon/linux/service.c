/* What a long-running program needs from the system: a clock, a folder, and systemd's protocol. */
#include "daemon/platform.h"

#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"
#include "protocol/paths.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define FIRST_PASSED_FD 3

/* From the service manager, as sd_notify(3) describes. */
static bool has_notify_address;
static struct sockaddr_un notify_address;

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* In this order, a delay between the two clocks lowers the result and never looks like sleep. */
int64_t platform_slept_ms(void)
{
    static _Atomic int64_t slept_ms;
    int64_t with_sleep = clock_ns(CLOCK_BOOTTIME);
    int64_t measured_ms = (with_sleep - clock_ns(CLOCK_MONOTONIC)) / 1000000;
    if (measured_ms > slept_ms)
        slept_ms = measured_ms;
    return slept_ms;
}

int64_t platform_boot_clock_ms(void)
{
    return clock_ns(CLOCK_BOOTTIME) / 1000000;
}

const char *platform_boot_id(struct arena *arena)
{
    struct short_text id = file_line("/proc/sys/kernel/random", "boot_id");
    return *id.text ? arena_text(arena, id.text) : NULL;
}

/* Hashed, as machine-id(5) asks. Containers often have only a host name. */
static uint64_t machine_key(void)
{
    struct short_text id = file_line("/etc", "machine-id");
    struct utsname system = {0};
    if (!*id.text)
        uname(&system);
    return text_hash(path_of("whichgpu %s%s", id.text, system.nodename).text);
}

char *platform_state_dir(bool system)
{
    if (system)
        return xstrdup("/var/lib/whichgpu");
    const char *state_home = getenv("XDG_STATE_HOME");
    if (state_home && *state_home == '/')
        return xasprintf("%s/whichgpu/%016" PRIx64, state_home, machine_key());

    char home[PATH_MAX];
    size_t size = sizeof home;
    if (uv_os_homedir(home, &size) < 0 || *home != '/')
        return NULL;
    return xasprintf("%s/.local/state/whichgpu/%016" PRIx64, home, machine_key());
}

/* As sd_listen_fds(3) describes. Helpers inherit neither it, its variables nor our capabilities. */
int platform_inherited_socket(void)
{
    bool has_socket = parse_number(getenv("LISTEN_PID")) == getpid() &&
                      parse_number(getenv("LISTEN_FDS")) >= 1 &&
                      fcntl(FIRST_PASSED_FD, F_SETFD, FD_CLOEXEC) == 0;
    const char *notify = getenv("NOTIFY_SOCKET");
    has_notify_address = notify && path_to_address(notify, &notify_address);

    static const char *const used[] = {"LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES",
                                       "NOTIFY_SOCKET"};
    for (size_t i = 0; i < COUNT(used); i++)
        unsetenv(used[i]);
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0UL, 0UL, 0UL);
    return has_socket ? FIRST_PASSED_FD : -1;
}

void platform_announce_ready(void)
{
    static const char message[] = "READY=1";
    int fd = has_notify_address ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    if (fd < 0)
        return;
    struct sockaddr_un address = notify_address;
    size_t size = offsetof(struct sockaddr_un, sun_path) + strlen(address.sun_path);
    if (address.sun_path[0] == '@')
        address.sun_path[0] = '\0';
    sendto(fd, message, strlen(message), MSG_NOSIGNAL, (struct sockaddr *)&address,
           (socklen_t)size);
    close(fd);
}
