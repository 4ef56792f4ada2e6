/*
 * Finding the daemon, checking which user runs it, and starting it. `socket` is the path that the
 * user gave, or NULL for $WHICHGPU_SOCKET and then the usual places: the system's first. Once
 * the system's daemon has answered, no other is tried or started.
 */
#pragma once

#include "client/connection/connection.h"
#include "client/terminal/fail.h"

/* NULL, without a failure, if no daemon is running. */
struct connection *locate_running(const char *socket, struct failure *failure);

/* The same, but the user's own comes before the system's. */
struct connection *locate_own_first(const char *socket, struct failure *failure);

/* NULL only with a failure. */
struct connection *locate_or_start(const char *socket, struct failure *failure);

/*
 * For a daemon with an OTHER_PROTOCOL. The user's own older one is stopped, and a new one gets its
 * state folder. For any other, the failure says what to do.
 */
struct connection *locate_replacement(struct connection *old, const char *socket, bool may_restart,
                                      struct failure *failure);

/* Where a daemon that we start would listen. The caller frees it. */
char *locate_own_socket(const char *socket);
