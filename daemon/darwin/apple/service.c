/* The daemon's own place on a Mac: its clock, its folder and launchd. */
#include "daemon/platform.h"

#include "daemon/darwin/apple/apple.h"
#include "protocol/times.h"

#include <fcntl.h>
#include <launch.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <uuid/uuid.h>

/* Two clocks with one origin, of which only the first stops during sleep. */
int64_t platform_slept_ms(void)
{
    int64_t awake_ms = apple_uptime_ms();
    return (int64_t)(clock_gettime_nsec_np(CLOCK_MONOTONIC_RAW) / 1000000) - awake_ms;
}

/* Unlike Linux's, this CLOCK_MONOTONIC runs on during sleep. */
int64_t platform_boot_clock_ms(void)
{
    return steady_clock_ms();
}

char *platform_state_dir(bool system)
{
    if (system)
        return xasprintf("/var/db/whichgpu");

    char home[4096];
    size_t size = sizeof home;
    if (uv_os_homedir(home, &size) < 0 || home[0] != '/')
        return NULL;

    uuid_t host;
    uuid_string_t machine = "this-mac";
    if (gethostuuid(host, &(struct timespec){.tv_sec = 1}) == 0)
        uuid_unparse_lower(host, machine);
    return xasprintf("%s/Library/Application Support/whichgpu/%s", home, machine);
}

int platform_inherited_socket(void)
{
    int *fds = NULL;
    size_t count = 0;
    if (launch_activate_socket("Listener", &fds, &count) != 0)
        return -1;
    int fd = count ? fds[0] : -1; /* a path gives one socket */
    free(fds);
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

/* launchd has no notion of readiness. */
void platform_announce_ready(void)
{
}

const char *platform_prepare_trace(void)
{
    return "only Linux has one";
}
