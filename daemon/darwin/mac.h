/* The raw readings of a Mac, and the steps that turn them into a scan. None calls an Apple API. */
#pragma once

#include "daemon/darwin/source.h"
#include "daemon/platform.h"

#define CUDA_LIBRARY "libcuda.dylib"

/* Arrays of registry entries, then other values. The results below share text with them. */
struct mac {
    mac_source *source;
    cJSON *pci_gpus, *accelerators, *displays, *framebuffers, *muxes;
    cJSON *power_source, *energy_settings, *system_build, *memory_size;
};

/* Brings `mac` up to date, and describes it. */
struct machine_reading mac_read(struct arena *arena, struct mac *mac);
void mac_free(struct mac *mac);

/* As platform_scan_anew. */
const struct scan *mac_scan_once(struct arena *arena, mac_source *source, const char **error);

/* Without what add_switching adds. A GPU's state is unknown unless its driver gives one. */
struct scanned_gpus describe_gpus(struct arena *arena, const struct mac *mac);

/* Both set a GPU's `displays` and `boot`. */
void add_pci_displays(struct arena *arena, struct scanned_gpu *gpu, const struct mac *mac,
                      const cJSON *device);
void add_on_chip_displays(struct arena *arena, struct scanned_gpu *gpu, const struct mac *mac);

/*
 * On a Mac that switches GPUs, adds where the display is, why, and the state of the other GPU.
 * Returns whether a switch is in progress.
 */
bool add_switching(struct arena *arena, struct scan *scan, const struct mac *mac);

/* Not `known` if it could not be told whether a library is there. */
struct scanned_runtimes describe_runtimes(struct arena *arena, const struct mac *mac);

/* The holders of a switched GPU come from the mux too. */
extern const struct registry_query muxes_query;
