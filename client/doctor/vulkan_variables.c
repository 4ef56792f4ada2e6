/* The rule about variables in the caller's environment that hide a GPU from Vulkan. */
#include "client/doctor/rules.h"

#include "protocol/drivers.h"
#include "protocol/pci.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

bool is_vulkan_driver_of(const struct runtime *runtime, const struct gpu *gpu)
{
    return runtime->api == API_VULKAN && texts_contain(runtime->gpus, gpu->id) &&
           api_driver_find(API_VULKAN, runtime->name, runtime->library);
}

/* NULL if it is unset or empty. */
static const char *value_of(const struct check *check, const char *variable)
{
    const char *value = check->caller->variable(variable);
    return value && *value ? value : NULL;
}

static char *lower_case(struct arena *arena, const char *text)
{
    char *copy = arena_text(arena, text);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return copy;
}

static bool any_pattern_fits(struct arena *arena, const char *patterns, const char *name)
{
    for (char *rest = lower_case(arena, patterns), *pattern; (pattern = strsep(&rest, ","));)
        if (text_equal(pattern, "~all~") || fnmatch(pattern, lower_case(arena, name), 0) == 0)
            return true;
    return false;
}

/* The variable that makes the loader skip this manifest, or NULL. Selecting outranks disabling. */
static const char *manifest_filter(const struct check *check, const char *path)
{
    const char *name = path_name(path);
    const char *selected = value_of(check, "VK_LOADER_DRIVERS_SELECT");
    const char *disabled = value_of(check, "VK_LOADER_DRIVERS_DISABLE");
    if (selected)
        return any_pattern_fits(check->arena, selected, name) ? NULL : "VK_LOADER_DRIVERS_SELECT";
    return disabled && any_pattern_fits(check->arena, disabled, name) ? "VK_LOADER_DRIVERS_DISABLE"
                                                                      : NULL;
}

/* `filter` is set if a variable made the loader skip one of its manifests. */
static bool caller_loads(const struct check *check, const struct runtime *runtime,
                         const char **filter)
{
    array_each (manifest, check->caller->manifests) {
        if (manifest->foreign || !check->caller->same_file(manifest->library, runtime->library))
            continue;
        *filter = manifest_filter(check, manifest->path);
        if (!*filter)
            return true;
    }
    return false;
}

/* Whether a list such as "0x10de,0x8000:0x8086" is set and lacks the hexadecimal `id`. */
static bool ranges_exclude(struct arena *arena, const char *ranges, const char *id)
{
    if (!ranges || !id)
        return false;
    unsigned long wanted = strtoul(id, NULL, 16);
    for (char *rest = arena_text(arena, ranges), *range; (range = strsep(&rest, ","));) {
        unsigned long first = strtoul(range, &range, 0);
        if (wanted >= first && wanted <= (*range == ':' ? strtoul(range + 1, NULL, 0) : first))
            return false;
    }
    return true;
}

/* Mesa's layer puts a GPU first, given its ids or address, and with a "!" it hides the rest. */
static bool mesa_choice_excludes(const struct check *check, const char *choice)
{
    const struct gpu *gpu = check->gpu;
    char address[PCI_ADDRESS_SIZE];
    const char *forced = value_of(check, "MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE");
    if (!choice || value_of(check, "NODEVICE_SELECT") ||
        !(strchr(choice, '!') || text_equal(forced, "1")))
        return false;
    char *name = arena_printf(check->arena, "%.*s", (int)strcspn(choice, "!"), choice);
    if (text_starts_with(name, "pci-"))
        return pci_address_parse(name, address) && !text_equal(address, gpu->id);
    unsigned long vendor = strtoul(name, &name, 16);
    return *name == ':' && gpu->vendor_id && gpu->device_id &&
           (vendor != strtoul(gpu->vendor_id, NULL, 16) ||
            strtoul(name + 1, NULL, 16) != strtoul(gpu->device_id, NULL, 16));
}

