#include "daemon/linux/devices/sysfs_gpu.h"

/* Drivers that ship with the kernel have no version of their own. */
static const struct driver *discover_driver(const char *path, struct discovery *discovery)
{
    discovery_depends_on(discovery, hash_link, path_of("%s/driver", path).text);
    struct short_text name = file_link(path, "driver");
    if (!*name.text)
        return NULL;

    struct short_text module = file_link(path, "driver/module");
    struct path folder = path_of("/sys/module/%s", *module.text ? module.text : name.text);
    discovery_depends_on(discovery, hash_line, path_of("%s/version", folder.text).text);
    struct short_text version = file_line(folder.text, "version");

    struct driver *driver = arena_new(&discovery->arena, struct driver);
    driver->name = arena_text(&discovery->arena, name.text);
    driver->version = arena_text(&discovery->arena, *version.text ? version.text : NULL);
    return driver;
}

struct sysfs_gpu *sysfs_gpus_add(struct sysfs_gpus *gpus, const char *id, const char *path,
                                 struct discovery *discovery)
{
    struct sysfs_gpu *gpu = array_add(&discovery->arena, gpus);
    gpu->fixed.id = arena_text(&discovery->arena, id);
    gpu->fixed.syspath = arena_text(&discovery->arena, path);
    gpu->fixed.driver = discover_driver(path, discovery);
    gpu->fixed.nodes.known = true;
    /* Without a driver, that time may have been spent at full power. */
    gpu->has_slept = gpu->fixed.driver && file_number(path, "power/runtime_suspended_time") > 0;
    return gpu;
}

/* It changes at login, when the local user is given access. */
static bool is_accessible(const struct scanned_gpu *gpu)
{
    if (driver_is(gpu->driver, "nvidia"))
        return !file_is_denied("/dev", "nvidiactl");
    array_each (node, gpu->nodes)
        if (text_starts_with(*node, "renderD"))
            return !file_is_denied("/dev/dri", *node);
    return true;
}

/*
 * boot_vga moves with a mux, so every scan reads it. But where the firmware's display is on a
 * device that is not VGA, the kernel gives boot_vga to some other.
 */
struct scanned_gpus sysfs_gpus_read(struct arena *arena, struct sysfs_gpus gpus)
{
    const struct sysfs_gpu *boot = NULL;
    array_each (gpu, gpus)
        if (!boot && gpu->has_boot_display && !gpu->has_boot_vga)
            boot = gpu;

    bool has_panel = displays_include_panel(gpus);
    bool any_in_use = false;
    struct scanned_gpus scanned = {.known = true};
    array_each (gpu, gpus) {
        struct scanned_gpu *now = array_add(arena, &scanned);
        *now = gpu->fixed;
        now->boot =
            boot ? gpu == boot : gpu->has_boot_vga && file_is(now->syspath, "boot_vga", "1");
        now->accessible = tristate_of(is_accessible(now));
        any_in_use |= displays_read(arena, gpu, now);
        sleep_read(arena, gpu, has_panel, now);
    }
    displays_allow_for_firmware(scanned);
    if (!any_in_use)
        displays_allow_for_nvidia(scanned);
    return scanned;
}
