#include "daemon/linux/devices/soc.h"

#include "daemon/linux/names/soc_models.h"
#include "protocol/drivers.h"
#include "protocol/limits.h"

#include <ctype.h>
#include <string.h>

#define DEVICES "/sys/bus/platform/devices"

struct candidate {
    const char *name;
    const struct soc_family *family;
    struct texts compatibles;
    bool has_driver;
};

/* The device tree's names for it, from "of:NgpuT(null)Crockchip,rk3399-maliCarm,mali-t860". */
static struct texts read_compatibles(struct arena *arena, const char *name)
{
    struct texts compatibles = {0};
    if (isupper((unsigned char)*name)) /* ACPI's, such as PNP0C0A:00, whose file can fail */
        return compatibles;
    char *text =
        arena_adopt(arena, file_load(path_of(DEVICES "/%s/modalias", name).text, KIB, NULL));
    char *rest = text_starts_with(text, "of:") ? strchr(text, 'C') : NULL;
    while (rest)
        *array_add(arena, &compatibles) = text_trim(strsep(&rest, "C"));
    return compatibles;
}

/* An NPU or a 2D engine can be of a GPU's family, and comes after the GPU in both orders. */
static bool is_better(const struct candidate *new, const struct candidate *old)
{
    if (!new->family || text_contains(new->name, "npu"))
        return false;
    if (!old->family || new->family < old->family)
        return true;
    return new->family == old->family &&new->has_driver && !old->has_driver;
}

/* Arm's own driver tells the model from memory: "Mali-G610 4 cores r0p0", or a code name. */
static const char *read_mali_model(struct arena *arena, const char *device)
{
    struct short_text model = file_line(device, "gpuinfo");
    model.text[strcspn(model.text, " ")] = '\0';
    bool is_model = text_starts_with(model.text, "Mali-") && strpbrk(model.text, "0123456789");
    return is_model ? arena_text(arena, model.text) : NULL;
}

static void add_gpu(struct sysfs_gpus *gpus, const struct candidate *found,
                    struct discovery *discovery)
{
    struct path device = path_resolved(path_of(DEVICES "/%s", found->name).text);
    if (!*device.text)
        return;
    struct sysfs_gpu *gpu = sysfs_gpus_add(gpus, found->name, device.text, discovery);
    gpu->is_soc = true;
    gpu->has_framebuffer = file_exists("/sys/class/graphics", "fb0");

    struct scanned_gpu *fixed = &gpu->fixed;
    fixed->kind = KIND_INTEGRATED;
    fixed->vendor = found->family->vendor;
    fixed->vendor_id = found->family->vendor_id;
    for (const char *const *file = kernel_driver_files(driver_name(fixed->driver)); *file; file++)
        *array_add(&discovery->arena, &fixed->nodes) = path_name(*file);
    fixed->name = soc_model_name(&discovery->arena, found->compatibles);
    if (!fixed->name && driver_is(fixed->driver, "mali"))
        fixed->name = read_mali_model(&discovery->arena, device.text);
    if (!fixed->name)
        fixed->name = found->family->name;
}

/* These devices come with the board, so the list is not watched between discoveries. */
void soc_discover(struct sysfs_gpus *gpus, struct discovery *discovery)
{
    struct arena scratch = {0};
    struct candidate best = {0};
    struct texts names = folder_list(&scratch, DEVICES);
    array_each (name, names) {
        struct short_text driver = file_link(path_of(DEVICES "/%s", *name).text, "driver");
        struct candidate candidate = {*name, .compatibles = read_compatibles(&scratch, *name),
                                      .has_driver = *driver.text};
        candidate.family = soc_family_find(driver.text, candidate.compatibles);
        if (is_better(&candidate, &best))
            best = candidate;
    }
    if (best.family)
        add_gpu(gpus, &best, discovery);
    arena_free(&scratch);
}
