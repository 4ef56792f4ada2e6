/* Matches the notices of opens, which name no process, with new descriptors. */
#pragma once

#include "daemon/linux/holders/pids.h"
#include "daemon/linux/holders/processes.h"
#include "daemon/linux/holders/wake_trace.h"

struct found_open {
    struct device_open open;
    int64_t at_ms; /* on the steady clock */
};

/* Zeroed, it has none. */
struct opens {
    struct arena arena;
    struct found_opens ARRAY_OF(struct found_open) found; /* not yet taken */
    struct pid_ring openers; /* whoever opened a GPU once is likely to do so again */
    bool unannounced;        /* notices may be missing, so any new descriptor may be an open */
};

/*
 * Dates a process's new descriptors, and notes an open if it made them itself. Every process was
 * last examined after `walked_ms`, which is 0 before the first walk has ended.
 */
void opens_attribute(struct opens *opens, struct device_files *files, struct held_process *process,
                     int64_t walked_ms, int64_t now_ms);

/* Ends the search for whoever opened this file. If nobody was found, that is noted too. */
void opens_settle(struct opens *opens, const struct processes *processes, struct device_file *file);

void opens_note_wake(struct opens *opens, const struct traced_wake *wake);

/* Moves the opens that were found into `arena`. */
struct device_opens opens_take(struct opens *opens, struct arena *arena, int64_t now_ms);
