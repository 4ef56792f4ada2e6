/* Gives DRM nodes and connectors to their GPUs, and finds the GPUs that are not on PCI. */
#pragma once

#include "daemon/linux/devices/sysfs_gpu.h"

/* `gpus` already holds the PCI ones. */
void drm_discover(struct sysfs_gpus *gpus, struct discovery *discovery);
