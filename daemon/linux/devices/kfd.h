/* The devices that ROCm counts: the nodes of its kernel driver, KFD. */
#pragma once

#include "daemon/linux/devices/sysfs_gpu.h"

#define KFD_FOLDER "/sys/class/kfd/kfd"
#define KFD_PROCESSES KFD_FOLDER "/proc"

/* Gives each AMD GPU its `rocm`, and the DRM nodes of its partitions. Call it after drm_discover.
 */
void kfd_discover(struct sysfs_gpus gpus, struct discovery *discovery);

/* Cheap enough for every scan. */
bool kfd_has_processes(struct arena *arena, struct scanned_gpus gpus);
