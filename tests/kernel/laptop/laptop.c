// SPDX-License-Identifier: MIT
/*
 * A kernel module that makes a laptop of a QEMU guest. It gives two emulated PCI devices the ids of
 * an Intel GPU and a Radeon, and drives them. They draw nothing. The Radeon wakes where amdgpu's
 * does: for an open, a close, an ioctl, a sensor and a display.
 */
#include <drm/drm_atomic_helper.h>
#include <drm/drm_drv.h>
#include <drm/drm_edid.h>
#include <drm/drm_encoder.h>
#include <drm/drm_file.h>
#include <drm/drm_fourcc.h>
#include <drm/drm_gem_framebuffer_helper.h>
#include <drm/drm_gem_shmem_helper.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_modeset_helper_vtables.h>
#include <drm/drm_probe_helper.h>
#include <linux/delay.h>
#include <linux/hwmon.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/pm_runtime.h>

#define RESUME_MS 400
#define IDLE_DELAY_MS 1000
#define WIDTH 640
#define HEIGHT 480

/* One output each. A write to its `status` in sysfs plugs a monitor in. */
struct card {
    struct drm_device drm;
    struct drm_plane plane;
    struct drm_crtc crtc;
    struct drm_encoder encoder;
    struct drm_connector connector;
};

static struct device *radeon;

/* Power */

static void release(struct device *device)
{
    pm_runtime_mark_last_busy(device);
    pm_runtime_put_autosuspend(device);
}

static void touch(struct device *device)
{
    pm_runtime_get_sync(device);
    release(device);
}

static int radeon_suspend(struct device *device)
{
    return 0;
}

static int radeon_resume(struct device *device)
{
    msleep(RESUME_MS);
    return 0;
}

static const struct dev_pm_ops radeon_power = {
    .runtime_suspend = radeon_suspend,
    .runtime_resume = radeon_resume,
};

/* ACPI's notices are handled by a worker of the kernel, as this is. */
static void handle_notice(struct work_struct *work)
{
    touch(radeon);
}
static DECLARE_WORK(notice, handle_notice);

static int send_notice(const char *text, const struct kernel_param *parameter)
{
    schedule_work(&notice);
    return 0;
}
module_param_call(firmware_notice, send_notice, NULL, NULL, 0200);

/* The sensor */

static umode_t sensor_mode(const void *data, enum hwmon_sensor_types type, u32 attribute, int index)
{
    return 0444;
}

static int sensor_read(struct device *sensor, enum hwmon_sensor_types type, u32 attribute,
                       int index, long *value)
{
    touch(sensor->parent);
    *value = 43000;
    return 0;
}

static const struct hwmon_ops sensor_calls = {.is_visible = sensor_mode, .read = sensor_read};
static const struct hwmon_channel_info *const channels[] = {
    HWMON_CHANNEL_INFO(temp, HWMON_T_INPUT, HWMON_T_INPUT), NULL};
static const struct hwmon_chip_info sensor_chip = {.ops = &sensor_calls, .info = channels};

/* The output */

static void crtc_on(struct drm_crtc *crtc, struct drm_atomic_state *state)
{
    pm_runtime_get_sync(crtc->dev->dev);
}

static void crtc_off(struct drm_crtc *crtc, struct drm_atomic_state *state)
{
    release(crtc->dev->dev);
}

static void show_nothing(struct drm_plane *plane, struct drm_atomic_state *state)
{
}

static int list_modes(struct drm_connector *connector)
{
    return drm_add_modes_noedid(connector, WIDTH, HEIGHT);
}

static enum drm_connector_status sense(struct drm_connector *connector, bool force)
{
    if (connector->connector_type == DRM_MODE_CONNECTOR_eDP)
        return connector_status_connected;
    return connector_status_disconnected;
}

static const struct drm_plane_helper_funcs plane_helpers = {.atomic_update = show_nothing};
static const struct drm_plane_funcs plane_calls = {
    .update_plane = drm_atomic_helper_update_plane,
    .disable_plane = drm_atomic_helper_disable_plane,
    .destroy = drm_plane_cleanup,
    .reset = drm_atomic_helper_plane_reset,
    .atomic_duplicate_state = drm_atomic_helper_plane_duplicate_state,
    .atomic_destroy_state = drm_atomic_helper_plane_destroy_state,
};

static const struct drm_crtc_helper_funcs crtc_helpers = {.atomic_enable = crtc_on,
                                                          .atomic_disable = crtc_off};
static const struct drm_crtc_funcs crtc_calls = {
    .set_config = drm_atomic_helper_set_config,
    .page_flip = drm_atomic_helper_page_flip,
    .destroy = drm_crtc_cleanup,
    .reset = drm_atomic_helper_crtc_reset,
    .atomic_duplicate_state = drm_atomic_helper_crtc_duplicate_state,
    .atomic_destroy_state = drm_atomic_helper_crtc_destroy_state,
};

static const struct drm_encoder_funcs encoder_calls = {.destroy = drm_encoder_cleanup};

static const struct drm_connector_helper_funcs connector_helpers = {.get_modes = list_modes};
static const struct drm_connector_funcs connector_calls = {
    .detect = sense,
    .fill_modes = drm_helper_probe_single_connector_modes,
    .destroy = drm_connector_cleanup,
    .reset = drm_atomic_helper_connector_reset,
    .atomic_duplicate_state = drm_atomic_helper_connector_duplicate_state,
    .atomic_destroy_state = drm_atomic_helper_connector_destroy_state,
};

