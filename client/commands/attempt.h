/* Asks the daemon for what one attempt at a choice needs, and no more. */
#pragma once

#include "client/choose/comparison.h"
#include "client/commands/ask.h"

#define WAKE_ADVICE "finding out would wake a GPU; run `whichgpu refresh --wake` once"

struct attempt {
    /* Set these first. */
    struct arena *arena;
    struct connection *connection;
    struct needs needs;
    const char *selector; /* the value of --gpu, or NULL */
    bool may_wake, waits, has_waited;
    int64_t deadline_ms;

    enum outcome outcome; /* unless it is ARRIVED, the rest is incomplete */
    const struct state *state;
    struct comparison comparison; /* comparison_refuse_busy has yet to see it */
    struct holder_list holders;
    bool is_systems;        /* the daemon is; known only if it `waits` */
    bool sample_is_overdue; /* it went on without one */
};

/* Fails if the selector names no GPU, or is ambiguous. */
void attempt_make(struct attempt *attempt);

/* The State after `refresh --wake`; or `state` if the system's daemon refuses that to this user. */
const struct state *ask_after_wake(struct arena *arena, struct connection *connection,
                                   const struct state *state);

/* The selectors in "A,B". Fails as bad usage if one can name no GPU. */
struct texts selectors_split(struct arena *arena, const char *text);

bool is_worth_waking(const struct comparison *comparison);
