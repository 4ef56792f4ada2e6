#include "daemon/linux/devices/pci_kind.h"

#include "daemon/linux/files.h"
#include "protocol/vendors.h"

#include <stdlib.h>
#include <string.h>

#define ALL 0x0000, 0xffff

/* Chips whose id alone gives their kind. The first row that fits decides. */
static const struct {
    const char *vendor_id;
    unsigned first, last;
    enum gpu_kind kind;
} families[] = {
    {VENDOR_ASPEED, ALL, KIND_BMC},
    {VENDOR_HUAWEI, ALL, KIND_BMC},            /* Huawei iBMC */
    {VENDOR_MATROX, 0x0522, 0x0524, KIND_BMC}, /* Matrox G200e */
    {VENDOR_MATROX, 0x0530, 0x053f, KIND_BMC}, /* Matrox G200 in iDRAC, iLO and IMM */
    {VENDOR_AMD, 0x515e, 0x515e, KIND_BMC},    /* ATI ES1000 */
    {VENDOR_XGI, 0x0020, 0x0027, KIND_BMC},    /* XGI Z7 to Z11 */

    {VENDOR_VIRTIO, ALL, KIND_VIRTUAL},
    {VENDOR_RED_HAT, ALL, KIND_VIRTUAL}, /* QXL */
    {VENDOR_QEMU, ALL, KIND_VIRTUAL},    /* QEMU's standard VGA */
    {VENDOR_VMWARE, ALL, KIND_VIRTUAL},
    {VENDOR_VIRTUALBOX, ALL, KIND_VIRTUAL},
    {VENDOR_PARALLELS, ALL, KIND_VIRTUAL},
    {VENDOR_MICROSOFT, ALL, KIND_VIRTUAL},    /* Hyper-V and WSL */
    {VENDOR_CIRRUS_LOGIC, ALL, KIND_VIRTUAL}, /* Cirrus Logic, as emulated */
    {VENDOR_AMAZON, ALL, KIND_VIRTUAL},       /* Amazon EC2 */
    {VENDOR_GOOGLE, ALL, KIND_VIRTUAL},       /* Google Compute Engine */

    {VENDOR_SILICON_MOTION, ALL, KIND_DISPLAY},
    {VENDOR_VIA, ALL, KIND_INTEGRATED},
    {VENDOR_SIS, ALL, KIND_INTEGRATED},
    {VENDOR_AMD_CHIPSET, ALL, KIND_INTEGRATED},   /* Geode */
    {VENDOR_S3, 0x8a25, 0x8a26, KIND_INTEGRATED}, /* ProSavage */
    {VENDOR_S3, 0x8d01, 0x8d04, KIND_INTEGRATED}, /* Twister, ProSavage DDR */
    {VENDOR_ZHAOXIN, ALL, KIND_INTEGRATED},
    {VENDOR_LOONGSON, ALL, KIND_INTEGRATED},

    {VENDOR_NVIDIA, 0x01a0, 0x01a0, KIND_INTEGRATED}, /* nForce */
    {VENDOR_NVIDIA, 0x01f0, 0x01f0, KIND_INTEGRATED}, /* nForce2 */
    {VENDOR_NVIDIA, 0x0240, 0x0247, KIND_INTEGRATED}, /* C51 */
    {VENDOR_NVIDIA, 0x03d0, 0x03d6, KIND_INTEGRATED}, /* C61 */
    {VENDOR_NVIDIA, 0x0530, 0x053f, KIND_INTEGRATED}, /* C67, C68 */
    {VENDOR_NVIDIA, 0x07e0, 0x07e5, KIND_INTEGRATED}, /* C73 */
    {VENDOR_NVIDIA, 0x0840, 0x087f, KIND_INTEGRATED}, /* C77, C79: GeForce 9400M, ION */
    {VENDOR_NVIDIA, 0x08a0, 0x08bf, KIND_INTEGRATED}, /* MCP89: GeForce 320M */
    {VENDOR_NVIDIA, 0x2b00, 0x2b00, KIND_INTEGRATED}, /* Thor */
    {VENDOR_NVIDIA, 0x2e00, 0x2e3f, KIND_INTEGRATED}, /* GB20B: GB10, N1X */

    {VENDOR_INTEL, 0x0bd0, 0x0bdb, KIND_DISCRETE}, /* Ponte Vecchio */
    {VENDOR_INTEL, 0x4905, 0x4909, KIND_DISCRETE}, /* DG1 */
    {VENDOR_INTEL, 0x5690, 0x56cf, KIND_DISCRETE}, /* Alchemist, Flex */
    {VENDOR_INTEL, 0xe200, 0xe2ff, KIND_DISCRETE}, /* Battlemage */

    {VENDOR_AMD, 0x4136, 0x4137, KIND_INTEGRATED}, /* RS100, RS200 */
    {VENDOR_AMD, 0x4237, 0x4237, KIND_INTEGRATED}, /* RS250 */
    {VENDOR_AMD, 0x4336, 0x4337, KIND_INTEGRATED}, /* RS100M, RS200M */
    {VENDOR_AMD, 0x4437, 0x4437, KIND_INTEGRATED}, /* RS250M */
    {VENDOR_AMD, 0x5834, 0x5835, KIND_INTEGRATED}, /* RS300 */
    {VENDOR_AMD, 0x7834, 0x7835, KIND_INTEGRATED}, /* RS350 */
    {VENDOR_AMD, 0x5a41, 0x5a63, KIND_INTEGRATED}, /* RS400, RC410 */
    {VENDOR_AMD, 0x5954, 0x5955, KIND_INTEGRATED}, /* RS480 */
    {VENDOR_AMD, 0x5974, 0x5975, KIND_INTEGRATED}, /* RS482 */
    {VENDOR_AMD, 0x791e, 0x796f, KIND_INTEGRATED}, /* RS690, RS600, RS740 */
    {VENDOR_AMD, 0x9610, 0x99ff, KIND_INTEGRATED}, /* RS780, RS880, and APUs from Llano to Stoney */
    {VENDOR_AMD, 0x1100, 0x19ff, KIND_INTEGRATED}, /* Kaveri, and every Ryzen's */
    {VENDOR_AMD, 0x74a0, 0x74a0, KIND_INTEGRATED}, /* Instinct MI300A */
    {VENDOR_AMD, 0x74a1, 0x74bf, KIND_DISCRETE},   /* other MI300s: they have an APU's sensor too */
    {VENDOR_AMD, 0x75a0, 0x75bf, KIND_DISCRETE},   /* MI350 */
};

