/* Finds the GPUs on the PCI bus, with or without a driver. */
#pragma once

#include "daemon/linux/devices/sysfs_gpu.h"
#include "daemon/linux/names/pci_names.h"

/* `previous` is what the last discovery found. */
struct sysfs_gpus pci_bus_discover(struct sysfs_gpus previous, struct pci_names *names,
                                   struct discovery *discovery);
