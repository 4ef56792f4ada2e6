/* A change, as clients see it. docs/protocol.md explains each type. */
#pragma once

#include "protocol/holders.h"
#include "protocol/state.h"

enum event_type {
    EVENT_UNKNOWN, /* from a later release */
    EVENT_SWITCH,
    EVENT_MODE,
    EVENT_ADDED,
    EVENT_REMOVED,
    EVENT_WAKE,
    EVENT_SLEEP,
    EVENT_DRIVER,
    EVENT_CAPABILITY,
    EVENT_RUNTIME,
    EVENT_DISPLAY,
    EVENT_POWER,
    EVENT_RESUME,
    EVENT_BUSY,
    EVENT_IDLE,
    EVENT_HEALTH,
    EVENT_CORDON,
    EVENT_GAP, /* the last, because it is the only one that is never stored or counted */
    EVENT_TYPE_COUNT,
};

/* A capability that changed, such as "opencl.compute_units", and its value as JSON text. */
struct capability {
    const char *name, *value;
};
struct capabilities ARRAY_OF(struct capability);

/* One user's part of a GPU's time from `from` to `to`. Users who run jobs at once share it. */
struct user_time {
    const char *user; /* NULL if it is unknown or private, like `uid` */
    struct number uid;
    int64_t from, to, ms;
};
struct user_times ARRAY_OF(struct user_time);

/* What was, or what is now. The type of the event says which member is used. */
struct event_value {
    const char *gpu;                  /* switch, added, removed */
    enum mode mode;                   /* mode */
    enum gpu_state state;             /* wake, sleep */
    const struct driver *driver;      /* driver */
    struct capabilities capabilities; /* capability */
    enum runtime_status status;       /* runtime */
    struct displays displays;         /* display */
    struct power power;               /* power */
    int64_t time;                     /* resume */
    enum tristate busy;               /* busy, idle */
    enum health health;               /* health */
    const struct cordon *cordon;      /* cordon */
    int64_t seq;                      /* gap */
};

struct event {
    const char *stream;
    int64_t seq, time;
    enum event_type type;
    const char *gpu, *name;
    struct event_value from, to;
    const char *cause;
    enum tristate certain;         /* of `cause`: it was traced, measured or read from the kernel */
    const struct process *process; /* that `cause` blames */
    const char *active;
    enum mode mode;
    bool replay;

    enum gpu_state state; /* these three for added and removed */
    enum gpu_kind kind;
    const char *vendor;
    struct held_times held_by; /* for sleep */
    struct charges charges;    /* for sleep and removed */
    struct number ran_ms;      /* for idle: how long `process` was a job */
    struct user_times used_by; /* for idle */
    const char *platform;      /* for capability */
    enum api api;              /* these two for runtime */
    const char *error;
    struct number clock_step_ms; /* for resume */
};
struct events ARRAY_OF(struct event);

/* The cause of the `resume` that every run but the first starts with. */
#define CAUSE_NOT_RUNNING "the daemon was not running"

/* The cause of a `switch` or a `mode` that only follows from a `health` event. */
#define CAUSE_HEALTH "a GPU's health changed"

/* The events with `from` < seq <= `to` are not kept. */
struct gap {
    int64_t from, to;
};

/* The result of `history`. */
struct history {
    struct events events;
    struct gaps ARRAY_OF(struct gap) gaps;
    int64_t next;
    bool more;
};

extern const struct schema user_time_schema, event_type_schema, event_schema, gap_schema,
    history_schema;
