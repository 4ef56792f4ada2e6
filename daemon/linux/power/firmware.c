#include "daemon/linux/power/firmware.h"

#include "protocol/times.h"

#define SCANS_PER_POLL 10
#define SCANS_AFTER_EVENT 3 /* an event may come before the new value */
#define ASUS_PERIOD_MS MINUTE_MS

/* Some firmware fails every call, and that must not hold up the first scan. */
static const struct attempts policy = {.at_first = {0, 0}, .after_success = {MINUTE_MS, MINUTE_MS}};

void firmware_init(struct firmware *firmware)
{
    *firmware = (struct firmware){.source_unread = true, .profile_unread = true};
    for (size_t part = 0; part < FIRMWARE_PART_COUNT; part++)
        firmware->attempts[part] = policy;
}

void firmware_free(struct firmware *firmware)
{
    for (size_t part = 0; part < FIRMWARE_PART_COUNT; part++)
        attempts_free(&firmware->attempts[part]);
    discovery_clear(&firmware->discovery);
}

static bool has_failures(const struct attempts *attempts)
{
    return attempts->error || attempts->failing.count;
}

static void read_source(struct firmware *firmware)
{
    struct attempts *attempts = &firmware->attempts[PART_SOURCE];
    attempt_begin(attempts);
    bool rediscover = has_failures(attempts) || discovery_is_outdated(&firmware->discovery);
    if (rediscover) {
        discovery_clear(&firmware->discovery);
        firmware->supplies = power_discover(&firmware->discovery);
    }
    enum power_source source = power_read_source(&firmware->supplies);
    if (attempt_end(attempts, rediscover))
        firmware->power.source = source;
    firmware->source_unread &= !firmware->power.source && has_failures(attempts);
}

static void read_profile(struct firmware *firmware)
{
    attempt_begin(&firmware->attempts[PART_PROFILE]);
    enum power_profile profile = power_read_profile();
    if (attempt_end(&firmware->attempts[PART_PROFILE], true))
        firmware->power.profile = profile;
    firmware->profile_unread &=
        !firmware->power.profile && has_failures(&firmware->attempts[PART_PROFILE]);
}

static void read_asus(struct firmware *firmware)
{
    attempt_begin(&firmware->attempts[PART_ASUS]);
    struct asus_settings settings = mux_read_asus_settings();
    if (attempt_end(&firmware->attempts[PART_ASUS], true))
        firmware->asus = settings;
    firmware->asus_read_ms = steady_clock_ms();
}

static void read_power(struct firmware *firmware)
{
    read_source(firmware);
    read_profile(firmware);
    firmware->scans_skipped = 0;
}

void firmware_read(struct firmware *firmware)
{
    discovery_clear(&firmware->discovery);
    read_power(firmware);
    read_asus(firmware);
}

void firmware_update(struct firmware *firmware, bool announced)
{
    if (announced) {
        firmware->scans_to_follow = SCANS_AFTER_EVENT;
        firmware_read(firmware);
    } else if (firmware->scans_to_follow) {
        firmware->scans_to_follow--;
        read_power(firmware);
    } else if (++firmware->scans_skipped >= SCANS_PER_POLL) {
        read_power(firmware);
    }
    if (steady_clock_ms() - firmware->asus_read_ms >= ASUS_PERIOD_MS)
        read_asus(firmware);
}

const char *firmware_error(const struct firmware *firmware)
{
    for (size_t part = 0; part < FIRMWARE_PART_COUNT; part++)
        if (!firmware->attempts[part].succeeded)
            return firmware->attempts[part].error;
    return NULL;
}
