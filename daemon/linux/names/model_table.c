#include "daemon/linux/names/model_name.h"

#include "base/text.h"
#include "protocol/vendors.h"

#define ONLY(device) device, device
#define ALL 0x0000, 0xffff

/* The first row that fits decides. */
static const struct {
    const char *vendor_id;
    unsigned short first, last;
    const char *name;
} chips[] = {
    {VENDOR_INTEL, ONLY(0x2562), "Extreme Graphics"},
    {VENDOR_INTEL, ONLY(0x2572), "Extreme Graphics 2"},
    {VENDOR_INTEL, ONLY(0x3582), "Extreme Graphics 2"},
    {VENDOR_INTEL, 0x2582, 0x2592, "GMA 900"},
    {VENDOR_INTEL, 0x2780, 0x2792, "GMA 900"},
    {VENDOR_INTEL, 0x2772, 0x27ae, "GMA 950"},
    {VENDOR_INTEL, ONLY(0x2982), "GMA X3500"},
    {VENDOR_INTEL, 0x2972, 0x2992, "GMA 3000"},
    {VENDOR_INTEL, ONLY(0x29a2), "GMA X3000"},
    {VENDOR_INTEL, 0x29b2, 0x29d2, "GMA 3100"},
    {VENDOR_INTEL, 0x2a02, 0x2a12, "GMA X3100"},
    {VENDOR_INTEL, ONLY(0x2e5b), "GMA 500"},
    {VENDOR_INTEL, 0x2a42, 0x2e92, "GMA 4500 Series"},
    {VENDOR_INTEL, 0x8108, 0x8109, "GMA 500"},
    {VENDOR_INTEL, 0x4100, 0x4108, "GMA 600"},
    {VENDOR_INTEL, 0xa001, 0xa011, "GMA 3150"},
    {VENDOR_INTEL, 0x0be0, 0x0bef, "GMA 3600 Series"},
    {VENDOR_INTEL, 0x0bd0, 0x0bdb, "Data Center GPU Max"},
    {VENDOR_INTEL, 0x0102, 0x0106, "HD Graphics 2000"}, /* Sandy Bridge */
    {VENDOR_INTEL, 0x0112, 0x0126, "HD Graphics 3000"},
    {VENDOR_INTEL, ONLY(0x0152), "HD Graphics 2500"}, /* Ivy Bridge */
    {VENDOR_INTEL, 0x0162, 0x0166, "HD Graphics 4000"},
    {VENDOR_INTEL, ONLY(0x016a), "HD Graphics P4000"},
    {VENDOR_INTEL, 0x0412, 0x0416, "HD Graphics 4600"}, /* Haswell */
    {VENDOR_INTEL, ONLY(0x041a), "HD Graphics P4600/P4700"},
    {VENDOR_INTEL, ONLY(0x041e), "HD Graphics 4400"},
    {VENDOR_INTEL, ONLY(0x0a16), "HD Graphics 4400"},
    {VENDOR_INTEL, ONLY(0x0a1e), "HD Graphics 4200"},
    {VENDOR_INTEL, ONLY(0x0a26), "HD Graphics 5000"},
    {VENDOR_INTEL, ONLY(0x0a2e), "Iris Graphics 5100"},
    {VENDOR_INTEL, 0x0d22, 0x0d26, "Iris Pro Graphics 5200"},
    {VENDOR_INTEL, 0x0042, 0x042e, "HD Graphics"}, /* the rest, from Ironlake to Haswell */
    {VENDOR_INTEL, 0x0a02, 0x0f33, "HD Graphics"},
    {VENDOR_INTEL, 0x1602, 0x161e, "HD Graphics"}, /* Broadwell and Skylake, without their Iris */
    {VENDOR_INTEL, 0x1902, 0x191e, "HD Graphics"},
    {VENDOR_INTEL, 0x22b0, 0x22b3, "HD Graphics"},    /* Braswell */
    {VENDOR_INTEL, 0x9b21, 0x9bf6, "UHD Graphics"},   /* Comet Lake */
    {VENDOR_INTEL, ONLY(0x4680), "UHD Graphics 770"}, /* Alder Lake */
    {VENDOR_INTEL, 0x4682, 0x46a3, "UHD Graphics"},
    {VENDOR_INTEL, 0x46a6, 0x46aa, "Iris Xe Graphics"},
    {VENDOR_INTEL, 0xa7a0, 0xa7a1, "Iris Xe Graphics"}, /* Raptor Lake */
    {VENDOR_INTEL, 0xa780, 0xa78b, "UHD Graphics"},
    {VENDOR_INTEL, ONLY(0x7d55), "Arc Graphics"},  /* Meteor Lake */
    {VENDOR_INTEL, ONLY(0x7d51), "Arc 130T/140T"}, /* Arrow Lake */
    {VENDOR_INTEL, ONLY(0x64a0), "Arc 130V/140V"}, /* Lunar Lake */
    {VENDOR_INTEL, 0x5690, 0x56bf, "Arc A Series"},
    {VENDOR_INTEL, ONLY(0xe20b), "Arc B580"},
    {VENDOR_INTEL, ONLY(0xe20c), "Arc B570"},
    {VENDOR_INTEL, ONLY(0xe211), "Arc Pro B60"},
    {VENDOR_INTEL, ONLY(0xe212), "Arc Pro B50"},
    {VENDOR_INTEL, 0xe200, 0xe2ff, "Arc B Series"},
    {VENDOR_INTEL, ALL, "Intel Graphics"},

    {VENDOR_AMD, 0x15d8, 0x15e7, "Radeon Vega Graphics"}, /* Raven, Picasso, Barcelo */
    {VENDOR_AMD, 0x1636, 0x1638, "Radeon Vega Graphics"}, /* Renoir, Cezanne */
    {VENDOR_AMD, ONLY(0x164c), "Radeon Vega Graphics"},   /* Lucienne */
    {VENDOR_AMD, ONLY(0x1506), "Radeon 610M"},
    {VENDOR_AMD, ONLY(0x1681), "Radeon 660M/680M"},
    {VENDOR_AMD, 0x15bf, 0x15c8, "Radeon 700M Series"}, /* Phoenix */
    {VENDOR_AMD, 0x1900, 0x1901, "Radeon 700M Series"}, /* Hawk Point */
    {VENDOR_AMD, ONLY(0x150e), "Radeon 880M/890M"},
    {VENDOR_AMD, ONLY(0x1114), "Radeon 840M/860M"},
    {VENDOR_AMD, ONLY(0x1586), "Radeon 8000S Series"},
    {VENDOR_AMD, 0x1100, 0x19ff, "Radeon Graphics"}, /* AMD's own name for the other Ryzens' */
    {VENDOR_AMD, ONLY(0x747e), "Radeon RX 7700/7800"},
    {VENDOR_AMD, ONLY(0x7550), "Radeon RX 9070 Series"},
    {VENDOR_AMD, ONLY(0x7590), "Radeon RX 9050/9060"},
    {VENDOR_AMD, ONLY(0x74a0), "Instinct MI300A"},
    {VENDOR_AMD, ONLY(0x74a1), "Instinct MI300X"},
    {VENDOR_AMD, ONLY(0x74a5), "Instinct MI325X"},
    {VENDOR_AMD, ONLY(0x515e), "ATI ES1000"},

    /* As CUDA spells them. Servers often have no database. */
    {VENDOR_NVIDIA, ONLY(0x1eb8), "Tesla T4"},
    {VENDOR_NVIDIA, ONLY(0x20b0), "NVIDIA A100-SXM4-40GB"},
    {VENDOR_NVIDIA, ONLY(0x20b2), "NVIDIA A100-SXM4-80GB"},
    {VENDOR_NVIDIA, ONLY(0x20b5), "NVIDIA A100 80GB PCIe"},
    {VENDOR_NVIDIA, ONLY(0x20f1), "NVIDIA A100-PCIE-40GB"},
    {VENDOR_NVIDIA, ONLY(0x2321), "NVIDIA H100 NVL"},
    {VENDOR_NVIDIA, ONLY(0x2330), "NVIDIA H100 80GB HBM3"},
    {VENDOR_NVIDIA, ONLY(0x2331), "NVIDIA H100 PCIe"},
    {VENDOR_NVIDIA, ONLY(0x2335), "NVIDIA H200"},
    {VENDOR_NVIDIA, ONLY(0x233b), "NVIDIA H200 NVL"},
    {VENDOR_NVIDIA, ONLY(0x26b9), "NVIDIA L40S"},
    {VENDOR_NVIDIA, ONLY(0x27b8), "NVIDIA L4"},
    {VENDOR_NVIDIA, ONLY(0x2901), "NVIDIA B200"},
    {VENDOR_NVIDIA, ONLY(0x2e12), "NVIDIA GB10"},
    {VENDOR_NVIDIA, ONLY(0x1f99), "NVIDIA GeForce GTX 1650"},

    {VENDOR_ASPEED, ALL, "ASPEED BMC"},
    {VENDOR_HUAWEI, ALL, "Huawei iBMC"},
    {VENDOR_MATROX, 0x0522, 0x0524, "Matrox G200"},
    {VENDOR_MATROX, ONLY(0x0525), "Matrox G400/G450"},
    {VENDOR_MATROX, 0x0527, 0x0528, "Matrox Parhelia"},
    {VENDOR_MATROX, 0x0530, 0x053f, "Matrox G200"},
    {VENDOR_QEMU, ONLY(0x1111), "QEMU Standard VGA"},
    {VENDOR_VIRTIO, ONLY(0x1050), "Virtio GPU"},
    {VENDOR_RED_HAT, ONLY(0x0100), "QXL"},
    {VENDOR_VMWARE, 0x0405, 0x0406, "VMware SVGA"},
    {VENDOR_VIRTUALBOX, ALL, "VirtualBox Graphics"},
    {VENDOR_PARALLELS, ALL, "Parallels Graphics"},
    {VENDOR_MICROSOFT, ONLY(0x5353), "Hyper-V Video"},
    {VENDOR_AMAZON, ONLY(0x1111), "Amazon EC2 VGA"},
};

const char *model_from_table(const char *vendor_id, unsigned device, bool *is_broad)
{
    for (size_t i = 0; i < COUNT(chips); i++) {
        if (!text_equal(chips[i].vendor_id, vendor_id) || device < chips[i].first ||
            device > chips[i].last)
            continue;
        bool is_generic =
            text_equal(vendor_id, VENDOR_INTEL) || text_equal(chips[i].name, "Radeon Graphics");
        *is_broad = is_generic && chips[i].first != chips[i].last;
        return chips[i].name;
    }
    return NULL;
}
