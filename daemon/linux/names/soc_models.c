#include "daemon/linux/names/soc_models.h"

#include "base/text.h"
#include "protocol/vendors.h"

#include <fnmatch.h>
#include <stdio.h>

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
    {"rockchip,px30-mali allwinner,sun50i-h616-mali renesas,rzg2l-mali", "Mali-G31"},
    {"rockchip,rk356[28]-mali rockchip,rk3576-mali mediatek,mt8186-mali", "Mali-G52"},
    {"mediatek,mt819[25]-mali mediatek,mt8188-mali", "Mali-G57"},
    {"mediatek,mt8183*-mali", "Mali-G72"},
    {"rockchip,rk3588-mali", "Mali-G610"},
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

const struct soc_family *soc_family_find(const char *driver, struct texts compatibles)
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

const char *soc_model_name(struct arena *arena, struct texts compatibles)
{
    const char *name = NULL;
    for (size_t i = 0; !name && i < COUNT(models); i++)
        if (any_fits(models[i].compatibles, compatibles))
            name = models[i].name;
    array_each (compatible, compatibles)
        name = name ? name : read_number(arena, *compatible);
    return name;
}
