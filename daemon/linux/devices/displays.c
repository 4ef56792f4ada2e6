/* The displays on each GPU's connectors, and which of them are lit. */
#include "daemon/linux/devices/sysfs_gpu.h"

static bool is_builtin(const char *connector)
{
    static const char *const types[] = {"eDP-", "LVDS-", "DSI-", "DPI-"};
    for (size_t i = 0; i < COUNT(types); i++)
        if (text_starts_with(connector, types[i]))
            return true;
    return false;
}

/* A connector that cannot detect a display counts while it is in use. Returns whether it is. */
static bool read_connector(struct arena *arena, const struct connector *connector,
                           struct displays *displays)
{
    struct short_text status = file_line(connector->folder, "status");
    if (!*status.text)
        return false;
    displays->known = true;
    if (text_equal(status.text, "disconnected"))
        return false;
    struct short_text use = file_line(connector->folder, "enabled");
    bool enabled = text_equal(use.text, "enabled");
    if (!enabled && !text_equal(status.text, "connected"))
        return false;
    struct short_text dpms = file_line(connector->folder, "dpms");
    bool lit = *dpms.text ? text_equal(dpms.text, "On") && (enabled || !*use.text) : enabled;
    *array_add(arena, displays) = (struct display){
        .name = connector->name, .builtin = is_builtin(connector->name), .lit = lit};
    return enabled || lit;
}

bool displays_read(struct arena *arena, const struct sysfs_gpu *gpu, struct scanned_gpu *now)
{
    /* A VGA device with a driver but no connectors may show displays that sysfs does not list. */
    bool may_show_more = (gpu->is_vga && now->driver) || gpu->has_framebuffer;
    now->displays.known = !gpu->connectors.count && !may_show_more;
    bool in_use = false;
    array_each (connector, gpu->connectors)
        in_use |= read_connector(arena, connector, &now->displays);
    array_each (display, now->displays)
        if (!display->builtin && now->kind == KIND_DISCRETE)
            now->demand = DEMAND_EXTERNAL_DISPLAY;
    return in_use && now->kind != KIND_BMC;
}

bool displays_include_panel(struct sysfs_gpus gpus)
{
    array_each (gpu, gpus)
        array_each (connector, gpu->connectors)
            if (is_builtin(connector->name))
                return true;
    return false;
}

/* The kernel removes the device when a driver takes the boot GPU over. */
static bool has_firmware_framebuffer(void)
{
    static const char *const names[] = {"simple-framebuffer.0", "efi-framebuffer.0",
                                        "vesa-framebuffer.0"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (file_exists("/sys/bus/platform/devices", names[i]))
            return true;
    return false;
}

/* Without a driver the boot GPU may still show the firmware's picture. */
void displays_allow_for_firmware(struct scanned_gpus gpus)
{
    bool any_driver = false;
    array_each (gpu, gpus)
        any_driver = any_driver || gpu->driver;
    array_each (gpu, gpus)
        if (gpu->boot && !gpu->driver && (!any_driver || has_firmware_framebuffer()))
            gpu->displays = (struct displays){0};
}

static size_t count_panels(struct scanned_gpus gpus)
{
    size_t count = 0;
    array_each (gpu, gpus)
        array_each (display, gpu->displays)
            count += display->builtin;
    return count;
}

/*
 * NVIDIA's X11 driver sets modes without DRM, so its connectors read `disabled` while they show a
 * picture. That cannot tell which of two GPUs has the panel, if both list it.
 */
void displays_allow_for_nvidia(struct scanned_gpus gpus)
{
    bool panel_is_shared = count_panels(gpus) > 1;
    array_each (gpu, gpus)
        if (driver_is(gpu->driver, "nvidia") && gpu->state == STATE_AWAKE)
            array_each (display, gpu->displays)
                display->lit = !display->builtin || !panel_is_shared;
}