static bool is_vendor(double number, const char *vendor_id)
{
    return number == (double)strtol(vendor_id, NULL, 16);
}

static enum gpu_kind kind_by_family(const struct pci_function *function)
{
    for (size_t i = 0; i < COUNT(families); i++)
        if (is_vendor(function->vendor, families[i].vendor_id) &&
            families[i].first <= function->device && function->device <= families[i].last)
            return families[i].kind;
    return KIND_UNKNOWN;
}

/* `place` is an address without its domain, or the start of one. */
static bool is_at(const char *path, const char *place)
{
    return text_starts_with(strchr(path_name(path), ':'), place);
}

static bool is_removable(const char *path)
{
    struct path device = path_of("%s", path);
    for (; text_starts_with(device.text, "/sys/devices/"); device = path_parent(device.text))
        if (file_is(device.text, "removable", "removable"))
            return true;
    return false;
}

/* amdgpu has no flag for an APU, but it has other files. Reading them would wake the GPU. */
static bool is_amd_apu(const char *path)
{
    struct path sensors = hwmon_folder(path);
    if (file_exists(sensors.text, "in1_input"))
        return true;
    if (file_exists(sensors.text, "freq2_input") || file_exists(sensors.text, "pwm1") ||
        file_exists(path, "board_info"))
        return false;

    /* Elsewhere on bus 0 is a card that was passed into a virtual machine. */
    struct path bridge = path_parent(path);
    double maker = file_number(bridge.text, "vendor");
    return is_at(path, ":00:01.0") || (is_at(bridge.text, ":00:08.1") &&
                                       (isnan(maker) || is_vendor(maker, VENDOR_AMD_CHIPSET)));
}

static bool is_integrated(const struct pci_function *function)
{
    if (is_vendor(function->vendor, VENDOR_INTEL))
        return is_at(function->path, ":00:");
    return is_vendor(function->vendor, VENDOR_AMD) && is_amd_apu(function->path);
}

/* Older chips show their second head as another function, beside the VGA one. */
static bool is_second_head(const struct pci_function *function)
{
    int slot_length = (int)strlen(function->path) - 1;
    if (function->path[slot_length] == '0')
        return false;
    if (function->class != CLASS_OTHER_DISPLAY && file_exists(function->path, "driver"))
        return false;
    struct path first = path_of("%.*s0", slot_length, function->path);
    return text_starts_with(file_line(first.text, "class").text, "0x0300") &&
           file_number(first.text, "vendor") == function->vendor;
}

static bool is_gpu(const struct pci_function *function)
{
    bool is_display = function->class == CLASS_VGA || function->class == CLASS_3D ||
                      function->class == CLASS_OTHER_DISPLAY;
    bool is_instinct =
        function->class == CLASS_ACCELERATOR && is_vendor(function->vendor, VENDOR_AMD);
    return (is_display || is_instinct) && !*file_link(function->path, "physfn").text &&
           !is_second_head(function);
}

enum gpu_kind pci_gpu_kind(const struct pci_function *function)
{
    if (!is_gpu(function))
        return KIND_UNKNOWN;
    enum gpu_kind kind = kind_by_family(function);
    if (kind && kind != KIND_DISCRETE)
        return kind;
    if (is_removable(function->path))
        return KIND_EXTERNAL;
    return !kind && is_integrated(function) ? KIND_INTEGRATED : KIND_DISCRETE;
}
