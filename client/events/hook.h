/* watch --exec: runs the user's command for an event. */
#pragma once

#include "base/json.h"

/*
 * Runs `command` with sh, with the event on standard input and in WHICHGPU_* variables. Returns its
 * exit status. SIGPIPE must be ignored, because the command need not read its input.
 */
int hook_run(const char *command, const cJSON *event);
