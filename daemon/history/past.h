/* Reduces a run of events to what is needed to undo each, since they are too many to keep whole. */
#pragma once

#include "protocol/event.h"
#include "protocol/timeline.h"

#define NO_GPU (-1)

enum step_kind {
    STEP_WAKE,
    STEP_STATE, /* any other change of a GPU's state */
    STEP_BUSY,
    STEP_ACTIVE,
    STEP_SOURCE,
    STEP_UNOBSERVED, /* since `before.time` */
    STEP_GAP,        /* the same, because the events are lost */
    STEP_DOUBT,      /* lost events may have changed the GPU's state, and none before tells it */
    STEP_CLOCK,      /* it was set forward by `before.time`; all older times are by the old clock */
};

/* Who kept a GPU awake or busy. Releases before 0.2.0 stored only how long each held it. */
struct span {
    bool has_times;
    size_t count;
    struct span_part {
        const char *name;
        int64_t ms, from, to;
    } parts[];
};

struct step {
    const struct step *older;
    int64_t time;
    enum step_kind kind;
    int gpu; /* an index; for STEP_ACTIVE, that of the GPU that was active before */
    union {
        enum gpu_state state;
        enum tristate busy;
        enum power_source source;
        int64_t time;
    } before;
    const char *program;      /* that made it wake, or that let it sleep */
    const struct span *ended; /* the time awake or busy that this ended; or NULL */
};

struct past_gpu {
    const char *id, *name;
    enum gpu_kind kind; /* if an event told it */
    bool changes_state, was_busy;

    /* As the events since the last gap have left it. */
    bool state_known;
    enum gpu_state state;
    enum tristate busy;
};

/* Set `arena`, and `seq` to that of the event before the first. */
struct past {
    struct arena *arena;
    int64_t seq;

    const struct step *newest;
    struct past_gpus ARRAY_OF(struct past_gpu) gpus;
    int64_t clock_ms; /* the sum of the clock's steps */

    int64_t time; /* these three after the newest event */
    int active;
    enum power_source source;
};

/* Finds or adds the GPU, and gives it the newest name. Returns its index. */
int past_gpu(struct past *past, const char *id, const char *name);

/* NO_GPU if there is none. */
int past_find_gpu(const struct past *past, const char *id);

/* Events come oldest first. One that is too damaged to be used counts as lost. */
void past_add(struct past *past, const struct event *event);

/* Ends it with the State at `now_ms`, whose newest event was at `quiet_since` or before. */
void past_end(struct past *past, const struct state *state, int64_t quiet_since, int64_t now_ms);

/* From the charges, if they are known. */
const struct span *past_span(struct arena *arena, struct charges charges,
                             struct held_times held_by);

/* For a time busy. Its names are users'. */
#define UNNAMED_USER ":" /* no user's name has a colon */
const struct span *past_busy_span(struct arena *arena, struct user_times times);
