/* How each GPU spent a period of time: the result of `timeline`. See docs/protocol.md. */
#pragma once

#include "protocol/charge.h"
#include "protocol/state.h"

#define SLICE_LIMIT 4096

/* What a GPU did in one part of the period, as a letter of `slices`. */
enum slice {
    SLICE_UNOBSERVED = ' ', /* or the GPU was not there, or its events are lost */
    SLICE_ASLEEP = '.',
    SLICE_BRIEFLY_AWAKE = 'b', /* for less than half of it */
    SLICE_AWAKE = 'w',
    SLICE_ACTIVE = 'A',

    /* In `busy_slices`. */
    SLICE_IDLE = '-',
    SLICE_BRIEFLY_BUSY = 'j',
    SLICE_BUSY = 'J',
};

/* A cause's part of a total: a number of wakes, or of milliseconds. */
struct blame {
    const char *name;
    int64_t amount;
    int64_t on_battery_ms; /* these two for a time */
    struct number watt_hours;
};
struct blames ARRAY_OF(struct blame);

struct timeline_row {
    const char *id, *name, *slices;
    int64_t observed_ms, active_ms, awake_ms, on_battery_ms, awake_on_battery_ms, wakes;
    struct number busy_ms, battery_watts_awake, battery_watts_asleep;
    struct blames woken_by, kept_awake_by;
    enum gpu_kind kind;
    const char *busy_slices;
    struct blames used_by; /* by user; the name is NULL for those unknown or private */
};

struct timeline {
    int64_t from, to;
    bool replay;
    int64_t gaps; /* how many runs of events the history lacks */
    struct timeline_rows ARRAY_OF(struct timeline_row) gpus;
    enum machine machine;
};

extern const struct schema timeline_schema;
