#include "protocol/sleep_facts.h"

static const char *const kind_names[] = {NULL, "audio", "usb", "usb-c"};
static const struct schema function_kind_schema = {KEYWORD_SCHEMA(kind_names)};

static const char *const nvidia_sleep_names[] = {NULL,       "when-idle",           "when-closed",
                                                 "disabled", "disabled-by-default", "unsupported"};
static const struct schema nvidia_sleep_schema = {KEYWORD_SCHEMA(nvidia_sleep_names)};

static const char *const initramfs_names[] = {NULL, "update-initramfs", "mkinitcpio", "dracut"};
static const struct schema initramfs_tool_schema = {KEYWORD_SCHEMA(initramfs_names)};

static const struct field pci_power_fields[] = {
    {FIELD(pci_power, id), .presence = REQUIRED},
    {FIELD(pci_power, driver)},
    {ENUM_FIELD(pci_power, kind, function_kind)},
    {FIELD(pci_power, awake)},
    {FIELD(pci_power, sleep_allowed)},
    {FIELD(pci_power, powered_off)},
    {FIELD(pci_power, power_off_allowed)},
    {FIELD(pci_power, held_by_tlp), .presence = OPTIONAL},
    {FIELD(pci_power, codec_may_sleep), .presence = OPTIONAL},
};
static const struct schema pci_power_schema = {STRUCT_SCHEMA(pci_power, pci_power_fields),
                                               .name = "pci_power"};

static const struct field gpu_sleep_facts_fields[] = {
    {FIELD(gpu_sleep_facts, gpu), .presence = REQUIRED},
    {TIME_FIELD(gpu_sleep_facts, since)},
    {FIELD(gpu_sleep_facts, lit_displays), .presence = REQUIRED},
    {FIELD(gpu_sleep_facts, mux)},
    {FIELD(gpu_sleep_facts, demand)},
    {FIELD(gpu_sleep_facts, held_awake_when_open)},
    {FIELD(gpu_sleep_facts, unsupported)},
    {POINTER_FIELD(gpu_sleep_facts, function, pci_power)},
    {POINTER_FIELD(gpu_sleep_facts, bridge, pci_power)},
    {ARRAY_FIELD(gpu_sleep_facts, siblings, pci_power)},
    {ARRAY_FIELD(gpu_sleep_facts, inner_bridges, pci_power), .presence = OPTIONAL},
    {FIELD(gpu_sleep_facts, driver_setting)},
    {FIELD(gpu_sleep_facts, set_at_boot), .presence = OPTIONAL},
    {FIELD(gpu_sleep_facts, has_sleep_mode), .presence = OPTIONAL},
    {ENUM_FIELD(gpu_sleep_facts, nvidia_sleep, nvidia_sleep)},
    {FIELD(gpu_sleep_facts, memory_limit_bytes), .presence = OPTIONAL},
    {FIELD(gpu_sleep_facts, memory_used_bytes), .presence = OPTIONAL},
};
static const struct schema gpu_sleep_facts_schema = {
    STRUCT_SCHEMA(gpu_sleep_facts, gpu_sleep_facts_fields)};

static const struct field sleep_facts_fields[] = {
    {ARRAY_FIELD(sleep_facts, gpus, gpu_sleep_facts), .presence = REQUIRED},
    {ENUM_FIELD(sleep_facts, os, os), .presence = OPTIONAL},
    {FIELD(sleep_facts, audio_power_save)},
    {FIELD(sleep_facts, audio_controller_power_save)},
    {FIELD(sleep_facts, mux_file)},
    {FIELD(sleep_facts, tlp_runs), .presence = OPTIONAL},
    {FIELD(sleep_facts, tlp_holds_audio), .presence = OPTIONAL},
    {ENUM_FIELD(sleep_facts, initramfs_tool, initramfs_tool), .presence = OPTIONAL},
    {FIELD(sleep_facts, nvidia_module), .presence = OPTIONAL},
    {FIELD(sleep_facts, nvidia_is_open), .presence = OPTIONAL},
    {FIELD(sleep_facts, nvidia_avoids_gsp), .presence = OPTIONAL},
};
const struct schema sleep_facts_schema = {STRUCT_SCHEMA(sleep_facts, sleep_facts_fields),
                                          .name = "sleep_facts"};

bool driver_allows_sleep_itself(const struct driver *driver)
{
    return driver_is(driver, "amdgpu") || driver_is(driver, "radeon") ||
           driver_is(driver, "nouveau");
}

void sleep_facts_take_scan(struct arena *arena, struct gpu_sleep_facts *facts,
                           const struct scanned_gpu *gpu)
{
    facts->gpu = gpu->id;
    facts->mux = gpu->mux;
    facts->demand = gpu->demand;
    facts->unsupported = gpu->sleep_unsupported;
    facts->lit_displays = (struct texts){0};
    array_each (display, gpu->displays)
        if (display->lit && display->name)
            *array_add(arena, &facts->lit_displays) = display->name;
}

struct sleep_facts *sleep_facts_of_scan(struct arena *arena, const struct scan *scan)
{
    struct sleep_facts *facts = arena_new(arena, struct sleep_facts);
    array_each (gpu, scan->gpus)
        sleep_facts_take_scan(arena, array_add(arena, &facts->gpus), gpu);
    return facts;
}
