#include "daemon/linux/devices/device_files.h"

#include "daemon/linux/devices/nodes.h"
#include "daemon/linux/failures.h"
#include "protocol/access.h"

#define NVIDIA_GPUS "/proc/driver/nvidia/gpus"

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
