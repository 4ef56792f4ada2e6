/* Whether a GPU is awake, asleep or off, or has failed to wake. */
#pragma once

#include "daemon/linux/devices/sysfs_gpu.h"

/* Needs the displays of `now`. A machine with a built-in display `is_laptop`. */
void sleep_read(struct arena *arena, struct sysfs_gpu *gpu, bool is_laptop,
                struct scanned_gpu *now);
