#include "protocol/status.h"

#include "protocol/state.h"

static const struct field event_count_fields[] = {
    {FIELD(event_count, type)},
    {FIELD(event_count, count)},
};
static const struct schema event_count_schema = {STRUCT_SCHEMA(event_count, event_count_fields)};

static const struct field probe_totals_fields[] = {
    {ENUM_FIELD(probe_totals, api, api), .presence = REQUIRED},
    {FIELD(probe_totals, name), .presence = REQUIRED},
    {FIELD(probe_totals, runs)},
    {FIELD(probe_totals, failures)},
    {FIELD(probe_totals, last_seconds)},
};
static const struct schema probe_totals_schema = {STRUCT_SCHEMA(probe_totals, probe_totals_fields)};

static const struct field history_status_fields[] = {
    {TIME_FIELD(history_status, since)},
    {FIELD(history_status, error)},
};
static const struct schema history_status_schema = {
    STRUCT_SCHEMA(history_status, history_status_fields)};

static const struct field status_fields[] = {
    {FIELD(status, version), .presence = REQUIRED},
    {FIELD(status, protocol)},
    {FIELD(status, pid)},
    {FIELD(status, uid)},
    {FIELD(status, uptime_seconds), .presence = REQUIRED},
    {FIELD(status, socket), .presence = REQUIRED},
    {FIELD(status, state_dir)},
    {FIELD(status, system)},
    {FIELD(status, replay)},
    {FIELD(status, replays_report), .presence = OPTIONAL},
    {FIELD(status, clients)},
    {FIELD(status, subscribers)},
    {FIELD(status, interval_ms)},
    {FIELD(status, probe_timeout_ms)},
    {ARRAY_FIELD(status, probes, probe_totals), .presence = REQUIRED},
    {FIELD_AS("stream", status, stream, stream_schema, SHAPE_VALUE), .presence = REQUIRED},
    {FIELD(status, seq)},
    {MAP_FIELD(status, events, event_count), .presence = REQUIRED},
    {STRUCT_FIELD(status, history, history_status)},
    {FIELD(status, holders_error), .presence = OPTIONAL},
    {POINTER_FIELD(status, late, lateness), .presence = OPTIONAL},
};
const struct schema status_schema = {STRUCT_SCHEMA(status, status_fields), .name = "status"};
