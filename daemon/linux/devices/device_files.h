/* The files through which programs use each GPU, and whether a container or cgroup keeps them from
 * us. */
#pragma once

#include "daemon/linux/devices/sysfs_gpu.h"

/*
 * Sets `device_files` in both lists, which are in the same order. It is a part of discovery, but
 * needs a reading, to know whether it may ask NVIDIA's driver.
 */
void device_files_discover(struct sysfs_gpus gpus, struct scanned_gpus reading,
                           struct discovery *discovery);

/* Sets `withheld`. */
void device_files_check(struct arena *arena, struct scanned_gpus gpus);
