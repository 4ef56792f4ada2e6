/* Which runtimes are installed. No vendor library is loaded. */
#pragma once

#include "daemon/linux/discovery.h"
#include "protocol/scan.h"

struct installed_runtime {
    struct scanned_runtime scanned;
    const char *file; /* with links resolved. A path can name a user, so a scan leaves it out */
    bool from_environment; /* only OCL_ICD_FILENAMES registers it */
};
struct installed_runtimes ARRAY_OF(struct installed_runtime);

/* The first is always CUDA, even if its library is missing. */
struct installed_runtimes runtimes_discover(struct discovery *discovery);
