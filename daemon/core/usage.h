/* What the drivers have said about each GPU, and the jobs and health that follow from it. */
#pragma once

#include "daemon/core/activity.h"
#include "daemon/core/cache.h"
#include "protocol/event.h"
#include "protocol/sample.h"
#include "protocol/scan.h"

/* What the `busy` and `idle` events have said about a GPU. */
struct announcement {
    const char *gpu;
    bool busy;
    int64_t wrong_since; /* 0 while it is true */
    bool recalled;       /* it was said before a restart, and has not been checked since */
};
struct announcements ARRAY_OF(struct announcement);

struct usage {
    struct sample last; /* the latest sample of each GPU, by its id */
    struct announcements announced;
};

/* usage.c */

/* Copies all that `usage` points to into `arena`. */
void usage_move(struct arena *arena, struct usage *usage);

void usage_take(struct arena *arena, struct usage *usage, const struct sample *fact,
                const struct state *state, int64_t now_ms);

/* After any report: forgets what can no longer be true. */
void usage_expire(struct usage *usage, const struct state *before, const struct state *after,
                  const struct scan *scan, const struct activity *activity);

/* jobs.c */

/* Sets `busy` and `jobs`. */
void jobs_count(struct state *state, const struct usage *usage, const struct scan *scan,
                const struct activity *activity);

/* Adds the `busy` and `idle` events for changes that have lasted. */
void jobs_announce(struct arena *arena, struct events *events, struct usage *usage,
                   const struct state *state, const struct scan *scan,
                   const struct activity *activity, int64_t now_ms);

/* When jobs_announce may next have an event, or 0. */
int64_t jobs_due_ms(const struct usage *usage);

/* Adds what the drivers list to a table of holders. */
void jobs_merge(struct arena *arena, struct holders *holders, const struct usage *usage);

/* health.c */

/* Sets `failed` and `lost`. Returns whether that changed any. */
bool health_mark_failures(struct known_gpus gpus, const struct usage *usage);

/* Sets `health`, `health_reason` and `faults`. */
void health_judge(struct arena *arena, struct state *state, const struct usage *usage,
                  const struct scan *scan);
void health_announce(struct arena *arena, struct events *events, const struct state *before,
                     const struct state *after);
