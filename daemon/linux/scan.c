/*
 * A scan has two parts. Discovery finds what the machine has, and is repeated only when that may
 * have changed. A reading then takes the few files that change by themselves.
 */
#include "daemon/platform.h"

#include "daemon/linux/change_monitor.h"
#include "daemon/linux/devices/devices.h"
#include "daemon/linux/power/firmware.h"
#include "daemon/linux/runtimes/runtimes.h"
#include "daemon/linux/service.h"
#include "protocol/times.h"

#include <malloc.h>
#include <stdlib.h>

#define READING_LIMIT 4
#define SETTLING_PAUSE_MS 10
#define SETTLING_LIMIT 100

const char platform_os[] = "linux";

/* A library may be on a file system that never answers, so the first scan does without it. */
static const struct attempts runtime_policy = {.at_first = {0, 2 * SECOND_MS},
                                               .after_success = {MINUTE_MS, FOREVER}};

struct platform {
    struct change_monitor *monitor;
    struct devices_reader devices;
    struct firmware firmware;

    bool rediscover_runtimes;
    struct attempts runtime_attempts;
    struct discovery runtime_discovery;
    struct installed_runtimes runtimes;

    struct arena last_arena;
    const struct scan *last_reading;
    unsigned lastingly_unsettled; /* see take_settled_reading */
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

/* The result shares text with the discoveries, so it is valid only until the next reading. */
static const struct scan *try_reading(struct platform *platform, struct arena *arena)
{
    if (firmware_error(&platform->firmware))
        firmware_read(&platform->firmware);
    update_runtimes(platform);

    struct scan *scan = arena_new(arena, struct scan);
    scan->power = platform->firmware.power;
    scan->source_unread = platform->firmware.source_unread;
    scan->profile_unread = platform->firmware.profile_unread;
    array_each (runtime, platform->runtimes)
        *array_add(arena, &scan->runtimes) = runtime->scanned;
    devices_read(&platform->devices, platform->firmware.asus, arena, scan);
    return reading_error(platform) ? NULL : scan;
}

/* NULL if it fails twice. Once is usual while a device is being removed. */
static const struct scan *take_reading(struct platform *platform, struct arena *arena)
{
    const struct scan *scan = try_reading(platform, arena);
    return scan ? scan : try_reading(platform, arena);
}

/* A driver may yet refuse to suspend, so this retries while more GPUs are unsettled than before. */
static const struct scan *take_settled_reading(struct platform *platform, struct arena *arena)
{
    for (int retries = 0;; retries++) {
        const struct scan *scan = take_reading(platform, arena);
        if (!scan)
            return NULL;
        unsigned unsettled = 0;
        array_each (gpu, platform->devices.found.gpus)
            unsettled += gpu->is_unsettled;
        if (!platform->last_reading || unsettled <= platform->lastingly_unsettled ||
            retries == SETTLING_LIMIT) {
            platform->lastingly_unsettled = unsettled;
            return scan;
        }
        uv_sleep(retries ? SETTLING_PAUSE_MS : 0);
    }
}

/*
 * A reading taken during a change mixes old and new values, so two in a row must agree. Firmware
 * that changed without an event may be the cause of that change, so it is asked too.
 */
static const struct scan *take_steady_reading(struct platform *platform, struct arena *arena,
                                              bool firmware_is_fresh)
{
    const struct scan *reading = take_settled_reading(platform, arena);
    for (int taken = 1;
         reading && taken < READING_LIMIT && !EQUAL(scan, reading, platform->last_reading);
         taken++) {
        arena_free(&platform->last_arena);
        platform->last_reading = COPY(&platform->last_arena, scan, reading);
        if (taken == 1 && !firmware_is_fresh)
            firmware_read(&platform->firmware);
        reading = take_settled_reading(platform, arena);
    }
    return reading;
}

const struct scan *platform_scan(struct platform *platform, struct arena *arena,
                                 enum scan_depth depth, const char **error)
{
    if (depth != SCAN_ROUTINE) {
        platform->devices.rediscover = platform->rediscover_runtimes = true;
        change_monitor_find_settings(platform->monitor);
    }
    bool announced = change_monitor_take_firmware_event(platform->monitor);
    if (depth == SCAN_THOROUGH && !announced)
        firmware_read(&platform->firmware);
    else
        firmware_update(&platform->firmware, announced);

    struct arena scratch = {0};
    const struct scan *reading =
        take_steady_reading(platform, &scratch, !platform->firmware.scans_skipped);
    reading = COPY(arena, scan, reading);
    arena_free(&scratch);
    *error = reading ? NULL : arena_text(arena, reading_error(platform));
    return reading;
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

/* One reading is enough, since a snapshot does not change. */
const struct scan *platform_scan_anew(struct arena *arena, const char **error)
{
    struct platform *platform = create_without_monitor();
    firmware_read(&platform->firmware);
    const struct scan *scan = COPY(arena, scan, take_reading(platform, arena));
    *error = scan ? NULL : arena_text(arena, reading_error(platform));
    platform_destroy(platform);
    return scan;
}

struct platform *platform_create(uv_loop_t *loop, void (*look_again)(void *), void *context)
{
#ifdef M_MMAP_THRESHOLD
    /* Otherwise glibc raises it after one large block, and then keeps megabytes that are free. */
    mallopt(M_MMAP_THRESHOLD, 256 * 1024);
#endif
    service_take_over();
    struct platform *platform = create_without_monitor();
    platform->monitor = change_monitor_create(loop, look_again, context);
    return platform;
}

void platform_listen_for_faults(struct platform *platform, struct fault_listener listener)
{
    change_monitor_listen_for_faults(platform->monitor, listener);
}

void platform_destroy(struct platform *platform)
{
    change_monitor_destroy(platform->monitor);
    devices_free(&platform->devices);
    firmware_free(&platform->firmware);
    attempts_free(&platform->runtime_attempts);
    discovery_clear(&platform->runtime_discovery);
    arena_free(&platform->last_arena);
    free(platform);
}
