/* The table of whichgpud's flags, from which its --help and its manual are made. */
#pragma once

#include "base/flag.h"

enum daemon_flag {
    FLAG_SOCKET,
    FLAG_STATE_DIR,
    FLAG_INTERVAL,
    FLAG_PROBE_INTERVAL,
    FLAG_PROBE_TIMEOUT,
    FLAG_SYSTEM,
    FLAG_REPLAY,
    FLAG_BACKGROUND,
    FLAG_PARENT,
    FLAG_PREPARE_TRACE,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT,
};

extern const struct flag daemon_flags[FLAG_COUNT + 1];
