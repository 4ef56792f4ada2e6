/* Turns readings of one DRM client's fdinfo into its use of the GPU. No I/O and no clock. */
#pragma once

#include "daemon/linux/holders/fdinfo.h"
#include "daemon/load.h"

/* Zeroed, it has no reading. */
struct meter {
    struct fdinfo last;
    struct use_history use; /* of its busiest engine */
};

void meter_take(struct meter *meter, const struct fdinfo *reading, int64_t now_ms);
