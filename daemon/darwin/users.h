/* Which processes use each GPU, and how much. The GPU time is read only on Apple silicon. */
#pragma once

#include "daemon/load.h"
#include "protocol/scan.h"

/* One connection to a GPU's driver, or one task on the mux's list. */
struct connection_time {
    int64_t pid, entry_id;
    double ms; /* its GPU time; NAN if the driver does not tell */
};
struct connection_times ARRAY_OF(struct connection_time);

/* One process, with all its connections to one GPU. */
struct gpu_user {
    int64_t pid;
    int64_t since;   /* unknown unless it was seen to arrive */
    double first_ms; /* its GPU time when it was first seen; the history has the rest */
    struct use_history history;
    struct connection_times connections;
};
struct gpu_users ARRAY_OF(struct gpu_user);

/*
 * In pid order, continuing what `before` has measured. Not `known` if the registry did not answer.
 * A process that `before` lacks is given `new_since`.
 */
struct gpu_users users_read(struct arena *arena, const struct scanned_gpu *gpu,
                            struct gpu_users before, int64_t new_since);

struct gpu_users users_copy(struct arena *arena, struct gpu_users users);
