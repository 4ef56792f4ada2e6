/* Gives DRM nodes and connectors to their GPUs, and finds the GPUs that are not on PCI. */
#include "daemon/linux/devices/devices.h"

#include "protocol/pci.h"
#include "protocol/vendors.h"

#include <string.h>

#define CLASS "/sys/class/drm"
#define CONNECTOR_LIMIT 256 /* per GPU; each is compared with all the others */

enum role {
    IGNORED,    /* a firmware framebuffer, a software device, a partition or an NPU */
    RENDERER,   /* the GPU of a system on a chip */
    CONTROLLER, /* shows what such a GPU renders */
    ADAPTER,    /* shows what anything renders */
    VIRTUAL,
};

struct model {
    const char *prefix; /* of the driver's name, or else of the device's */
    enum role role;
    const char *vendor, *name;
};

/* Other drivers are renderers if they have a render node. See also soc_models.c. */
static const struct model models[] = {
    {"simple-framebuffer", IGNORED, NULL, NULL},
    {"simpledrm", IGNORED, NULL, NULL},
    {"efi-framebuffer", IGNORED, NULL, NULL},
    {"vesa-framebuffer", IGNORED, NULL, NULL},
    {"of-display", IGNORED, NULL, NULL},
    {"amdgpu_xcp", IGNORED, NULL, NULL},
    {"vkms", IGNORED, NULL, NULL},
    {"vgem", IGNORED, NULL, NULL},
    {"RKNPU", IGNORED, NULL, NULL},
    {"msm", RENDERER, "Qualcomm", "Adreno"},
    {"etnaviv", RENDERER, "Vivante", "Vivante GPU"},
    {"drm", CONTROLLER, NULL, NULL}, /* these three are Tegra's */
    {"nv_platform", CONTROLLER, NULL, NULL},
    {"tegra_drm", CONTROLLER, NULL, NULL},
    {"exynos-drm", CONTROLLER, NULL, NULL},
    {"omapdrm", CONTROLLER, NULL, NULL},
    {"rockchip-drm", CONTROLLER, NULL, NULL},
    {"evdi", ADAPTER, "DisplayLink", "DisplayLink adapter"},
    {"udl", ADAPTER, "DisplayLink", "DisplayLink adapter"},
    {"hyperv_drm", VIRTUAL, "Microsoft", "Hyper-V video"},
    {"virtio_gpu", VIRTUAL, "Red Hat", "Virtio GPU"},
};

static bool has_render_node(struct arena *arena, const char *device)
{
    struct texts nodes = folder_list(arena, path_of("%s/drm", device).text);
    array_each (node, nodes)
        if (text_starts_with(*node, "renderD"))
            return true;
    return false;
}

static bool is_on_usb(const char *device)
{
    return text_equal(file_link(device, "subsystem").text, "usb");
}

static struct model identify(struct arena *arena, const char *device)
{
    bool has_gone = !*device;
    if (has_gone || text_equal(device, "/sys/devices/virtual"))
        return (struct model){.role = IGNORED};
    struct short_text driver = file_link(device, "driver");
    for (size_t i = 0; i < COUNT(models); i++)
        if (text_starts_with(driver.text, models[i].prefix) ||
            text_starts_with(path_name(device), models[i].prefix))
            return models[i];
    if (is_on_usb(device))
        return (struct model){.role = ADAPTER};
    return (struct model){.role = has_render_node(arena, device) ? RENDERER : CONTROLLER};
}

/* From Thor on, a Tegra's GPU is on PCI and its display controller is not. */
static struct sysfs_gpu *find_renderer(struct sysfs_gpus gpus)
{
    array_each (gpu, gpus)
        if (gpu->fixed.kind == KIND_INTEGRATED &&
            (!gpu->is_pci || text_equal(gpu->fixed.vendor_id, VENDOR_NVIDIA)))
            return gpu;
    return NULL;
}

