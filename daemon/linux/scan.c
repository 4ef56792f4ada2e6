/*
 * A scan has two parts. Discovery finds what the machine has, and is repeated only when that may
 * have changed. A reading then takes the few files that change by themselves.
 */
#include "daemon/platform.h"

#include "daemon/linux/change_monitor.h"
#include "daemon/linux/devices/devices.h"
#include "daemon/linux/power/firmware.h"
#include "daemon/linux/runtimes/runtimes.h"
#include "protocol/times.h"

#include <malloc.h>
#include <stdlib.h>

const char platform_os[] = "linux";

/* A library may be on a file system that never answers, so the first scan does without it. */
static const struct attempts runtime_policy = {.at_first = {0, 2 * SECOND_MS},
                                               .after_success = {MINUTE_MS, FOREVER}};

struct platform {
    struct change_monitor *monitor;
    struct devices_reader devices;
    struct firmware firmware;
    bool firmware_is_fresh; /* the last reading asked it */

    bool rediscover_runtimes;
    struct attempts runtime_attempts;
    struct discovery runtime_discovery;
    struct installed_runtimes runtimes;
};

/* If they cannot be read, the runtimes stay as they were. */
static void update_runtimes(struct platform *platform)
{
    struct discovery discovery = {0};
    attempt_begin(&platform->runtime_attempts);
    bool rediscover =
        platform->rediscover_runtimes || discovery_is_outdated(&platform->runtime_discovery);
    struct installed_runtimes runtimes =
        rediscover ? runtimes_discover(&discovery) : platform->runtimes;
    bool counts = attempt_end(&platform->runtime_attempts, rediscover);

    if (rediscover && counts) {
        discovery_clear(&platform->runtime_discovery);
        platform->runtime_discovery = discovery;
        platform->runtimes = runtimes;
    } else {
        discovery_clear(&discovery);
    }
    platform->rediscover_runtimes = rediscover && !counts;
}

/* Why the last reading is worthless, or NULL. */
static const char *reading_error(const struct platform *platform)
{
    if (platform->devices.attempts.error)
        return platform->devices.attempts.error;
    if (!platform->runtime_attempts.succeeded)
        return platform->runtime_attempts.error;
    return firmware_error(&platform->firmware);
}

static struct machine_reading take_reading(struct platform *platform, struct arena *arena)
{
    if (firmware_error(&platform->firmware))
        firmware_read(&platform->firmware);
    update_runtimes(platform);

    struct arena scratch = {0};
    struct scan scan = {.power = platform->firmware.power,
                        .source_unread = platform->firmware.source_unread,
                        .profile_unread = platform->firmware.profile_unread};
    array_each (runtime, platform->runtimes)
        *array_add(&scratch, &scan.runtimes) = runtime->scanned;
    devices_read(&platform->devices, platform->firmware.asus, &scratch, &scan);

    struct machine_reading reading = {.error = arena_text(arena, reading_error(platform))};
    if (!reading.error)
        reading.scan = COPY(arena, scan, &scan);
    array_each (gpu, platform->devices.found.gpus)
        reading.gpus_in_transit += gpu->in_transit;
    arena_free(&scratch);
    return reading;
}

/* Firmware that changed without an event may be the cause of a change. Returns whether it read. */
static bool update_firmware(struct platform *platform, enum read_depth depth)
{
    struct firmware *firmware = &platform->firmware;
    bool announced = change_monitor_take_firmware_event(platform->monitor);
    if (!announced &&
        (depth == READ_THOROUGH || (depth == READ_CONFIRM && !platform->firmware_is_fresh)))
        firmware_read(firmware);
    else if (announced || depth == READ_ROUTINE || depth == READ_HINTED)
        firmware_update(firmware, announced);
    else
        return false;
    return !firmware->scans_skipped;
}

struct machine_reading platform_read(struct platform *platform, struct arena *arena,
                                     enum read_depth depth)
{
    if (depth == READ_HINTED || depth == READ_THOROUGH) {
        platform->devices.rediscover = platform->rediscover_runtimes = true;
        change_monitor_find_settings(platform->monitor);
    }
    platform->firmware_is_fresh = update_firmware(platform, depth);
    return take_reading(platform, arena);
}

struct number platform_battery_watts(struct platform *platform)
{
    return number_of(power_read_drain(&platform->firmware.supplies));
}

static struct platform *create_without_monitor(void)
{
    struct platform *platform = xcalloc(1, sizeof *platform);
    platform->runtime_attempts = runtime_policy;
    devices_init(&platform->devices);
    firmware_init(&platform->firmware);
    return platform;
}

/* A snapshot does not change, but a file counts as forbidden only when it has failed twice. */
const struct scan *platform_scan_anew(struct arena *arena, const char **error)
{
    struct platform *platform = create_without_monitor();
    firmware_read(&platform->firmware);
    struct machine_reading reading = take_reading(platform, arena);
    if (!reading.scan)
        reading = take_reading(platform, arena);
    platform_destroy(platform);
    *error = reading.error;
    return reading.scan;
}

struct platform *platform_create(uv_loop_t *loop, void (*look_again)(void *), void *context)
{
#ifdef M_MMAP_THRESHOLD
    /* Otherwise glibc raises it after one large block, and then keeps megabytes that are free. */
    mallopt(M_MMAP_THRESHOLD, 256 * 1024);
#endif
    struct platform *platform = create_without_monitor();
    platform->monitor = change_monitor_create(loop, look_again, context);
    return platform;
}

void platform_listen_for_faults(struct platform *platform, struct fault_listener listener)
{
    change_monitor_listen_for_faults(platform->monitor, listener);
}

struct gpu_samples platform_read_log(struct platform *platform, struct arena *arena)
{
    return change_monitor_read_log(platform->monitor, arena);
}

void platform_destroy(struct platform *platform)
{
    change_monitor_destroy(platform->monitor);
    devices_free(&platform->devices);
    firmware_free(&platform->firmware);
    attempts_free(&platform->runtime_attempts);
    discovery_clear(&platform->runtime_discovery);
    free(platform);
}
