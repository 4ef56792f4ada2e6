/*
 * Preloaded, this sets the wall clock off by the seconds that the link $CLOCK_OFFSET points to, and
 * makes the machine seem to have slept for those of $CLOCK_SLEPT, and run for $CLOCK_RAN.
 */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static time_t offset_seconds(const char *variable)
{
    char text[32] = "";
    const char *link = getenv(variable);
    if (!link || syscall(SYS_readlinkat, -1, link, text, sizeof text - 1) < 0)
        return 0;
    return strtol(text, NULL, 10);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
int clock_gettime(clockid_t clock, struct timespec *time)
{
    long status = syscall(SYS_clock_gettime, clock, time);
    if (status == 0 && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE))
        time->tv_sec += offset_seconds("CLOCK_OFFSET");
    if (status == 0 && clock == CLOCK_BOOTTIME)
        time->tv_sec += offset_seconds("CLOCK_SLEPT");
    if (status == 0 && clock == CLOCK_MONOTONIC)
        time->tv_sec += offset_seconds("CLOCK_RAN");
    return (int)status;
}
