#include "daemon/linux/devices/kfd.h"

#include "daemon/linux/failures.h"
#include "daemon/linux/parse.h"
#include "protocol/limits.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NODES KFD_FOLDER "/topology/nodes"

/* A partition's number replaces the PCI function in location_id, so that is left out. */
static struct sysfs_gpu *find_owner(struct sysfs_gpus gpus, const char *properties,
                                    const char *render_node)
{
    array_each (gpu, gpus)
        if (texts_contain(gpu->fixed.nodes, render_node))
            return gpu;

    double location = parse_number(parse_field(properties, "location_id "));
    double domain = parse_number(parse_field(properties, "domain "));
    if (!(location >= 0 && location <= UINT32_MAX) || domain < 0 || domain > UINT32_MAX)
        return NULL;
    char slot[PCI_ADDRESS_SIZE];
    snprintf(slot, sizeof slot, "%04x:%02x:%02x.", isnan(domain) ? 0 : (unsigned)domain,
             (unsigned)location >> 8 & 0xff, (unsigned)location >> 3 & 0x1f);
    array_each (gpu, gpus)
        if (driver_is(gpu->fixed.driver, "amdgpu") && text_starts_with(gpu->fixed.id, slot))
            return gpu;
    return NULL;
}

/* All 64 bits count, which a double would round. */
static const char *read_uuid(struct arena *arena, const char *properties, const char *otherwise)
{
    const char *digits = parse_field(properties, "unique_id ");
    unsigned long long id = digits ? strtoull(digits, NULL, 10) : 0;
    if (!digits)
        return otherwise;
    return id ? arena_printf(arena, "GPU-%016llx", id) : NULL;
}

/* Each partition after the first is a platform device, with a card and a render node. */
static void adopt_nodes(struct arena *arena, struct scanned_gpu *gpu, const char *render_node)
{
    if (texts_contain(gpu->nodes, render_node))
        return;
    *array_add(arena, &gpu->nodes) = arena_text(arena, render_node);
    struct texts beside =
        folder_list(arena, path_of("/sys/class/drm/%s/device/drm", render_node).text);
    array_each (node, beside)
        if (text_starts_with(*node, "card"))
            *array_add(arena, &gpu->nodes) = *node;
}

/* False for a node that ROCm does not count: a CPU, or a GPU that a cgroup keeps from us. */
static bool add_node(struct arena *arena, struct sysfs_gpus gpus, const char *folder, int index)
{
    double kfd_id = file_number(folder, "gpu_id");
    char *text =
        kfd_id > 0 ? file_load(path_of("%s/properties", folder).text, 8 * KIB, NULL) : NULL;
    if (error_is_refusal(file_last_error()))
        file_excuse_last_error();
    if (!text)
        return false;
    double minor = parse_number(parse_field(text, "drm_render_minor "));
    struct path render_node = path_of("renderD%.0f", minor);
    struct sysfs_gpu *gpu = find_owner(gpus, text, render_node.text);
    if (gpu) {
        struct rocm_device *device = array_add(arena, &gpu->fixed.rocm);
        device->index = number_of(index);
        device->kfd_id = count_of(kfd_id);
        device->uuid = read_uuid(arena, text, gpu->fixed.rocm_uuid);
        if (minor > 0) {
            device->device_file = arena_printf(arena, "/dev/dri/%s", render_node.text);
            adopt_nodes(arena, &gpu->fixed, render_node.text);
        }
    }
    free(text);
    return true;
}

static int by_number(const void *left, const void *right)
{
    double a = parse_number(*(const char *const *)left);
    double b = parse_number(*(const char *const *)right);
    return (a > b) - (a < b);
}

void kfd_discover(struct sysfs_gpus gpus, struct discovery *discovery)
{
    bool any_amdgpu = false;
    array_each (gpu, gpus)
        any_amdgpu |= driver_is(gpu->fixed.driver, "amdgpu");
    if (!any_amdgpu)
        return;

    discovery_depends_on(discovery, folder_hash, NODES);
    struct texts nodes = folder_list(&discovery->arena, NODES);
    if (!nodes.count)
        return;
    qsort(nodes.items, nodes.count, sizeof *nodes.items, by_number);
    array_each (gpu, gpus)
        gpu->fixed.rocm.known = driver_is(gpu->fixed.driver, "amdgpu");
    int index = 0;
    array_each (node, nodes)
        index += add_node(&discovery->arena, gpus, path_of(NODES "/%s", *node).text, index);
}

bool kfd_has_processes(struct arena *arena, struct scanned_gpus gpus)
{
    array_each (gpu, gpus)
        if (driver_is(gpu->driver, "amdgpu"))
            return folder_list(arena, KFD_PROCESSES).count > 0;
    return false;
}
