/* What jobs and claims leave of one device. */
#pragma once

#include "client/platform/claims.h"
#include "protocol/state.h"

/* All that tells how the GPUs are shared, at one moment. */
struct sharing {
    const struct state *state;
    struct holder_list holders; /* may be empty */
    struct claims claims;
    const char *cards; /* a hash of all that decides which devices would suit a command if empty */
};

struct load {
    struct number jobs;
    size_t claims;
    bool is_exclusive;    /* CUDA lets only one process use it */
    double free_bytes;    /* less `claimed_bytes`; NAN if unknown */
    double claimed_bytes; /* and not used yet */
    double others_bytes;  /* in use outside any claim of memory; NAN if unknown */
};

/* As a command that was started under `ancestors` sees it: those are not in its way. */
struct load load_of(const struct sharing *sharing, const struct claimed_device *device,
                    struct texts ancestors);
