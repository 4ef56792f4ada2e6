/*
 * Reads that can hang, as a process's command line does while that process is stuck in a driver.
 * They run on a short-lived thread. One that takes too long is left behind, and the rest go on.
 */
#pragma once

#include "base/array.h"

/* Gives NULL or memory from malloc. */
typedef void *slow_reader(const char *subject);

struct slow_read {
    slow_reader *reader;
    char subject[64]; /* such as a path; no two readers have the same */
    void *result;     /* for the caller to free; NULL if there is none */
    int error;        /* ETIMEDOUT if it hangs, or what the daemon ran out of; else 0 */
};
struct slow_reads ARRAY_OF(struct slow_read);

PRINTF(4, 5)
void slow_reads_add(struct arena *arena, struct slow_reads *reads, slow_reader *reader,
                    const char *format, ...);

/* A read that was left behind is not repeated while it hangs, and its late result is dropped. */
void slow_reads_run(struct slow_reads reads);
