/* cardwire blocks a card by hiding its files from every program. The card is still on the bus. */
#pragma once

#include "daemon/linux/devices/sysfs_gpu.h"

/* UNKNOWN if it is not installed. `gpus` are those that can be seen. */
enum tristate cardwire_is_blocking(struct sysfs_gpus gpus);
