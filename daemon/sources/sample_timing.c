#include "daemon/sources/sample_timing.h"

#include "base/text.h"
#include "protocol/times.h"

#define FRESH_MS 950               /* a sample that arrived longer ago may be a second old */
#define OPEN_DELAY_MS 500          /* most openers have gone by then, and find the driver free */
#define TOOL_MS (15 * SECOND_MS)   /* how long nvidia-smi may need the driver to itself */
#define LINGER_MS 1500             /* a program opens its files before it is listed */
#define CONTEXT_MS (3 * SECOND_MS) /* the same, for one that is known to use CUDA */
#define SETTLE_MS (2 * SECOND_MS)

static const int64_t retry_delays_ms[] = {1000, 4000, 16000, 64000}; /* the last is repeated */

struct sampling sample_timing_sampling(const struct sample_timing *timing, int64_t now_ms)
{
    return (struct sampling){wall_clock_ms(), timing->may_wake, timing->must_know,
                             .expects_context = now_ms < timing->context_until_ms};
}

bool sample_timing_is_fresh(const struct sample_timing *timing, int64_t now_ms)
{
    return timing->answered_ms && now_ms - timing->answered_ms < FRESH_MS && !timing->may_wake &&
           !timing->must_know;
}

static bool is_asked_for(const struct sample_timing *timing, int64_t now_ms)
{
    return timing->asked_ms && now_ms - timing->asked_ms < SAMPLER_KEEP_MS;
}

bool sample_timing_is_wanted(const struct sample_timing *timing, const struct core *core,
                             int64_t now_ms)
{
    return timing->owed || timing->may_wake || timing->must_know || is_asked_for(timing, now_ms) ||
           now_ms < timing->linger_until_ms ||
           (core_state(core)->sampler.status != RUNTIME_ABSENT && sampling_follows_nvml(core));
}

/* Resetting a card and changing MIG fail while anybody else has the driver open. */
static bool tool_has_just_started(const struct core *core)
{
    const struct holders *holders = core_holders(core);
    for (size_t i = 0; holders && i < holders->processes.count; i++) {
        const struct holder *holder = &holders->processes.items[i];
        if (text_equal(holder->name, "nvidia-smi") && wall_clock_ms() - holder->since < TOOL_MS)
            return !sampling_follows_nvml(core);
    }
    return false;
}

bool sample_timing_is_due(const struct sample_timing *timing, const struct core *core,
                          int64_t now_ms)
{
    if (timing->asked_ms > timing->answered_ms && is_asked_for(timing, now_ms))
        return !timing->failures_in_a_row || !sample_timing_is_fresh(timing, now_ms);
    return timing->may_wake || (now_ms >= timing->start_after_ms && !tool_has_just_started(core));
}

bool sample_timing_is_settled(const struct sample_timing *timing, int64_t now_ms)
{
    return !timing->owed_since_ms || now_ms - timing->owed_since_ms >= SETTLE_MS;
}

void sample_timing_owe_sample(struct sample_timing *timing, int64_t now_ms)
{
    timing->owed = true;
    timing->owed_since_ms = now_ms;
    timing->start_after_ms = timing->failures_in_a_row ? timing->answered_ms + FRESH_MS : 0;
}

/* A pid of 0 matches any. */
static bool has_cuda_program(const struct holders *holders, int64_t pid)
{
    array_each (holder, holders->processes)
        if ((!pid || holder->pid == pid) && holder_is_cuda_program(holder))
            return true;
    return false;
}

void sample_timing_note_open(struct sample_timing *timing, bool by_cuda, int64_t now_ms)
{
    if (!timing->failures_in_a_row && (by_cuda || !timing->owed))
        timing->start_after_ms = now_ms + (by_cuda ? 0 : OPEN_DELAY_MS);
    timing->owed = true;
    timing->linger_until_ms = now_ms + LINGER_MS;
}

/* An open of a card's DRM node makes its sample stale, as one of the driver's own files does. */
static bool is_of_nvidia(const struct core *core, const struct device_open *open)
{
    const struct gpu *gpu = state_gpu(core_state(core), open->gpu);
    return text_starts_with(open->file, NVIDIA_FILE_PREFIX) ||
           (gpu && gpu_has_nvml(gpu) && !open->role &&
            !text_starts_with(open->file, SYSFS_FILE_PREFIX));
}

void sample_timing_note_holders(struct sample_timing *timing, const struct core *core,
                                const struct holder_update *fact, int64_t now_ms)
{
    bool opened = false;
    bool by_cuda = !timing->saw_holders && has_cuda_program(&fact->table, 0);
    timing->saw_holders = true;
    array_each (open, fact->opens) {
        if (!is_of_nvidia(core, open))
            continue;
        opened = true;
        /* Another user's program cannot be identified, but the file tells what it is. */
        by_cuda |= open->process.pid ? has_cuda_program(&fact->table, open->process.pid)
                                     : text_equal(open->file, NVIDIA_UVM_FILE);
    }
    if (by_cuda)
        timing->context_until_ms = now_ms + CONTEXT_MS;
    if (opened)
        sample_timing_note_open(timing, by_cuda, now_ms);
}

void sample_timing_cancel(struct sample_timing *timing)
{
    timing->owed = timing->may_wake = timing->must_know = false;
    timing->owed_since_ms = 0;
}

void sample_timing_note_answer(struct sample_timing *timing, int64_t now_ms)
{
    sample_timing_cancel(timing);
    timing->answered_ms = now_ms;
}

void sample_timing_note_failure(struct sample_timing *timing, enum runtime_status status,
                                int64_t now_ms)
{
    size_t earlier = timing->failures_in_a_row++;
    size_t last = COUNT(retry_delays_ms) - 1;
    sample_timing_note_answer(timing, now_ms);
    timing->owed = status_is_failing(status);
    timing->start_after_ms = now_ms + retry_delays_ms[earlier < last ? earlier : last];
}
