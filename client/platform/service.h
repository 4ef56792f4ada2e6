/* The user's service manager. The build picks service_PLATFORM.c. */
#pragma once

#include <stdbool.h>

/* The command that restarts the daemon for all users. */
extern const char service_system_restart[];

/* Asks it to start the daemon. False if our service is not installed, or will not start. */
bool service_start(void);
