/* How a helper program answers: JSON on REPLY_FD, since drivers write on standard output. */
#pragma once

#include "protocol/probe.h"

extern struct arena reply_arena;            /* for the reply's texts and arrays */
extern struct probe_outcome *reply_outcome; /* the part that every kind of reply has */

/*
 * Call it first in main, with the struct that reply_end will send. Without a REPLY_FD, replies
 * go to standard output, and what drivers print goes to standard error. The process ends if its
 * reader goes away.
 */
void reply_begin(const struct schema *schema, const void *reply, struct probe_outcome *outcome);

/* Writes the reply so far, as one line. */
void reply_send(void);

/* Sends the reply and exits at once: a driver's exit handlers can crash or hang too. */
_Noreturn void reply_end(enum runtime_status status);
PRINTF(2, 3) _Noreturn void reply_error(enum runtime_status status, const char *format, ...);

_Noreturn void reply_usage(const char *usage);

/*
 * Call it just before whatever may open a GPU: the daemon's scan is older, by however long starting
 * this program and loading the driver took. `devices` are GPUs' folders in sysfs, ending with NULL.
 */
void reply_postpone_unless_awake(char *const *devices);
