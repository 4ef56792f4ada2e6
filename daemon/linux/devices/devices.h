/* The GPUs and the mux: the part of a scan that must succeed. */
#pragma once

#include "daemon/linux/attempt.h"
#include "daemon/linux/devices/sysfs_gpu.h"
#include "daemon/linux/names/pci_names.h"
#include "daemon/linux/power/mux.h"

struct found_devices {
    struct discovery discovery;
    struct sysfs_gpus gpus;
    struct mux mux;
    enum tristate cardwire_blocks;
};

struct devices_reader {
    bool rediscover; /* set it to have the next reading forget what was found */
    struct attempts attempts;
    struct found_devices found;
    struct pci_names names;
};

void devices_init(struct devices_reader *reader);
void devices_free(struct devices_reader *reader);

/*
 * Adds the GPUs to `scan`, which then shares text with the reader until the next call. If that
 * fails, `scan` is worthless and `attempts` says why.
 */
bool devices_read(struct devices_reader *reader, struct asus_settings asus, struct arena *arena,
                  struct scan *scan);

/* The steps of a discovery, in order. Each has a file of its own. */

/* `previous` is what the last discovery found. */
struct sysfs_gpus pci_bus_discover(struct sysfs_gpus previous, struct pci_names *names,
                                   struct discovery *discovery);

/* Adds the GPU of a system on a chip, if the machine has one. */
void soc_discover(struct sysfs_gpus *gpus, struct discovery *discovery);

/* `gpus` already holds the PCI ones. */
void drm_discover(struct sysfs_gpus *gpus, struct discovery *discovery);
