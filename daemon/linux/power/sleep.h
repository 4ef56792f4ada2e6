/* Whether a GPU is awake, asleep or off, or has failed to wake. */
#pragma once

#include "daemon/linux/devices/sysfs_gpu.h"

/* Needs the displays of `now`. `has_panel`: some GPU has a connector for a built-in display. */
void sleep_read(struct arena *arena, struct sysfs_gpu *gpu, bool has_panel,
                struct scanned_gpu *now);
