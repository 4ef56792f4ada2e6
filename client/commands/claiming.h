/* Choosing among what the claims and the waiting commands leave, and claiming that. */
#pragma once

#include "client/commands/attempt.h"

/* As the claim that it would take, but with no device yet. */
struct claim command_describe(const struct arguments *arguments, const struct needs *needs);

/* Reads the claims into `sharing`, and the waiters too if that is new, and judges by them. */
void refuse_busy(struct comparison *comparison, struct sharing *sharing, struct claim *command);

struct decision {
    const struct attempt *attempt; /* set these three first */
    struct claim command;
    struct sharing sharing;

    struct comparison comparison;
    struct candidates chosen; /* none if too few fit */
    const char *error;        /* why claims do not work */
};

/* False if too few fit. */
bool decision_choose(struct decision *decision);

/* Chooses again, and claims the result in `file`, which no other launch does at the same time. */
void decision_claim(struct decision *decision, struct claim_file *file);

/* What to wait as: every device that may come to fit, unless a failing probe keeps it from that. */
struct claim decision_place(const struct decision *decision);
