/* Which processes are connected to each GPU, and their load. */
#pragma once

#include "daemon/load.h"
#include "protocol/scan.h"

/* One connection to a GPU's driver, or one task on the mux's list. */
struct connection_time {
    int64_t pid, entry_id; /* a task has no entry */
    double ms;             /* its GPU time; NAN if the driver does not tell */
};
struct connection_times ARRAY_OF(struct connection_time);

/* One process, with all its connections to one GPU. */
struct gpu_client {
    int64_t pid;
    int64_t start;     /* a later process with the same pid has another */
    int64_t since;     /* unknown unless it was seen to arrive */
    double first_ms;   /* its GPU time when it was first seen; the history has the rest */
    bool forces_it_on; /* it is on the mux's list */
    struct load_history history;
    struct connection_times connections;
};
struct gpu_clients ARRAY_OF(struct gpu_client);

/*
 * In pid order, continuing what `before` has measured. Not `known` if the registry did not answer.
 * A process that `before` lacks is given `new_since`.
 */
struct gpu_clients clients_read(struct arena *arena, const struct scanned_gpu *gpu,
                                struct gpu_clients before, int64_t new_since);

/* Without those whose process has ended. */
struct gpu_clients clients_copy(struct arena *arena, struct gpu_clients clients);
