/* Starting whichgpud ourselves. Each function returns once it listens, or has failed to. */
#pragma once

#include "client/terminal/fail.h"

#include <sys/types.h>

/* `state_dir` is NULL for the usual one. */
void launch_detached(const char *socket_path, const char *state_dir, struct failure *failure);

/* A replay is our child. `*pid` is set early, so that a signal handler can kill it. */
void launch_replay(const char *recording, const char *socket_path, pid_t *pid,
                   struct failure *failure);
