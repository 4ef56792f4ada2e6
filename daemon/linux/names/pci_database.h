/* Looks PCI ids up in the databases that the system has installed. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* Each text is as the database has it, or NULL. */
struct pci_entry {
    const char *vendor, *device; /* from udev's hardware database, or else from pci.ids */
    const char *amdgpu;          /* from libdrm's amdgpu.ids */
    bool incomplete;             /* a database could not be read just now */
};

/* `revision` is NAN if it is unknown. This can take milliseconds. */
struct pci_entry pci_database_find(struct arena *arena, unsigned vendor, unsigned device,
                                   double revision);

/*
 * Loads a file that only improves a name, and so must not stop the scan. Sets `incomplete` if it is
 * worth trying again at the next discovery.
 */
char *name_source_load(const char *path, size_t limit, bool *incomplete);
