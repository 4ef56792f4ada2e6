/*
 * Runs the one NVML helper, for as long as somebody needs it and it keeps no GPU awake. At other
 * times no NVIDIA file is open, so that the driver can be unloaded and a card reset.
 */
#pragma once

#include "daemon/sources/helper.h"
#include "daemon/sources/job_reader.h"
#include "daemon/sources/sample_timing.h"
#include "daemon/sources/scanner.h"

#include <stdatomic.h>

#define SAMPLER_DEADLINE_MS (10 * SECOND_MS) /* at most, for the helper to answer */

/* How much of a sample a call needs. Each includes those before it. */
enum detail { DETAIL_JOBS, DETAIL_FIGURES, DETAIL_ENERGY };

/* Times are by the steady clock. */
struct sampler {
    const struct core *core;
    struct scanner *scanner;
    void (*sampled)(void *context, const struct fact *fact);
    void *context;
    int64_t timeout_ms;

    struct helper helper;
    struct job_reader reader;
    uv_timer_t timer;
    struct arena arena;
    struct sample *last; /* the running helper's, in `arena` */
    uint64_t gpus_hash;  /* of NVIDIA's GPUs, as of the last review */
    uint64_t ticket;     /* of the scan that a start waits for, or 0 */
    struct sample_timing timing;
    enum detail asked; /* by the last call */
    int64_t started_ms, nudged_ms;
    bool stopped;

    double open_files; /* the last count, or NAN. Only the scanner's thread uses it */
    atomic_bool has_more_files;
};

/* Set the first five members before. */
void sampler_start(struct sampler *sampler, uv_loop_t *loop);
void sampler_stop(struct sampler *sampler);

/* Call the first when the core has changed, and the second once the core has taken the fact. */
void sampler_review(struct sampler *sampler);
void sampler_note_holders(struct sampler *sampler, const struct holder_update *fact);

/*
 * A container's own device files announce no opens, so a rise in the kernel's count stands for one.
 * Call the first on the scanner's thread. True asks for the second, on the loop.
 */
bool sampler_count_open_files(struct sampler *sampler);
void sampler_note_scans(struct sampler *sampler, struct facts facts);

/* Whether one of NVIDIA's GPUs may sleep, so that only a scan can allow a start. */
bool sampler_needs_scan(const struct sampler *sampler);

/* Keeps it up for five seconds. */
void sampler_ask(struct sampler *sampler, struct sampling sampling, enum detail detail);

/* Whether the core has a sample of the last second, or waiting would not bring one. */
bool sampler_is_current(const struct sampler *sampler, enum detail detail);

/* Has it sample once. */
void sampler_refresh(struct sampler *sampler, bool wake);

/* Whether the sample that the start, a change or a refresh called for has come, or is overdue. */
bool sampler_is_settled(const struct sampler *sampler);

/* For platform_listen_for_faults, with the sampler as their context. */
void sampler_note_fault(void *context, const char *device, const struct fault *fault);
void sampler_read_log(void *context);
