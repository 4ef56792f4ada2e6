/* The GPU of a system on a chip. It may have a vendor's driver with no DRM node, or no driver. */
#include "daemon/linux/devices/devices.h"

#include "base/text.h"
#include "protocol/drivers.h"
#include "protocol/limits.h"
#include "protocol/vendors.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define DEVICES "/sys/bus/platform/devices"

struct soc_family {
    const char *vendor, *name;
    const char *drivers, *compatibles; /* shell patterns, separated by spaces */
    const char *vendor_id;             /* only where the vendor's software for PCI applies */
};

struct candidate {
    const char *name;
    const struct soc_family *family;
    struct texts compatibles;
    bool has_driver;
};

/* The patterns leave out Arm's display, video and camera Malis, and Adreno's GMU and SMMU. */
static const struct soc_family families[] = {
    {"NVIDIA", "NVIDIA Tegra", "gk20a nvgpu",
     "nvidia,g[a-z][0-9][0-9][ab]* nvidia,tegra*-g??0[ab]*", VENDOR_NVIDIA},
    {"Arm", "Mali", "mali mali-utgard lima panfrost panthor tyr",
     "arm,mali-4* arm,mali-t* arm,mali-g[0-9]* arm,mali-midgard arm,mali-bifrost arm,mali-valhall* "
     "arm,mali-utgard arm,malit*",
     NULL},
    {"Qualcomm", "Adreno", "adreno kgsl-3d",
     "qcom,adreno qcom,adreno-[0-9]* qcom,adreno-gpu-* qcom,kgsl-3d0 amd,imageon", NULL},
    {"Broadcom", "VideoCore", "v3d vc4_v3d", "brcm,*-v3d", NULL},
    {"Apple", "Apple GPU", "asahi", "apple,agx-*", NULL},
    {"Imagination", "PowerVR", "powervr pvrsrvkm",
     "img,img-axe img,img-rogue img,powervr-* img,gpu img,img-gpu *-pvr", NULL},
    {"Vivante", "Vivante GPU", "etnaviv-gpu galcore", "vivante,gc fsl,imx[68]*-gpu fsl,imx8-gpu-ss",
     NULL},
};

static const struct {
    const char *compatibles, *name;
} models[] = {
    {"nvidia,*gk20a*", "NVIDIA Tegra K1"},
    {"nvidia,*gm20b*", "NVIDIA Tegra X1"},
    {"nvidia,*gp10b*", "NVIDIA Tegra X2"},
    {"nvidia,*gv11b*", "NVIDIA Xavier"},
    {"nvidia,*ga10b*", "NVIDIA Orin"},
    {"rockchip,px30-mali allwinner,sun50i-h616-mali", "Mali-G31"},
    {"renesas,r9a07g0[45]4-mali", "Mali-G31"},
    {"rockchip,rk356[28]-mali rockchip,rk3576-mali mediatek,mt8186-mali", "Mali-G52"},
    {"mediatek,mt819[25]-mali mediatek,mt8188-mali", "Mali-G57"},
    {"mediatek,mt8183*-mali", "Mali-G72"},
    {"rockchip,rk3588-mali", "Mali-G610"},
    {"qcom,adreno-43050c01", "Adreno X1-85"},
    {"qcom,adreno-43030c00", "Adreno X1-45"},
    {"qcom,adreno-43050a01", "Adreno 740"},
    {"qcom,adreno-43051401", "Adreno 750"},
    {"brcm,bcm2835-v3d brcm,vc4-v3d", "VideoCore IV"},
    {"brcm,2711-v3d", "VideoCore VI"},
    {"brcm,2712-v3d", "VideoCore VII"},
    {"apple,agx-t8103 apple,agx-g13g", "Apple M1"},
    {"apple,agx-t6000", "Apple M1 Pro"},
    {"apple,agx-t6001", "Apple M1 Max"},
    {"apple,agx-t6002", "Apple M1 Ultra"},
    {"apple,agx-t8112 apple,agx-g14g", "Apple M2"},
    {"apple,agx-t6020", "Apple M2 Pro"},
    {"apple,agx-t6021", "Apple M2 Max"},
    {"apple,agx-t6022", "Apple M2 Ultra"},
};

static bool fits(const char *patterns, const char *text)
{
    char pattern[40];
    for (int length; sscanf(patterns, "%39s%n", pattern, &length) == 1; patterns += length)
        if (fnmatch(pattern, text, 0) == 0)
            return true;
    return false;
}

static bool any_fits(const char *patterns, struct texts texts)
{
    array_each (text, texts)
        if (fits(patterns, *text))
            return true;
    return false;
}

/* NULL if it is no GPU. Of two families, the one at the lower address is the likelier GPU. */
static const struct soc_family *soc_family_find(const char *driver, struct texts compatibles)
{
    for (size_t i = 0; i < COUNT(families); i++)
        if (fits(families[i].drivers, driver) || any_fits(families[i].compatibles, compatibles))
            return &families[i];
    return NULL;
}

/* Older Malis and Adrenos have their model's number in the name. */
static const char *read_number(struct arena *arena, const char *compatible)
{
    char digits[4];
    char next;
    if (sscanf(compatible, "arm,mali-t%3[0-9]%c", digits, &next) == 1)
        return arena_printf(arena, "Mali-T%s", digits);
    if (sscanf(compatible, "arm,mali-%3[0-9]%c", digits, &next) == 1)
        return arena_printf(arena, "Mali-%s", digits);
    if (sscanf(compatible, "qcom,adreno-%3[0-9]%c", digits, &next) == 2 && next == '.')
        return arena_printf(arena, "Adreno %s", digits);
    return NULL;
}

/* NULL unless the names tell the model. */
static const char *soc_model_name(struct arena *arena, struct texts compatibles)
{
    const char *name = NULL;
    for (size_t i = 0; !name && i < COUNT(models); i++)
        if (any_fits(models[i].compatibles, compatibles))
            name = models[i].name;
    array_each (compatible, compatibles)
        name = name ? name : read_number(arena, *compatible);
    return name;
}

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
