/* Finds the GPUs on the PCI bus, with or without a driver. */
#include "daemon/linux/devices/devices.h"

#include "daemon/linux/devices/pci_kind.h"
#include "daemon/linux/failures.h"
#include "daemon/linux/parse.h"
#include "protocol/vendors.h"

#include <string.h>

#define DEVICES "/sys/bus/pci/devices"

/* A device that is coming or going lacks files. If this one appears, discovery runs again. */
static bool read_id(const char *folder, const char *name, unsigned *id, struct discovery *discovery)
{
    double number = file_number(folder, name);
    if (!(number >= 0)) {
        discovery_depends_on(discovery, hash_line, path_of("%s/%s", folder, name).text);
        number = file_number(folder, name);
    }
    bool known = number >= 0 && number <= 0xffffff;
    *id = known ? (unsigned)number : 0;
    return known;
}

static bool is_passthrough_driver(const char *driver)
{
    return text_contains(driver, "vfio") || text_equal(driver, "pci-stub") ||
           text_equal(driver, "pciback");
}

/* False if amdgpu refuses, as it may while its GPU is suspended or being reset. */
static bool ask_amdgpu(const char *device, const char *name, struct short_text *answer)
{
    for (int tries = 0; tries < 2; tries++) {
        *answer = file_line(device, name);
        if (!file_last_error() || error_is_shortage(file_last_error()))
            return true;
        file_excuse_last_error();
    }
    return false;
}

/* amdgpu answers these from memory. If it refuses, the earlier answer still holds. */
static void add_amdgpu_facts(struct sysfs_gpu *gpu, struct sysfs_gpus previous, struct arena *arena)
{
    struct scanned_gpu *fixed = &gpu->fixed;
    const struct sysfs_gpu *old = array_find(previous, fixed.syspath, fixed->syspath);
    if (old) {
        fixed->memory_bytes = old->fixed.memory_bytes;
        fixed->shared_memory_bytes = old->fixed.shared_memory_bytes;
    }
    struct short_text size;
    if (ask_amdgpu(fixed->syspath, "mem_info_vram_total", &size))
        fixed->memory_bytes = count_of(parse_number(size.text));
    if (fixed->kind == KIND_INTEGRATED && ask_amdgpu(fixed->syspath, "mem_info_gtt_total", &size))
        fixed->shared_memory_bytes = count_of(parse_number(size.text));

    struct short_text serial;
    if (!ask_amdgpu(fixed->syspath, "unique_id", &serial) && old)
        fixed->rocm_uuid = arena_text(arena, old->fixed.rocm_uuid);
    else if (serial.text[strspn(serial.text, "0")])
        fixed->rocm_uuid = arena_printf(arena, "GPU-%s", serial.text);
}

static void discover_function(struct sysfs_gpus *gpus, const char *id, struct pci_names *names,
                              struct discovery *discovery)
{
    struct path link = path_of(DEVICES "/%s", id);
    struct pci_function function;
    if (!read_id(link.text, "class", &function.class, discovery))
        return;
    function.class >>= 8;
    if (function.class >> 8 != CLASS_VGA >> 8 && function.class != CLASS_ACCELERATOR)
        return;

    struct path path = path_resolved(link.text);
    function.path = path.text;
    if (!*path.text || !read_id(path.text, "vendor", &function.vendor, discovery) ||
        !read_id(path.text, "device", &function.device, discovery))
        return;
    enum gpu_kind kind = pci_gpu_kind(&function);
    if (!kind)
        return;

    struct sysfs_gpu *gpu = sysfs_gpus_add(gpus, id, path.text, discovery);
    gpu->is_pci = true;
    gpu->is_vga = function.class == CLASS_VGA;
    gpu->has_boot_vga = file_exists(path.text, "boot_vga");

    struct scanned_gpu *fixed = &gpu->fixed;
    fixed->kind = kind;
    fixed->vendor_id = arena_printf(&discovery->arena, "%04x", function.vendor);
    fixed->device_id = arena_printf(&discovery->arena, "%04x", function.device);
    pci_names_fill(names, &discovery->arena, &function, fixed);
    fixed->numa_node = count_of(file_number(path.text, "numa_node"));
    fixed->guest = is_passthrough_driver(driver_name(fixed->driver));
}

struct sysfs_gpus pci_bus_discover(struct sysfs_gpus previous, struct pci_names *names,
                                   struct discovery *discovery)
{
    discovery_depends_on(discovery, folder_hash, DEVICES);
    struct sysfs_gpus gpus = {0};
    struct texts functions = folder_list(&discovery->arena, DEVICES);
    array_each (id, functions)
        discover_function(&gpus, *id, names, discovery);
    array_each (gpu, gpus)
        if (driver_is(gpu->fixed.driver, "amdgpu"))
            add_amdgpu_facts(gpu, previous, &discovery->arena);
    return gpus;
}
