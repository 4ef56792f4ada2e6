/* Gathers what the system says about a PCI GPU's name, without waking the GPU. */
#pragma once

#include "daemon/linux/devices/pci_kind.h"
#include "daemon/linux/names/model_name.h"
#include "protocol/scan.h"

struct remembered_name {
    const char *key;
    struct name_sources sources;
};

/* A look-up can take milliseconds, so this keeps every answer. Zeroed, it is empty. */
struct pci_names {
    struct arena arena;
    struct remembered_names ARRAY_OF(struct remembered_name) chips, cards;
};

/* Sets `name`, `pci_name` and `vendor`, from the GPU's ids, kind and driver. */
void pci_names_fill(struct pci_names *names, struct arena *arena,
                    const struct pci_function *function, struct scanned_gpu *gpu);
