/* What store.c, store_open.c and store_write.c share. */
#pragma once

#include "daemon/history/store.h"

/* store.c */
void store_start_stream(struct store *store);

/* Of the newest event, counting those that are being committed. */
int64_t store_numbered_seq(const struct store *store);

/* Call it when a job has ended or become late: it starts what is due, and ends a commit that may.
 */
void store_review(struct store *store);

/* store_open.c */
void store_init_loader(struct store *store);

/* store_write.c */
void store_init_writers(struct store *store);

/* Starts the writes that are due, if their jobs are free. */
void store_append(struct store *store);
void store_save(struct store *store);

/* A change record for the newest event. The caller frees it. */
char *store_print_change(struct store *store);

/* Sets `error` from the state of the jobs, and has those that failed tried again later. */
void store_note_errors(struct store *store);
