#include "daemon/linux/power/power.h"

#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"

#define CLASS "/sys/class/power_supply"
#define MICRO 1e-6
#define MOST_WATTS 1000 /* more is firmware's way to say unknown */

static bool is_battery(const char *supply)
{
    struct short_text type = file_line(supply, "type");
    return *type.text ? text_equal(type.text, "Battery") : !file_exists(supply, "online");
}

/* Older drivers of mice, pens and game pads leave the scope out. */
static bool powers_a_peripheral(const char *supply)
{
    static const char *const prefixes[] = {"hid", "wacom", "sony_controller", "wiimote"};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (text_starts_with(path_name(supply), prefixes[i]))
            return true;
    return file_is(supply, "scope", "Device");
}

struct power_supplies power_discover(struct discovery *discovery)
{
    discovery_depends_on(discovery, folder_hash, CLASS);
    struct power_supplies supplies = {0};
    struct texts entries = folder_list(&discovery->arena, CLASS);
    array_each (entry, entries) {
        struct path supply = path_resolved(path_of(CLASS "/%s", *entry).text);
        if (!*supply.text || powers_a_peripheral(supply.text))
            continue;
        struct texts *list = is_battery(supply.text) ? &supplies.batteries
                             : text_starts_with(file_line(supply.text, "type").text, "USB")
                                 ? &supplies.ports
                                 : &supplies.chargers;
        *array_add(&discovery->arena, list) = arena_text(&discovery->arena, supply.text);
    }
    return supplies;
}

static bool is_idle(const char *battery, const char *status)
{
    static const char *const idle[] = {"Charging", "Not charging", "Full"};
    return text_index(status, idle, COUNT(idle)) >= 0 || file_is(battery, "present", "0");
}

struct battery_signs {
    bool present, discharging, charging, idle;
};

/* Asking a battery is slow, so a charger that is online goes first. */
static struct battery_signs ask_batteries(struct texts batteries)
{
    struct battery_signs signs = {0};
    array_each (battery, batteries) {
        if (file_is(*battery, "present", "0"))
            continue;
        struct short_text status = file_line(*battery, "status");
        signs.present = true;
        signs.discharging |= text_equal(status.text, "Discharging");
        signs.charging |= text_equal(status.text, "Charging");
        signs.idle |= is_idle(*battery, status.text);
    }
    return signs;
}

/* Unknown if none of them answers. */
static enum tristate any_is_online(struct texts supplies)
{
    enum tristate found = UNKNOWN;
    array_each (supply, supplies) {
        double online = file_number(*supply, "online");
        if (online > 0)
            return YES;
        found = online == 0 ? NO : found;
    }
    return found;
}

/* Some USB-C ports read online while they charge a phone. Their role is then "[source] sink". */
static bool only_gives_power(const char *supply)
{
    struct arena scratch = {0};
    struct path folder = path_of("%s/device/typec", supply);
    struct texts ports = folder_list(&scratch, folder.text);
    bool gives = ports.count > 0;
    array_each (port, ports)
        gives =
            gives &&
            text_contains(file_line(path_of("%s/%s", folder.text, *port).text, "power_role").text,
                          "[source]");
    arena_free(&scratch);
    return gives;
}

static bool carries_current(struct texts batteries)
{
    array_each (battery, batteries)
        if (fabs(file_number(*battery, "power_now")) > 0 ||
            fabs(file_number(*battery, "current_now")) > 0)
            return true;
    return false;
}

/*
 * A port can stay online after its cable is pulled, and a full battery can say that it discharges.
 * So only a current out of the battery overrules the port.
 */
static bool port_supplies_power(const struct power_supplies *supplies, bool discharging)
{
    array_each (port, supplies->ports)
        if (file_number(*port, "online") > 0 && !only_gives_power(*port))
            return !discharging || !carries_current(supplies->batteries);
    return false;
}

enum power_source power_read_source(const struct power_supplies *supplies)
{
    enum tristate mains = supplies->batteries.count ? any_is_online(supplies->chargers) : YES;
    if (mains == YES)
        return SOURCE_AC;
    struct battery_signs signs = ask_batteries(supplies->batteries);
    if (!signs.present || port_supplies_power(supplies, signs.discharging))
        return SOURCE_AC;
    if (signs.discharging)
        return SOURCE_BATTERY;
    /* The kernel may not know the charger that is in use. */
    if (signs.charging || (signs.idle && mains == UNKNOWN))
        return SOURCE_AC;
    return mains == NO || any_is_online(supplies->ports) == NO ? SOURCE_BATTERY : SOURCE_UNKNOWN;
}

enum power_profile power_read_profile(void)
{
    return parse_profile(file_line(ACPI_FOLDER, "platform_profile").text);
}

/* Some drivers give a negative figure while discharging. */
static double read_battery_watts(const char *battery)
{
    double watts = fabs(file_number(battery, "power_now")) * MICRO;
    if (watts > 0)
        return watts;
    double amperes = fabs(file_number(battery, "current_now")) * MICRO;
    return isnan(amperes) ? watts : amperes * file_number(battery, "voltage_now") * MICRO;
}

double power_read_drain(const struct power_supplies *supplies)
{
    double watts = 0;
    array_each (battery, supplies->batteries)
        if (!is_idle(*battery, file_line(*battery, "status").text))
            watts += read_battery_watts(*battery);
    return watts > 0 && watts < MOST_WATTS ? watts : NAN;
}
