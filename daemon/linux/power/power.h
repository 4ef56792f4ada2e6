/* The power source and the platform profile. */
#pragma once

#include "daemon/linux/discovery.h"
#include "protocol/state.h"

#define ACPI_FOLDER "/sys/firmware/acpi"

/* The folders of the machine's own supplies, without those of peripherals. */
struct power_supplies {
    struct texts batteries, chargers;
    struct texts ports; /* USB, which carries power in either direction */
};

struct power_supplies power_discover(struct discovery *discovery);

/* These call into the firmware. */
enum power_source power_read_source(const struct power_supplies *supplies);
enum power_profile power_read_profile(void);
double power_read_drain(const struct power_supplies *supplies); /* in watts; NAN if unknown */
