/* Reports of the faults that are announced only once, and of their end. */
#pragma once

#include "daemon/core/core.h"

/* For the GPU at or above this device. A `fault` of NULL says that it has recovered. */
struct gpu_samples alarms_of_device(struct arena *arena, const struct core *core,
                                    const char *device, const struct fault *fault);

/* Says that every GPU with a fault has recovered. */
struct gpu_samples alarms_dismissed(struct arena *arena, const struct core *core);
