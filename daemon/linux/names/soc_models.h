/* The GPUs in systems on a chip, by their drivers and their `compatible` names in a device tree. */
#pragma once

#include "base/array.h"

struct soc_family {
    const char *vendor, *name;
    const char *drivers, *compatibles; /* shell patterns, separated by spaces */
    const char *vendor_id;             /* only where the vendor's software for PCI applies */
};

/* NULL if it is no GPU. Of two families, the one at the lower address is the likelier GPU. */
const struct soc_family *soc_family_find(const char *driver, struct texts compatibles);

/* NULL unless the names tell the model. */
const char *soc_model_name(struct arena *arena, struct texts compatibles);
