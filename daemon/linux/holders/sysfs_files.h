/*
 * The files in a GPU's sysfs folder that wake it when they are read, such as its sensors. All of
 * one GPU's count as one device file, so their readers are searched for like any opener.
 */
#pragma once

#include "daemon/linux/files.h"
#include "protocol/scan.h"

/*
 * A daemon keeps this harmless file open while it reads the others. inotify's notices come in
 * order, so those between its open and its close are ours, whichever daemon gets them.
 */
#define SYSFS_MARKER "class"

/* A program reads several files in a row, and that round counts as one read. */
struct sysfs_round {
    struct short_text name; /* of its first file */
    bool reading;           /* that file has been opened, and not yet read */
    bool kept_open;         /* it was read through a descriptor that was open before */
    bool ours;
    int64_t ends_ms;
};

/* Their names below its folder, and the marker's. None unless the GPU could be asleep. */
struct texts sysfs_files_list(struct arena *arena, const struct scanned_gpu *gpu);

/* Whether a descriptor's link leads to one of them. */
bool sysfs_files_include(const struct scanned_gpu *gpu, const char *link);

/* Takes a notice about the file `name`. Returns the bits of `mask` that are about a new round. */
uint32_t sysfs_round_follow(struct sysfs_round *round, const char *name, uint32_t mask,
                            int64_t now_ms);
