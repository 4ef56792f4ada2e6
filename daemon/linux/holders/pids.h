/*
 * Lists the processes, and tells which are new, at a cost that suits their number. After a failure,
 * file_last_error says why.
 */
#pragma once

#include "base/array.h"

#include <stdint.h>

/* Used as a stack: the last is examined first. */
struct pid_list ARRAY_OF(int64_t);

/* The last few that were added. Zeroed, it is empty. */
struct pid_ring {
    int64_t pids[16];
    size_t next;
};

/* Zeroed, it has seen none. */
struct pids {
    struct arena arena;
    struct pid_list seen; /* ascending */
    int64_t last_made;    /* the kernel's most recent pid at the last look, or 0 */
    struct pid_ring youngest;
};

void pid_ring_add(struct pid_ring *ring, int64_t pid);
void pid_ring_push(struct arena *arena, struct pid_list *list, const struct pid_ring *ring);

/* Every process, the youngest last. Not `known` if /proc could not be listed. */
struct pid_list pids_list_all(struct arena *arena);

/* Adds those that have started since the last call, the youngest last. False on failure. */
bool pids_push_new(struct pids *pids, struct arena *arena, struct pid_list *list);

/* False in a container. */
bool pids_are_the_hosts(void);

/* False in a container, and where the mount option hidepid shows only one's own. */
bool pids_show_every_process(void);
