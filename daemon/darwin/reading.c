/* One reading of a Mac. Every system builds this, to replay a Mac's bug report. */
#include "daemon/darwin/mac.h"

#include "daemon/darwin/property.h"

#define ENTRY_LIMIT 256 /* each GPU is compared with each display */

static const struct registry_query pci_gpus = {
    .class_name = "IOPCIDevice",
    .io_name = "display",
    .keys = KEYS(KEY_PCI_ADDRESS, KEY_MODEL, KEY_VENDOR_ID, KEY_DEVICE_ID, KEY_MEMORY_MB,
                 KEY_MEMORY_BYTES),
    .inherited_key = KEY_THUNDERBOLT,
};
static const struct registry_query accelerators = {
    .class_name = "IOAccelerator",
    .keys = KEYS(KEY_DRIVER_NAME, KEY_DRIVER_VERSION, KEY_GRAPHICS_CONTROL, KEY_MODEL,
                 KEY_VENDOR_ID, KEY_MEMORY_MB, KEY_CORE_COUNT),
};
static const struct registry_query displays = {
    .class_name = "IODisplay",
    .keys = KEYS(KEY_CONNECT_FLAGS, KEY_EDID, KEY_POWER_MANAGEMENT),
    .inherited_key = KEY_BOOT_DISPLAY,
};
static const struct registry_query framebuffers = {
    .class_name = "IOMobileFramebuffer",
    .keys = KEYS(KEY_DISPLAY_ATTRIBUTES, KEY_EXTERNAL, KEY_POWER_MANAGEMENT),
};

/* Its driver is closed, and may bring a property up to date only when all of them are copied. */
const struct registry_query muxes_query = {
    .class_name = "AppleMuxControl",
    .keys = KEYS(KEY_ACTIVE_GPU, KEY_ACTIVE_POLICY, KEY_TASK_LIST, KEY_EXTERNAL_DISPLAY,
                 KEY_TIME_ON_INTEGRATED),
    .copy_whole = true,
};

static struct power describe_power(const struct mac *mac)
{
    static const enum power_profile profiles[] = {PROFILE_BALANCED, PROFILE_LOW_POWER,
                                                  PROFILE_PERFORMANCE};
    uint64_t mode = (uint64_t)property_integer(mac->energy_settings, "LowPowerMode");
    struct power power = {.profile = mode < COUNT(profiles) ? profiles[mode] : PROFILE_UNKNOWN};
    const char *source = cJSON_GetStringValue(mac->power_source);
    if (text_equal(source, "Battery Power") || text_equal(source, "UPS Power"))
        power.source = SOURCE_BATTERY;
    else if (text_equal(source, "AC Power"))
        power.source = SOURCE_AC;
    return power;
}

static struct machine_reading describe(struct arena *arena, const struct mac *mac)
{
    const cJSON *lists[] = {mac->pci_gpus, mac->accelerators, mac->displays, mac->framebuffers,
                            mac->muxes};
    for (size_t i = 0; i < COUNT(lists); i++) {
        if (!lists[i])
            return (struct machine_reading){.error = "the I/O Registry does not answer"};
        if (cJSON_GetArraySize(lists[i]) > ENTRY_LIMIT)
            return (struct machine_reading){
                .error = "the I/O Registry has over 256 entries of one class"};
    }
    struct scan found = {
        .gpus = describe_gpus(arena, mac),
        .power = describe_power(mac),
        .runtimes = describe_runtimes(arena, mac),
        .ignores_vulkan = true,
    };
    bool switching = add_switching(arena, &found, mac);
    array_each (gpu, found.gpus)
        if (gpu->state == STATE_UNKNOWN)
            gpu->state = STATE_AWAKE;
    if (!found.runtimes.known)
        return (struct machine_reading){.error =
                                            "the libraries of CUDA and OpenCL cannot be examined"};
    return (struct machine_reading){COPY(arena, scan, &found), .switching = switching};
}

static void replace(cJSON **value, cJSON *new_value)
{
    cJSON_Delete(*value);
    *value = new_value;
}

/* A Mac never loses these values, so no answer means only that the service is restarting. */
static void update(cJSON **value, cJSON *new_value)
{
    if (new_value && !cJSON_IsNull(new_value))
        replace(value, new_value);
    else
        cJSON_Delete(new_value);
}

static cJSON *find_entries(const struct mac *mac, const struct registry_query *query)
{
    return mac_ask(mac->source, (struct mac_question){MAC_ENTRIES, query->class_name, query});
}

static cJSON *ask_for(const struct mac *mac, enum mac_topic topic)
{
    return mac_ask(mac->source, (struct mac_question){topic, .subject = ""});
}

struct machine_reading mac_read(struct arena *arena, struct mac *mac)
{
    replace(&mac->pci_gpus, find_entries(mac, &pci_gpus));
    replace(&mac->accelerators, find_entries(mac, &accelerators));
    replace(&mac->displays, find_entries(mac, &displays));
    replace(&mac->framebuffers, find_entries(mac, &framebuffers));
    replace(&mac->muxes, find_entries(mac, &muxes_query));
    update(&mac->power_source, ask_for(mac, MAC_POWER_SOURCE));
    update(&mac->energy_settings, ask_for(mac, MAC_ENERGY_SETTINGS));
    update(&mac->system_build, ask_for(mac, MAC_SYSTEM_BUILD));
    update(&mac->memory_size, ask_for(mac, MAC_MEMORY_SIZE));
    return describe(arena, mac);
}

void mac_free(struct mac *mac)
{
    cJSON *parts[] = {mac->pci_gpus,        mac->accelerators, mac->displays,
                      mac->framebuffers,    mac->muxes,        mac->power_source,
                      mac->energy_settings, mac->system_build, mac->memory_size};
    for (size_t i = 0; i < COUNT(parts); i++)
        cJSON_Delete(parts[i]);
}

const struct scan *mac_scan_once(struct arena *arena, mac_source *source, const char **error)
{
    struct mac mac = {.source = source};
    struct machine_reading reading = mac_read(arena, &mac);
    mac_free(&mac);
    *error = reading.error;
    return reading.scan;
}

const struct scan *platform_replay_mac(struct arena *arena, const char **error)
{
    return mac_scan_once(arena, NULL, error);
}
