#include "daemon/flags.h"

#include <stddef.h>

const struct flag daemon_flags[FLAG_COUNT + 1] = {
    [FLAG_SOCKET] = {"--socket", "PATH", "where to listen (or $WHICHGPU_SOCKET)"},
    [FLAG_STATE_DIR] = {"--state-dir", "DIR",
                        "where to keep history and cache (or $WHICHGPU_STATE_DIR)"},
    [FLAG_INTERVAL] = {"--interval", "TIME", "how often to scan (default 1s)"},
    [FLAG_PROBE_INTERVAL] = {"--probe-interval", "TIME",
                             "how often to probe the drivers, or off (default 10m)"},
    [FLAG_PROBE_TIMEOUT] = {"--probe-timeout", "TIME", "when a probe counts as hung (default 20s)"},
    [FLAG_SYSTEM] = {"--system", NULL, "serve all users"},
    [FLAG_REPLAY] = {"--replay", "FILE",
                     "play a recording or report, and do not watch this machine"},
    [FLAG_BACKGROUND] = {"--background", NULL,
                         "log to syslog, and close standard error once listening"},
    [FLAG_PARENT] = {"--parent", "PID", "exit when this parent dies, and tidy the socket's folder"},
    [FLAG_PREPARE_TRACE] = {"--prepare-trace", NULL,
                            "as root, set up the system's trace of wakes, and exit"},
    [FLAG_HELP] = {"--help", NULL, "print the help"},
    [FLAG_VERSION] = {"--version", NULL, "print the version"},
};
