/* The device files of GPUs. Nodes go by name: "renderD128", "nvidia0", "kfd". */
#pragma once

#include "daemon/linux/devices/sysfs_gpu.h"

struct node_owners {
    struct scanned_gpus gpus;
    struct numbers nvidia_minors; /* one for each GPU */
};

struct node_owners node_owners_read(struct arena *arena, const struct scan *scan);

/* NULL if there is none, or if finding out would wake a GPU. */
const struct scanned_gpu *node_owner(const struct node_owners *owners, const char *node);

/* The N of its /dev/nvidiaN; unknown if finding out would wake it. */
struct number node_read_nvidia_minor(const struct scanned_gpu *gpu);

/* NVIDIA's highest minors are control devices. */
bool node_is_nvidia_gpu(const char *node);

/*
 * Sets `device_files` in both lists, which are in the same order. It is a part of discovery, but
 * needs a reading, to know whether it may ask NVIDIA's driver.
 */
void device_files_discover(struct sysfs_gpus gpus, struct scanned_gpus reading,
                           struct discovery *discovery);

/* Sets `withheld`, where a container or a cgroup keeps those files from us. */
void device_files_check(struct arena *arena, struct scanned_gpus gpus);
