/* The inside of the core, for the files that implement core.h. */
#pragma once

#include "daemon/core/causes.h"
#include "daemon/core/core.h"

struct core {
    /* While a fact is applied nothing is freed, so "before" and "after" are both at hand. */
    struct arena arena;
    int64_t now_ms; /* when the last fact came */

    struct cache cache;
    struct causes causes;
    struct account account;
    const struct lateness *late; /* until the next scan */

    /* Derived from the rest, by core_derive. */
    struct known_gpus gpus;
    const struct state *state;

    bool restored;       /* from an earlier run, and there has been no scan since */
    bool resumed;        /* there has been no scan since the last resume */
    bool may_have_reset; /* and the machine or the daemon had stopped, so drivers may have too */
    bool unsaved;
    int64_t unobserved_ms; /* before the last resume */
};

void core_derive(struct core *core);

/* Its last part: replaces the State with a copy that has jobs and health as they are known now. */
void core_derive_jobs(struct core *core);

/* Ends a change: moves what is still needed to a new arena, and frees the old one. */
void core_compact(struct core *core);

struct events core_apply_scan(struct core *core, const struct scan *scan, int64_t now_ms);
struct events core_apply_probe(struct core *core, const struct probe_answer *fact, int64_t now_ms);
void core_apply_probe_step(struct core *core, const struct probe_step *step);

/* Whether a probe would open an awake GPU that may sleep, and that no display or job holds up. */
bool probe_would_delay_sleep(const struct core *core, const struct known_runtime *runtime);

/* Answers for a runtime that has no GPU here, or that may not be probed and lacks a file. */
struct events core_presume_absence(struct core *core, int64_t now_ms);
