/* Runs facts through the core and the store, and holds the State that clients may see. */
#pragma once

#include "daemon/core/core.h"
#include "daemon/history/drain_log.h"

/* The events between two commits, and the State after them. */
struct change {
    struct arena arena;
    struct events events;
    struct state *state;
    uint64_t revision;
};

struct pipeline {
    struct core *core;
    struct store store;
    struct drain_log drain_log;
    uv_timer_t timer; /* for core_due_ms */
    bool replay, stopped;

    /* Published, and serialised once per change. All are NULL until the first commit. */
    const struct state *state;
    const char *state_text, *active_text, *brief_text;
    struct arena arena;
    int64_t event_counts[EVENT_TYPE_COUNT];

    /* How many changes have been made, and how many of them clients can see. */
    uint64_t revision, published_revision;

    void (*published)(void *context, struct events events);
    void *context;
    struct change collecting, storing;
};

void pipeline_init(struct pipeline *pipeline, uv_loop_t *loop, bool replay,
                   void (*published)(void *, struct events), void *context);

/* Goes on from what the last run left, as in store_open. False if another daemon has the folder. */
bool pipeline_open(struct pipeline *pipeline, const char *folder, const char *socket,
                   const bool *cancelled);

void pipeline_apply(struct pipeline *pipeline, const struct fact *fact);

/* Call it after changing the core in any way. What changed is published once it is stored. */
void pipeline_commit(struct pipeline *pipeline);

/* Finishes the commits under way, and stores the end of this run. False if the disk hangs. */
bool pipeline_stop(struct pipeline *pipeline);
void pipeline_free(struct pipeline *pipeline);
