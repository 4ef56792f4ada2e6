/* The only part that decides anything: reports in, State and events out. No I/O and no clock. */
#pragma once

#include "daemon/core/cache.h"
#include "protocol/event.h"
#include "protocol/sleep_facts.h"

struct core;

/* `saved` is NULL, or what core_save gave: the first scan then tells what has changed since. */
struct core *core_create(const struct cache *saved);
void core_destroy(struct core *core);

/* For when `saved` arrives too late for core_create: keeps its benchmark results. */
void core_recall_measurements(struct core *core, const struct cache *saved);

/* Takes in one report, and adds what changed to `events`, without `stream` and `seq`. */
void core_apply(struct core *core, const struct fact *fact, int64_t now_ms, struct arena *arena,
                struct events *events);

/* What these five return is valid until the core is next changed. */

/* State, without `stream` and `seq`. */
const struct state *core_state(const struct core *core);
const struct scan *core_scan(const struct core *core);

/* As last reported, or NULL. */
const struct holders *core_holders(const struct core *core);

/* The result of `who`: the holders, the recent openers, and the times awake so far. */
struct holders *core_who(const struct core *core, struct arena *arena, int64_t now_ms);

/* The part of `sleep_facts` that needs no further look at the machine. */
struct sleep_facts *core_sleep_facts(const struct core *core, struct arena *arena);

/* NVML's last figures for this GPU, however old; or NULL. */
const struct live *core_figures(const struct core *core, const char *gpu_id);

/* When a `busy` or `idle` event is due, if any report comes then; 0 if none is. */
int64_t core_jobs_due_ms(const struct core *core);

/* Whether the GPU is busy according to the events, which lag behind State by a second. */
enum tristate core_announced_busy(const struct core *core, const char *gpu);

/* The reports that would teach a new core what this one knows. */
struct facts core_repeat(const struct core *core, struct arena *arena);

const struct cache *core_save(struct core *core);
bool core_has_unsaved_changes(const struct core *core);

/* What the scheduler needs to know of a runtime. Valid until the core is next changed. */
struct probe_outlook {
    enum api api;
    const char *name, *library;
    bool needed;          /* something calls for a probe */
    bool would_wake;      /* a GPU that it opens is asleep */
    bool touches_sleeper; /* a GPU that it opens can sleep */
    bool premature;       /* its last answer may have come before a new driver was ready */
    bool absent;
    bool failing; /* in a way that trying again may cure */
};

/* False past the last runtime. */
bool core_outlook(const struct core *core, size_t index, struct probe_outlook *outlook);

/* Asks for the runtimes of these APIs to be probed; `wake` says that sleeping GPUs will be too. */
void core_refresh(struct core *core, unsigned apis_asked, bool wake, int64_t now_ms);

/* The sysfs folders of the awake GPUs that the probe would wake, had they fallen asleep since. */
struct texts core_probe_may_wake(const struct core *core, enum api api, const char *name,
                                 struct arena *arena);

void core_probe_started(struct core *core, enum api api, const char *name);

/* The probe never loaded the driver, so it is still needed. */
void core_probe_postponed(struct core *core, enum api api, const char *name);

/* False if the machine changed while the probe ran, so that its report must be dropped. */
bool core_probe_ended(struct core *core, enum api api, const char *name);
