/* The displays on each GPU's connectors, and which of them are lit. */
#pragma once

#include "daemon/linux/devices/sysfs_gpu.h"

/* Sets `displays` and `demand`. Returns whether any display is in use, though perhaps blanked. */
bool displays_read(struct arena *arena, const struct sysfs_gpu *gpu, struct scanned_gpu *now);

/* Whether any GPU has a connector for a built-in display. */
bool displays_include_panel(struct sysfs_gpus gpus);

/* These two correct what the connectors say. The second is for when no display is in use. */
void displays_allow_for_firmware(struct scanned_gpus gpus);
void displays_allow_for_nvidia(struct scanned_gpus gpus);
