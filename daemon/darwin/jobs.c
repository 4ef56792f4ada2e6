/* macOS lists no jobs apart from the holders, and announces no faults. */
#include "daemon/platform.h"

struct gpu_samples platform_jobs(struct arena *arena, const struct scan *scan)
{
    (void)arena;
    (void)scan;
    return (struct gpu_samples){0};
}

bool platform_has_foreign_pids(void)
{
    return false;
}

double platform_nvidia_open_files(void)
{
    return NAN;
}

void platform_identify(struct arena *arena, struct holder *process)
{
    (void)arena;
    (void)process;
}

void platform_listen_for_faults(struct platform *platform, struct fault_listener listener)
{
    (void)platform;
    (void)listener;
}

struct gpu_samples platform_read_log(struct platform *platform, struct arena *arena)
{
    (void)platform;
    (void)arena;
    return (struct gpu_samples){0};
}

/* A Mac has no faults for a boot to end. */
const char *platform_boot_id(struct arena *arena)
{
    (void)arena;
    return NULL;
}

bool platform_peer_may_open(int socket_fd, const struct gpu *gpu)
{
    (void)socket_fd;
    (void)gpu;
    return true;
}

bool platform_peer_sees_processes(int socket_fd)
{
    (void)socket_fd;
    return true;
}