static struct sysfs_gpu *add_device(struct sysfs_gpus *gpus, const char *device,
                                    const struct model *model, struct discovery *discovery)
{
    struct path id = path_of("%s%s", is_on_usb(device) ? "usb-" : "", path_name(device));
    struct sysfs_gpu *gpu = sysfs_gpus_add(gpus, id.text, device, discovery);
    gpu->fixed.kind = model->role == RENDERER  ? KIND_INTEGRATED
                      : model->role == VIRTUAL ? KIND_VIRTUAL
                                               : KIND_DISPLAY;
    gpu->fixed.vendor = model->vendor;
    gpu->fixed.name = model->name ? model->name : driver_name(gpu->fixed.driver);
    return gpu;
}

/* The GPU that a device's nodes belong to, added if it is new; NULL if there is none. */
static struct sysfs_gpu *find_owner(struct sysfs_gpus *gpus, const char *device,
                                    const struct model *model, struct discovery *discovery)
{
    char address[PCI_ADDRESS_SIZE];
    if (model->role == IGNORED)
        return NULL;
    struct sysfs_gpu *gpu = array_find(*gpus, fixed.syspath, device);
    if (gpu || pci_address_parse(path_name(device), address))
        return gpu;

    /* virtio puts a device of its own between the PCI function and the node. */
    gpu = array_find(*gpus, fixed.syspath, path_parent(device).text);
    /* Some drivers put a GPU's render node on its display controller, or on a device of their own.
     */
    struct sysfs_gpu *renderer = find_renderer(*gpus);
    if (!gpu && renderer &&
        (model->role == CONTROLLER || (model->role == RENDERER && renderer->is_soc)))
        gpu = renderer;
    return gpu ? gpu : add_device(gpus, device, model, discovery);
}

/* A card's folder holds its connectors, with names such as card1-eDP-1. */
static void add_card(struct arena *arena, struct sysfs_gpu *gpu, const char *card)
{
    gpu->has_boot_display = gpu->has_boot_display || file_is(card, "boot_display", "1");
    struct path prefix = path_of("%s-", path_name(card));
    struct texts entries = folder_list(arena, card);
    array_each (entry, entries) {
        if (!text_starts_with(*entry, prefix.text) || text_contains(*entry, "-Writeback-"))
            continue;
        if (gpu->connectors.count == CONNECTOR_LIMIT)
            return;
        const char *name = *entry + strlen(prefix.text);
        array_remove_if(other, gpu->connectors, text_equal(other->name, name));
        *array_add(arena, &gpu->connectors) =
            (struct connector){name, arena_printf(arena, "%s/%s", card, *entry)};
    }
}

/* cardN or renderDN, as opposed to a connector or the old controlDN. */
static bool is_node(const char *name)
{
    return (text_starts_with(name, "card") || text_starts_with(name, "renderD")) &&
           !strchr(name, '-');
}

/* A class's devices sit in a folder named after it, unless their parent is of a class too. */
static struct path find_device(const char *node)
{
    struct path linked = path_resolved(path_of("%s/device", node).text);
    if (!*node || *linked.text)
        return linked;
    struct path parent = path_parent(node);
    return text_equal(path_name(parent.text), "drm") ? path_parent(parent.text) : parent;
}

static void discover_node(struct sysfs_gpus *gpus, const char *name, bool controllers,
                          struct discovery *discovery)
{
    struct path node = path_resolved(path_of(CLASS "/%s", name).text);
    struct path device = find_device(node.text);
    struct model model = identify(&discovery->arena, device.text);
    if ((model.role == CONTROLLER) != controllers)
        return;
    struct sysfs_gpu *gpu = find_owner(gpus, device.text, &model, discovery);
    if (!gpu)
        return;
    *array_add(&discovery->arena, &gpu->fixed.nodes) = name;
    if (text_starts_with(name, "card"))
        add_card(&discovery->arena, gpu, node.text);
}

/* Display controllers go last, so that each finds the GPU that it belongs to. */
void drm_discover(struct sysfs_gpus *gpus, struct discovery *discovery)
{
    discovery_depends_on(discovery, folder_hash, CLASS);
    struct texts entries = folder_list(&discovery->arena, CLASS);
    for (int controllers = 0; controllers <= 1; controllers++)
        array_each (entry, entries)
            if (is_node(*entry))
                discover_node(gpus, *entry, controllers, discovery);
}
