/* The result of `status`: how the daemon itself is doing. */
#pragma once

#include "protocol/state.h"

struct event_count {
    const char *type;
    int64_t count;
};
struct event_counts ARRAY_OF(struct event_count);

struct probe_totals {
    enum api api;
    const char *name;
    int64_t runs, failures;
    struct number last_seconds;
};
struct probes_totals ARRAY_OF(struct probe_totals);

struct history_status {
    int64_t since;     /* from this time on it is complete */
    const char *error; /* why it cannot be stored */
};

struct status {
    const char *version, *socket, *state_dir, *stream;
    int64_t protocol, pid, uid, seq, clients, subscribers, interval_ms, probe_timeout_ms;
    struct number uptime_seconds;
    bool system, replay;
    bool replays_report; /* and not a recording */
    struct event_counts events;
    struct probes_totals probes;
    struct history_status history;
    const char *holders_error; /* as `error` in struct holders */
    const struct lateness *late;
};

extern const struct schema status_schema;
