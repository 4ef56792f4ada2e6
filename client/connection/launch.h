/* Starting whichgpud ourselves. Each function returns once it listens, or has failed to. */
#pragma once

#include "client/terminal/fail.h"

#include <stdbool.h>
#include <sys/types.h>

/* `state_dir` is NULL for the usual one. */
void launch_daemon(const char *socket_path, const char *state_dir, struct failure *failure);

/* Whether that daemon lasts only as long as this command. Under sudo it does, or root's would stay.
 */
bool launch_is_temporary(void);

/* Ends such a daemon, if there is one, and waits for that. `quit` does so by itself. */
void launch_end_temporary(void);

/* A replay is our child. `*pid` is set early, so that a signal handler can kill it. */
void launch_replay(const char *recording, const char *socket_path, pid_t *pid,
                   struct failure *failure);
