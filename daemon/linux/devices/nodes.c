#include "daemon/linux/devices/nodes.h"

#include "daemon/linux/failures.h"
#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"
#include "protocol/access.h"
#include "protocol/limits.h"

#include <stdlib.h>
#include <string.h>

#define NVIDIA_GPUS "/proc/driver/nvidia/gpus"
#define FIRST_NON_WAKING_NVIDIA_DRIVER 590
#define LAST_NVIDIA_MINOR 247

/* Minors need not follow PCI order, and with older drivers reading this file wakes the GPU. */
struct number node_read_nvidia_minor(const struct scanned_gpu *gpu)
{
    const char *version = gpu->driver->version;
    bool read_wakes = !version || strtol(version, NULL, 10) < FIRST_NON_WAKING_NVIDIA_DRIVER;
    if (read_wakes && (gpu->has_slept || gpu->state != STATE_AWAKE))
        return (struct number){0};
    struct path path = path_of(NVIDIA_GPUS "/%s/information", gpu->id);
    char *text = file_load(path.text, 4 * KIB, NULL);
    double minor = parse_number(parse_field(text, "Device Minor:"));
    free(text);
    return number_of(minor);
}

static const struct scanned_gpu *only_gpu_of(struct scanned_gpus gpus, const char *driver)
{
    const struct scanned_gpu *found = NULL;
    array_each (gpu, gpus) {
        if (!driver_is(gpu->driver, driver))
            continue;
        if (found)
            return NULL;
        found = gpu;
    }
    return found;
}

struct node_owners node_owners_read(struct arena *arena, const struct scan *scan)
{
    struct node_owners owners = {.gpus = scan->gpus};
    array_each (gpu, scan->gpus) {
        struct number *minor = array_add(arena, &owners.nvidia_minors);
        if (driver_is(gpu->driver, "nvidia") && !only_gpu_of(scan->gpus, "nvidia"))
            *minor = node_read_nvidia_minor(gpu);
    }
    return owners;
}

bool node_is_nvidia_gpu(const char *node)
{
    double minor = text_starts_with(node, "nvidia") ? parse_number(node + strlen("nvidia")) : NAN;
    return minor >= 0 && minor <= LAST_NVIDIA_MINOR;
}

/* If only one GPU has no known minor, a minor that no other GPU has must belong to it. */
static const struct scanned_gpu *nvidia_owner(const struct node_owners *owners, double wanted)
{
    const struct scanned_gpu *unknown = NULL;
    int unknown_count = 0;
    array_each (gpu, owners->gpus) {
        struct number minor = owners->nvidia_minors.items[gpu - owners->gpus.items];
        if (minor.known && minor.value == wanted)
            return gpu;
        if (!minor.known && driver_is(gpu->driver, "nvidia")) {
            unknown = gpu;
            unknown_count++;
        }
    }
    return unknown_count == 1 ? unknown : NULL;
}

const struct scanned_gpu *node_owner(const struct node_owners *owners, const char *node)
{
    if (node_is_nvidia_gpu(node))
        return nvidia_owner(owners, parse_number(node + strlen("nvidia")));
    if (text_equal(node, "kfd"))
        return only_gpu_of(owners->gpus, "amdgpu");
    if (text_equal(node, "nvidia-uvm") || text_equal(node, "nvidiactl"))
        return only_gpu_of(owners->gpus, "nvidia");
    array_each (gpu, owners->gpus)
        if (texts_contain(gpu->nodes, node))
            return gpu;
    return NULL;
}

static double find_nvidia_minor(struct scanned_gpus gpus, const struct scanned_gpu *gpu)
{
    size_t count = 0;
    array_each (other, gpus)
        count += driver_is(other->driver, "nvidia");
    if (count == 1)
        return file_exists("/dev", "nvidia0") ? 0 : NAN;
    struct number minor = node_read_nvidia_minor(gpu);
    /* A card that has failed may not answer, and the scan must go on. */
    if (!error_is_shortage(file_last_error()))
        file_excuse_last_error();
    return number_or(minor, NAN);
}

void device_files_discover(struct sysfs_gpus gpus, struct scanned_gpus reading,
                           struct discovery *discovery)
{
    struct arena *arena = &discovery->arena;
    array_each (gpu, reading) {
        bool is_nvidia = driver_is(gpu->driver, "nvidia");
        double minor = is_nvidia ? find_nvidia_minor(reading, gpu) : NAN;
        struct texts files = {0};
        if (minor >= 0)
            *array_add(arena, &files) = arena_printf(arena, NVIDIA_FILE_PREFIX "%.0f", minor);
        array_each (node, gpu->nodes)
            if (!is_nvidia && text_starts_with(*node, "renderD"))
                *array_add(arena, &files) = arena_printf(arena, "/dev/dri/%s", *node);
        gpu->device_files = gpus.items[gpu - reading.items].fixed.device_files = files;
    }
}

void device_files_check(struct arena *arena, struct scanned_gpus gpus)
{
    struct access access = {0};
    size_t count = 0;
    array_each (gpu, gpus)
        count += gpu->device_files.count;
    int *errors = arena_alloc(arena, count * sizeof *errors);
    int *next = errors;
    array_each (gpu, gpus) {
        array_each (file, gpu->device_files) {
            *next = file_access_error(*file);
            access_note(&access, *file, *next++);
        }
    }
    next = errors;
    array_each (gpu, gpus) {
        bool withheld = gpu->device_files.count;
        array_each (file, gpu->device_files)
            withheld &= access_withholds(access, *file, *next++);
        /* NVIDIA's container runtime shows only the folders of the GPUs that it gives. */
        if (!gpu->device_files.count && access.any_nvidia && driver_is(gpu->driver, "nvidia"))
            withheld = !file_exists(NVIDIA_GPUS, gpu->id);
        gpu->withheld = withheld && gpu->state != STATE_OFF;
    }
}
