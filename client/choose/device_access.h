/*
 * The GPUs that this process may open. In a container or a batch job they can be fewer than the
 * daemon's, or others. Finding out opens nothing, and so wakes nothing.
 */
#pragma once

#include "protocol/state.h"

/* A device file may be in neither list: see protocol/access.h. */
struct device_access {
    struct texts allowed, withheld;
    int kfd_error; /* why ROCm's own device file cannot be opened, or 0 */
};

struct device_access device_access_read(struct arena *arena, const struct state *state);

/* Whether this process was not given the GPU, nor any partition of it. */
bool device_access_excludes(struct device_access access, const struct gpu *gpu);

/* Its `usable`, as it is for this process. */
bool device_access_can_use(struct device_access access, const struct gpu *gpu);

/* Also true of a GPU that has failed, which drivers may still number and offer. */
bool device_access_can_see(struct device_access access, const struct gpu *gpu);
