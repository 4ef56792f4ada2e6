/* The only part that decides anything: facts in, State and events out. No I/O and no clock. */
#pragma once

#include "daemon/core/cache.h"
#include "protocol/event.h"
#include "protocol/sleep_facts.h"

struct core;

/* `saved` is NULL, or what core_save gave: the first scan then tells what has changed since. */
struct core *core_create(const struct cache *saved);
void core_destroy(struct core *core);

/* For when `saved` arrives too late for core_create: keeps what no scan can tell again. */
void core_recall(struct core *core, const struct cache *saved);

/* Takes in one fact, and adds what changed to `events`, without `stream` and `seq`. */
void core_apply(struct core *core, const struct fact *fact, int64_t now_ms, struct arena *arena,
                struct events *events);

/* What these return is valid until the core is next changed. */

/* State, without `stream` and `seq`. */
const struct state *core_state(const struct core *core);
const struct scan *core_scan(const struct core *core);

/* The table as its source last gave it, or NULL. */
const struct holders *core_holders(const struct core *core);

/* The result of `who`: the holders, the recent openers, and the times awake so far. */
struct holders *core_who(const struct core *core, struct arena *arena, int64_t now_ms);

/* The GPUs in the result of `awake`. They share the core's texts. */
struct gpu_briefs core_briefs(const struct core *core, struct arena *arena);

/* The result of `sleep_facts`, as far as it has been read. */
struct sleep_facts *core_sleep_facts(const struct core *core, struct arena *arena);

/* The last figures for this GPU, however old; or NULL. */
const struct live *core_figures(const struct core *core, const char *gpu_id);

/* When something may change by time alone, so that a FACT_TIME is due; 0 if nothing can. */
int64_t core_due_ms(const struct core *core);

/* Whether the GPU is busy according to the events, which lag behind State by a second. */
enum tristate core_announced_busy(const struct core *core, const char *gpu_id);

/* Who has used the GPU since it became busy, as its `idle` event would say. */
struct user_times core_used_by(const struct core *core, struct arena *arena, const char *gpu_id,
                               int64_t now_ms);

/* The facts that would teach a new core what this one knows. */
struct facts core_repeat(const struct core *core, struct arena *arena);

const struct cache *core_save(struct core *core);
bool core_has_unsaved_changes(const struct core *core);

/* What the scheduler needs to know of a runtime. Valid until the core is next changed. */
struct probe_need {
    enum api api;
    const char *name, *library;
    bool needed;          /* something calls for a probe */
    bool would_wake;      /* a GPU that it opens is asleep */
    bool would_delay;     /* a GPU that it opens could otherwise fall asleep now */
    bool touches_sleeper; /* a GPU that it opens can sleep */
    bool premature;       /* its last answer may have come before a new driver was ready */
    bool absent;
    bool failing; /* in a way that trying again may cure */
};

/* False past the last runtime. */
bool core_probe_need(const struct core *core, size_t index, struct probe_need *need);

/* The sysfs folders of the awake GPUs that the probe would wake, had they fallen asleep since. */
struct texts core_probe_may_wake(const struct core *core, enum api api, const char *name,
                                 struct arena *arena);

/* The DRM nodes that its probe must keep the driver from opening. */
struct texts core_probe_closed_nodes(const struct core *core, enum api api, const char *name,
                                     struct arena *arena);

/* False if the machine changed while the probe ran, so that its answer must be dropped. */
bool core_probe_is_current(const struct core *core, enum api api, const char *name);
