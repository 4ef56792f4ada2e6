/*
 * The values whose every read is a call into the firmware: the power source, the platform profile
 * and ASUS's settings. They are read seldom, and one that cannot be read stays as it was.
 */
#pragma once

#include "daemon/linux/attempt.h"
#include "daemon/linux/power/mux.h"
#include "daemon/linux/power/power.h"

enum firmware_part { PART_SOURCE, PART_PROFILE, PART_ASUS, FIRMWARE_PART_COUNT };

struct firmware {
    struct power power;
    bool source_unread, profile_unread;
    struct asus_settings asus;

    struct attempts attempts[FIRMWARE_PART_COUNT];
    struct discovery discovery;
    struct power_supplies supplies;
    unsigned scans_skipped, scans_to_follow;
    int64_t asus_read_ms;
};

void firmware_init(struct firmware *firmware);
void firmware_free(struct firmware *firmware);

/* Reads every value now. */
void firmware_read(struct firmware *firmware);

/* Call it once for each scan, to read what is due. `announced` is for an event of the firmware. */
void firmware_update(struct firmware *firmware, bool announced);

/* NULL once every value has been read; until then, why one has not. */
const char *firmware_error(const struct firmware *firmware);
