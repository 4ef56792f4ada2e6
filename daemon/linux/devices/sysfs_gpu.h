/* A GPU as sysfs shows it: what discovery found once, and the few files that every scan reads. */
#pragma once

#include "daemon/linux/discovery.h"
#include "daemon/linux/files.h"
#include "protocol/scan.h"

struct connector {
    const char *name, *folder;
};
struct connectors ARRAY_OF(struct connector);

struct sysfs_gpu {
    struct scanned_gpu fixed; /* only the members that discovery sets */
    struct connectors connectors;
    bool is_pci, is_soc, is_vga, has_boot_vga, has_boot_display;
    bool has_framebuffer; /* which may be a display that has no connector in sysfs */

    /* Every reading updates these. */
    bool has_slept;
    bool cut_by_firmware;    /* as ACPI last said */
    unsigned readings_taken; /* of a card without a driver */
    bool in_transit;         /* its power state may be one that it is only passing through */
};
struct sysfs_gpus ARRAY_OF(struct sysfs_gpu);

/* Appends a GPU with what every bus gives: its id, its path under /sys/devices and its driver. */
struct sysfs_gpu *sysfs_gpus_add(struct sysfs_gpus *gpus, const char *id, const char *path,
                                 struct discovery *discovery);

/* The GPUs as they are now. They share text with `gpus`. */
struct scanned_gpus sysfs_gpus_read(struct arena *arena, struct sysfs_gpus gpus);

/* The steps of that, in displays.c and power/sleep.c. */

/* Sets `displays` and `demand`. Returns whether any display is in use, though perhaps blanked. */
bool displays_read(struct arena *arena, const struct sysfs_gpu *gpu, struct scanned_gpu *now);

/* Whether any GPU has a connector for a built-in display. */
bool displays_include_panel(struct sysfs_gpus gpus);

/* These two correct what the connectors say. The second is for when no display is in use. */
void displays_allow_for_firmware(struct scanned_gpus gpus);
void displays_allow_for_nvidia(struct scanned_gpus gpus);

/* Needs the displays of `now`. `has_panel`: some GPU has a connector for a built-in display. */
void sleep_read(struct arena *arena, struct sysfs_gpu *gpu, bool has_panel,
                struct scanned_gpu *now);
