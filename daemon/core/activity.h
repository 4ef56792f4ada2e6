/* What processes hold the GPUs now, and what they have done to them lately. */
#pragma once

#include "protocol/holders.h"
#include "protocol/times.h"

enum action_kind { ACTION_OPENED, ACTION_USED, ACTION_RELEASED };

/* Something that a process did since its GPU last woke, slept or switched. */
struct action {
    enum action_kind kind;
    const char *gpu;
    struct process process; /* its pid is 0 if it could not be identified */
    const char *started_by;
    int64_t at_ms;
};
struct actions ARRAY_OF(struct action);

struct activity {
    const struct holders *holders; /* in pid order; NULL until they have been reported */
    struct actions actions;
    struct openers openers;
};

/* Copies all that `activity` points to into `arena`. */
void activity_move(struct arena *arena, struct activity *activity);

void activity_take(struct arena *arena, struct activity *activity, const struct holder_update *fact,
                   int64_t now_ms);

/* Forgets the actions on a GPU, once they have explained its change. */
void activity_forget(struct activity *activity, const char *gpu_id);

/* NULL unless this process holds this GPU. */
const struct holder *activity_holder(const struct activity *activity, const char *gpu_id,
                                     int64_t pid);

/* Whether this process opened or used this GPU at `since_ms` or later. */
bool activity_involves(const struct activity *activity, const char *gpu_id, int64_t pid,
                       int64_t since_ms);

/* Whether this process let go of this GPU at `since_ms` or later, and has not opened it again. */
bool activity_has_released(const struct activity *activity, const char *gpu_id, int64_t pid,
                           int64_t since_ms);

struct openers activity_openers(struct arena *arena, const struct activity *activity,
                                int64_t now_ms);
