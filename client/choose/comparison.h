/* Compares devices for a job: which fit, which is best, and how to share the work. */
#pragma once

#include "client/choose/candidate.h"

struct comparison {
    struct allocation allocation;
    struct needs needs;
    struct candidates candidates;
    size_t wanted;     /* how many are to be chosen */
    bool is_unsampled; /* the daemon could not take a sample, so its counts of jobs may be old */
    bool in_order;     /* one is chosen for each selector, in their order */
};

enum scope { EACH_PARTITION, EACH_GPU, WITH_OTHER_DEVICES };

/* It lives in the allocation's arena. */
struct comparison compare_all(struct allocation allocation, struct needs needs, enum scope scope);

/* What one selector names: whole GPUs, or else single devices. */
struct named {
    struct gpus gpus;
    struct logical_devices devices;
};
struct named_list ARRAY_OF(struct named);

/* Only what the user named. Without a count in `needs`, one of each is wanted. */
struct comparison compare_named(struct allocation allocation, struct needs needs,
                                struct named_list named);

/* With candidates of its own, so that it can be judged and the original kept. */
struct comparison comparison_copy(const struct comparison *comparison);

/* Refuses those that are too busy for `command`, or are kept for another. */
void comparison_refuse_busy(struct comparison *comparison, const struct sharing *sharing,
                            const struct claim *command);

/* What a claim on it lists. */
struct claimed_devices candidate_devices(struct arena *arena, const struct candidate *candidate);

/* How many can be chosen together: now, or once other jobs have ended. */
size_t comparison_count_fitting(const struct comparison *comparison);
size_t comparison_count_possible(const struct comparison *comparison);

/* Whether saving the battery comes first, and a device that is awake fits. */
bool comparison_prefers_awake(const struct comparison *comparison);

/* Whether another device might fit after `refresh --wake`. */
bool comparison_needs_wake(const struct comparison *comparison);

/* Whether `selector`, which may be NULL, names no GPU only because CUDA has not been asked. */
bool selector_needs_wake(struct arena *arena, const struct state *state, const char *selector);

/* The best that fit, best first: as many as are wanted, or fewer. */
struct candidates ranking_choose(struct comparison *comparison);

/*
 * Refuses the candidates that cannot take part. The `items` of the others sum to
 * exactly `total`, by largest remainder; a tie goes to the earlier one.
 */
void shares_assign(struct comparison *comparison, uint64_t total);
