/* The GPU of a system on a chip. It may have a vendor's driver with no DRM node, or no driver. */
#pragma once

#include "daemon/linux/devices/sysfs_gpu.h"

/* Adds it, if the machine has one. */
void soc_discover(struct sysfs_gpus *gpus, struct discovery *discovery);
