/* Readings of the Mac that the daemon runs on. */
#include "daemon/platform.h"

#include "daemon/darwin/mac.h"
#include "protocol/times.h"

#include <stdlib.h>

#define KEY_MILLIAMPS "InstantAmperage" /* negative while it drains */
#define KEY_MILLIVOLTS "Voltage"
#define MOST_WATTS 500
#define BATTERY_PERIOD_MS MINUTE_MS /* how often the system asks the battery */

struct platform {
    struct apple_listener *listener;
    struct mac mac;
    struct arena last_arena;
    const struct scan *last;
    int64_t unchanged_since_ms;
    int64_t switching_since_ms; /* 0 while it is not */
};

const char platform_os[] = MAC_OS;

static const struct registry_query batteries = {
    .class_name = "AppleSmartBattery",
    .keys = KEYS(KEY_MILLIAMPS, KEY_MILLIVOLTS),
};

static cJSON *ask_apple(struct mac_question question)
{
    switch (question.topic) {
    case MAC_ENTRIES:
        return apple_find_entries(question.query);
    case MAC_POWER_SOURCE:
        return apple_power_source();
    case MAC_ENERGY_SETTINGS:
        return apple_energy_settings();
    case MAC_SYSTEM_BUILD:
        return apple_system_build();
    case MAC_MEMORY_SIZE:
        return apple_memory_size();
    case MAC_VARIABLE:
        return apple_variable(question.subject);
    case MAC_FILE_STAMP:
        return apple_file_stamp(question.subject);
    }
    return NULL;
}

const struct scan *platform_scan_anew(struct arena *arena, const char **error)
{
    return mac_scan_once(arena, ask_apple, error);
}

struct machine_reading platform_read(struct platform *platform, struct arena *arena,
                                     enum read_depth depth)
{
    (void)depth; /* every reading is complete */
    struct machine_reading reading = mac_read(arena, &platform->mac);
    if (!reading.scan)
        return reading;
    int64_t now_ms = apple_uptime_ms();
    if (!reading.switching)
        platform->switching_since_ms = 0;
    else if (!platform->switching_since_ms)
        platform->switching_since_ms = now_ms;
    else
        reading.switching_ms = now_ms - platform->switching_since_ms;
    if (!EQUAL(scan, reading.scan, platform->last)) {
        arena_free(&platform->last_arena);
        platform->last = COPY(&platform->last_arena, scan, reading.scan);
        platform->unchanged_since_ms = now_ms;
    }
    return reading;
}

/* Soon after a change, the battery's figure may still be that of the state before. */
struct number platform_battery_watts(struct platform *platform)
{
    if (apple_uptime_ms() - platform->unchanged_since_ms <= BATTERY_PERIOD_MS)
        return (struct number){0};
    cJSON *found = apple_find_entries(&batteries);
    const cJSON *battery = json_first(found);
    double watts =
        -json_number(battery, KEY_MILLIAMPS, NAN) * json_number(battery, KEY_MILLIVOLTS, NAN) / 1e6;
    cJSON_Delete(found);
    return number_of(watts > 0 && watts < MOST_WATTS ? watts : NAN);
}

struct platform *platform_create(uv_loop_t *loop, void (*look_again)(void *), void *context)
{
    struct platform *platform = xcalloc(1, sizeof *platform);
    platform->mac.source = ask_apple;
    platform->listener = apple_listen(loop, look_again, context);
    return platform;
}

void platform_destroy(struct platform *platform)
{
    mac_free(&platform->mac);
    apple_stop_listening(platform->listener);
    arena_free(&platform->last_arena);
    free(platform);
}