static const struct drm_mode_config_funcs mode_calls = {
    .fb_create = drm_gem_fb_create,
    .atomic_check = drm_atomic_helper_check,
    .atomic_commit = drm_atomic_helper_commit,
};

static int add_output(struct card *card, int type)
{
    static const u32 format = DRM_FORMAT_XRGB8888;
    struct drm_device *drm = &card->drm;
    int error = drmm_mode_config_init(drm);

    drm->mode_config.max_width = WIDTH;
    drm->mode_config.max_height = HEIGHT;
    drm->mode_config.funcs = &mode_calls;
    if (!error)
        error = drm_universal_plane_init(drm, &card->plane, 0, &plane_calls, &format, 1, NULL,
                                         DRM_PLANE_TYPE_PRIMARY, NULL);
    if (!error)
        error = drm_crtc_init_with_planes(drm, &card->crtc, &card->plane, NULL, &crtc_calls, NULL);
    if (!error)
        error = drm_encoder_init(drm, &card->encoder, &encoder_calls, DRM_MODE_ENCODER_TMDS, NULL);
    if (!error)
        error = drm_connector_init(drm, &card->connector, &connector_calls, type);
    if (error)
        return error;

    drm_plane_helper_add(&card->plane, &plane_helpers);
    drm_crtc_helper_add(&card->crtc, &crtc_helpers);
    drm_connector_helper_add(&card->connector, &connector_helpers);
    card->encoder.possible_crtcs = drm_crtc_mask(&card->crtc);
    card->connector.status = sense(&card->connector, false);
    drm_mode_config_reset(drm);
    return drm_connector_attach_encoder(&card->connector, &card->encoder);
}

/* The drivers */

static int client_opens(struct drm_device *drm, struct drm_file *client)
{
    touch(drm->dev);
    return 0;
}

static void client_closes(struct drm_device *drm, struct drm_file *client)
{
    touch(drm->dev);
}

static long client_calls(struct file *file, unsigned int request, unsigned long argument)
{
    struct drm_file *client = file->private_data;

    touch(client->minor->dev->dev);
    return drm_ioctl(file, request, argument);
}

DEFINE_DRM_GEM_FOPS(intel_files);
static struct file_operations radeon_files;

static const struct drm_driver intel_drm = {
    .driver_features = DRIVER_RENDER | DRIVER_GEM | DRIVER_MODESET | DRIVER_ATOMIC,
    .name = "i915",
    .desc = "A test laptop's GPU",
    .fops = &intel_files,
    DRM_GEM_SHMEM_DRIVER_OPS,
};
static struct drm_driver radeon_drm;

static int add_card(struct pci_dev *pci, const struct drm_driver *driver, int output_type)
{
    struct card *card = devm_drm_dev_alloc(&pci->dev, driver, struct card, drm);
    int error = IS_ERR(card) ? PTR_ERR(card) : pcim_enable_device(pci);

    if (!error)
        error = add_output(card, output_type);
    return error ? error : drm_dev_register(&card->drm, 0);
}

static int intel_probe(struct pci_dev *pci, const struct pci_device_id *id)
{
    return add_card(pci, &intel_drm, DRM_MODE_CONNECTOR_eDP);
}

static int radeon_probe(struct pci_dev *pci, const struct pci_device_id *id)
{
    struct device *sensor;

    radeon_files = intel_files;
    radeon_files.unlocked_ioctl = client_calls;
    radeon_drm = intel_drm;
    radeon_drm.name = "amdgpu";
    radeon_drm.fops = &radeon_files;
    radeon_drm.open = client_opens;
    radeon_drm.postclose = client_closes;

    radeon = &pci->dev;
    sensor = devm_hwmon_device_register_with_info(radeon, "amdgpu", NULL, &sensor_chip, NULL);
    if (IS_ERR(sensor))
        return PTR_ERR(sensor);
    pm_runtime_use_autosuspend(radeon);
    pm_runtime_set_autosuspend_delay(radeon, IDLE_DELAY_MS);
    pm_runtime_allow(radeon);
    release(radeon); /* the PCI core's reference, which a driver that can sleep gives up */
    return add_card(pci, &radeon_drm, DRM_MODE_CONNECTOR_HDMIA);
}

static const struct pci_device_id intel_ids[] = {{PCI_VDEVICE(INTEL, 0x46a6)}, {}};
static const struct pci_device_id radeon_ids[] = {{PCI_VDEVICE(ATI, 0x73ff)}, {}};

static struct pci_driver drivers[] = {
    {.name = "i915", .id_table = intel_ids, .probe = intel_probe},
    {.name = "amdgpu", .id_table = radeon_ids, .probe = radeon_probe, .driver.pm = &radeon_power},
};

/* sysfs shows the kernel's copy of a device's ids, so changing that is enough. */
static int take_over(int bus, int slot, struct pci_driver *driver)
{
    struct pci_dev *pci = pci_get_domain_bus_and_slot(0, bus, PCI_DEVFN(slot, 0));

    if (!pci)
        return -ENODEV;
    pci->vendor = driver->id_table->vendor;
    pci->device = driver->id_table->device;
    pci->class = PCI_CLASS_DISPLAY_VGA << 8;
    pci_dev_put(pci);
    return pci_register_driver(driver);
}

static int __init laptop_init(void)
{
    int error = take_over(0, 2, &drivers[0]);

    return error ? error : take_over(1, 0, &drivers[1]);
}
module_init(laptop_init);

MODULE_DESCRIPTION("A test laptop's GPUs");
MODULE_LICENSE("Dual MIT/GPL");
