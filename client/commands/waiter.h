/*
 * A command's place among those that wait. Only the earliest waiter of each daemon asks that
 * daemon, and wakes those that may start. Each other one sleeps, and checks on the one before it.
 */
#pragma once

#include "client/choose/load.h"
#include "client/commands/ask.h"

#include <sys/stat.h>

struct waiter {
    const struct arguments *arguments;
    int64_t since, deadline_ms; /* by the wall clock, and by the steady one */
    int64_t answer_deadline_ms;
    struct connection *connection; /* NULL while the daemon is away */
    bool is_systems;               /* the daemon that has served it */
    struct claim_file file;
    uint64_t place_hash; /* of the devices in the file */
    bool is_announced;   /* the watcher has been told of those */
    int64_t responsive_until;
    int retry_ms;
    char *program; /* this one's path, and the file that was there */
    struct stat program_status;
};

/* Reads --timeout. It has no place yet. */
struct waiter waiter_create(const struct arguments *arguments);

/* Takes or updates the place. Gives NULL, or why it cannot; it can wait without one. */
const char *waiter_enlist(struct arena *arena, struct waiter *waiter, struct claim command);

/* Until another attempt is worth making, or the deadline. */
void waiter_sleep(struct waiter *waiter);

/* After a call has failed. A daemon of another release ends the command, unless it was upgraded. */
void waiter_disconnect(struct waiter *waiter, enum outcome why);

/* Tries once, after a pause that grows. It never starts a daemon in place of the system's. */
void waiter_reconnect(struct waiter *waiter);

/* Gives up the place and the connection. `waiting` is what was read last. */
void waiter_leave(struct waiter *waiter, struct claim_list waiting);
