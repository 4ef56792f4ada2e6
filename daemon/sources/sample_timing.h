/* Whether the NVML sampler is wanted, and when it may start. Times are by the steady clock. */
#pragma once

#include "daemon/core/sampling.h"

/* Zeroed, nobody wants it. */
struct sample_timing {
    bool owed;                /* one sample is due, whether or not anybody asks */
    bool may_wake, must_know; /* for that sample */
    int64_t owed_since_ms;    /* 0 unless the start, a change or a refresh made it due */
    int64_t start_after_ms;   /* unless somebody asks */
    int64_t asked_ms;
    int64_t linger_until_ms;  /* after an open */
    int64_t context_until_ms; /* while a CUDA program that has just started may lack a context */
    int64_t answered_ms;      /* 0 if the last answer, or failure, no longer counts */
    size_t failures_in_a_row;
    bool saw_holders;
};

struct sampling sample_timing_sampling(const struct sample_timing *timing, int64_t now_ms);

/* Whether the last answer is less than a second old. */
bool sample_timing_is_fresh(const struct sample_timing *timing, int64_t now_ms);
bool sample_timing_is_wanted(const struct sample_timing *timing, const struct core *core,
                             int64_t now_ms);
bool sample_timing_is_due(const struct sample_timing *timing, const struct core *core,
                          int64_t now_ms);

/* Whether the sample that State waits for has come, or is overdue. */
bool sample_timing_is_settled(const struct sample_timing *timing, int64_t now_ms);

void sample_timing_owe_sample(struct sample_timing *timing, int64_t now_ms);
void sample_timing_note_open(struct sample_timing *timing, bool by_cuda, int64_t now_ms);
void sample_timing_note_holders(struct sample_timing *timing, const struct core *core,
                                const struct holder_update *fact, int64_t now_ms);

/* One of these three ends each attempt. */
void sample_timing_note_answer(struct sample_timing *timing, int64_t now_ms);
void sample_timing_note_failure(struct sample_timing *timing, enum runtime_status status,
                                int64_t now_ms);
void sample_timing_cancel(struct sample_timing *timing);
