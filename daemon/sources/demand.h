/* Whether the NVML sampler is wanted, and when it may start. Times are by the steady clock. */
#pragma once

#include "daemon/core/sampling.h"

/* Zeroed, nobody wants it. */
struct demand {
    bool owed;              /* one sample is due, whether or not anybody asks */
    bool may_wake;          /* for that sample */
    int64_t owed_since_ms;  /* 0 unless the start, a change or a refresh made it due */
    int64_t start_after_ms; /* unless somebody asks */
    int64_t asked_ms;
    int64_t linger_until_ms;  /* after an open */
    int64_t context_until_ms; /* while a CUDA program that has just started may lack a context */
    int64_t answered_ms;      /* 0 if the last answer, or failure, no longer counts */
    size_t failures_in_a_row;
    bool saw_holders;
};

struct sampling demand_sampling(const struct demand *demand, int64_t now_ms);

/* Whether the last answer is less than a second old. */
bool demand_is_met(const struct demand *demand, int64_t now_ms);
bool demand_is_wanted(const struct demand *demand, const struct core *core, int64_t now_ms);
bool demand_is_due(const struct demand *demand, const struct core *core, int64_t now_ms);

/* Whether the sample that State waits for has come, or is overdue. */
bool demand_is_settled(const struct demand *demand, int64_t now_ms);

void demand_owe_sample(struct demand *demand, int64_t now_ms);
void demand_note_holders(struct demand *demand, const struct holder_update *fact, int64_t now_ms);

/* One of these three ends each attempt. */
void demand_note_answer(struct demand *demand, int64_t now_ms);
void demand_note_failure(struct demand *demand, enum runtime_status status, int64_t now_ms);
void demand_cancel(struct demand *demand);
