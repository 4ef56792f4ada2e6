/* The inside of the core, for the files that implement core.h. */
#pragma once

#include "daemon/core/causes.h"
#include "daemon/core/core.h"
#include "daemon/core/usage.h"

struct core {
    /* While a report is applied nothing is freed, so "before" and "after" are both at hand. */
    struct arena arena;
    struct cache cache;
    struct causes causes;
    struct activity activity;
    struct usage usage;
    const struct lateness *late; /* until the next scan */

    /* Derived from the knowledge, by core_derive. */
    struct known_gpus gpus;
    const struct state *state;

    bool restored;       /* from an earlier run, and there has been no scan since */
    bool resumed;        /* there has been no scan since the last resume */
    bool may_have_reset; /* and the machine or the daemon had stopped, so drivers may have too */
    bool unsaved;
    int64_t unobserved_ms; /* before the last resume */
};

void core_derive(struct core *core);

/* Ends a change: moves what is still needed to a new arena, and frees the old one. */
void core_compact(struct core *core);

void core_apply_holders(struct core *core, const struct holder_update *fact, int64_t now_ms);
struct events core_apply_scan(struct core *core, const struct scan *scan, int64_t now_ms);
struct events core_apply_probe(struct core *core, const struct probe_answer *fact, int64_t now_ms);

/* A copy of `state` with jobs and health as they are known now. */
const struct state *core_with_usage(struct core *core, const struct state *state);

/* The last step for every report: adds the `health`, `busy` and `idle` events. */
void core_follow_usage(struct core *core, const struct state *before, struct events *events,
                       int64_t now_ms);

/* Answers for a runtime that has no GPU here, or that may not be probed and lacks a file. */
struct events core_presume_absence(struct core *core, int64_t now_ms);

/* Both take the events of a scan. The second gives a cause to each wake that still has none. */
void core_note_state_times(struct core *core, struct events events, const struct scan *old_scan,
                           int64_t now_ms);
void core_explain_wakes(struct core *core, struct events events);
