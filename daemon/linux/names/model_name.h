/* Picks the name that a PCI GPU is sold under. These are pure functions that take any text. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* Every text may be NULL. */
struct name_sources {
    const char *vendor_id, *vendor;
    unsigned device;
    const char *pci_entry;    /* "Ellesmere [Radeon RX 470/480/570/570X/580/580X/590]" */
    const char *amdgpu_entry; /* "AMD Radeon RX 580 Series", for this revision of the chip */
    const char *nvidia_model; /* "NVIDIA H200", from the kernel module */
    const char *processor;    /* "AMD Ryzen 7 7840U w/ Radeon 780M Graphics", for an APU */
};

/* One model if that can be told, else a short family. NULL if only the ids are known. */
const char *model_name(struct arena *arena, const struct name_sources *sources);

/* The first three or more digits in a row, or else the end of the text. */
const char *model_number(const char *text);

/* model_family.c: shortens a list of models to what they have in common, or else gives NULL. */
const char *model_family(struct arena *arena, const char *list);

/*
 * model_table.c: for chips that the databases only describe, or may not have yet; else NULL.
 * Sets `is_broad` if the name covers many chips, so that a database's is more exact.
 */
const char *model_from_table(const char *vendor_id, unsigned device, bool *is_broad);