/* NVIDIA's layer comes with its driver, and runs only under __NV_PRIME_RENDER_OFFLOAD. */
static bool nvidia_layer_excludes(const struct check *check)
{
    bool installed = false;
    array_each (gpu, check->state->gpus)
        installed |= driver_is(gpu->driver, "nvidia") && gpu->supports[API_VULKAN] != NO;
    return installed && text_equal(value_of(check, "__NV_PRIME_RENDER_OFFLOAD"), "1") &&
           text_equal(value_of(check, "__VK_LAYER_NV_optimus"),
                      text_equal(check->gpu->vendor_id, VENDOR_NVIDIA) ? "non_NVIDIA_only"
                                                                       : "NVIDIA_only");
}

/* The variable that hides the GPU even though its driver is loaded, or NULL. */
static const char *device_filter(const struct check *check)
{
    const char *vendors = "VK_LOADER_VENDOR_ID_FILTER", *devices = "VK_LOADER_DEVICE_ID_FILTER";
    const char *mesa =
        value_of(check, "MESA_VK_DEVICE_SELECT") ? "MESA_VK_DEVICE_SELECT" : "DRI_PRIME";
    if (ranges_exclude(check->arena, value_of(check, vendors), check->gpu->vendor_id))
        return vendors;
    if (ranges_exclude(check->arena, value_of(check, devices), check->gpu->device_id))
        return devices;
    if (mesa_choice_excludes(check, value_of(check, mesa)))
        return mesa;
    return nvidia_layer_excludes(check) ? "__VK_LAYER_NV_optimus" : NULL;
}

static void say_hidden_by(struct check *check, const char *variable)
{
    say(check, "Your %s='%s' hides it from Vulkan programs.", variable,
        check->caller->variable(variable));
}

static void advise_unset(struct check *check, const char *variable)
{
    advise(check,
           "Unset %s, here and wherever it is set, such as your profile or "
           "/etc/environment.",
           variable);
    add_step(check, "unset %s", variable);
}

/* Without the newer variable, the older would take its place. */
void advise_unset_override(struct check *check)
{
    const char *variable = check->caller->vulkan_override;
    advise_unset(check, variable);
    if (!text_equal(variable, "VK_ICD_FILENAMES") && check->caller->variable("VK_ICD_FILENAMES"))
        add_step(check, "unset VK_ICD_FILENAMES");
}

static void cure_unfound(struct check *check, const struct runtime *runtime)
{
    const char *added = value_of(check, "VK_ADD_DRIVER_FILES");
    if (check->caller->vulkan_override) {
        say_hidden_by(check, check->caller->vulkan_override);
        advise_unset_override(check);
    } else if (text_starts_with(runtime->manifest, "/usr/share/") &&
               value_of(check, "XDG_DATA_DIRS")) {
        say_hidden_by(check, "XDG_DATA_DIRS");
        advise(check, "Add /usr/share to it, here and wherever it is set.");
        add_step(check, "export XDG_DATA_DIRS=\"$XDG_DATA_DIRS:/usr/share\"");
    } else {
        say(check,
            "Your Vulkan programs will not find it. The daemon's environment leads to its "
            "driver, %s, and yours does not.",
            runtime->manifest);
        advise(check, "Add that file to VK_ADD_DRIVER_FILES, here and in your profile.");
        add_step(check, "export VK_ADD_DRIVER_FILES=%s",
                 added ? arena_printf(check->arena, "%s:%s", added, runtime->manifest)
                       : runtime->manifest);
    }
}

/* Until a driver has offered the GPU, those that are made for it count. */
static bool is_way_to(const struct runtime *runtime, const struct gpu *gpu)
{
    struct devices devices = gpu->devices[API_VULKAN];
    if (!runtime->manifest || !runtime->library)
        return false;
    return devices.count ? array_find(devices, runtime, runtime->name) != NULL
                         : is_vulkan_driver_of(runtime, gpu);
}

void vulkan_gpu_hidden(struct check *check)
{
    const struct runtime *driver = NULL;
    const char *filter = NULL;
    bool loaded = false;
    array_each (runtime, check->state->runtimes) {
        if (!is_way_to(runtime, check->gpu))
            continue;
        driver = runtime;
        loaded = loaded || caller_loads(check, runtime, &filter);
    }
    if (!driver || check->inspection->os != OS_LINUX)
        return;
    if (loaded)
        filter = device_filter(check);
    if (filter) {
        say_hidden_by(check, filter);
        advise_unset(check, filter);
    } else if (!loaded) {
        cure_unfound(check, driver);
    }
}
