#include "daemon/sources/sampler.h"

#include "base/list.h"
#include "base/log.h"
#include "base/text.h"
#include "protocol/times.h"

#define PATIENCE_MS SECOND_MS /* for a helper that hung the last time */
#define REVIEW_MS 250
#define SHORTEST_GAP_MS 20 /* between samples that callers ask for */

static bool is_allowed(const struct sampler *sampler)
{
    return sampling_allows_nvml(sampler->core,
                                sample_timing_sampling(&sampler->timing, steady_clock_ms()));
}

static enum runtime_status last_status(const struct sampler *sampler)
{
    return core_state(sampler->core)->sampler.status;
}

static void send_fact(struct sampler *sampler, struct sample sample)
{
    sampler->sampled(sampler->context, &(struct fact){FACT_SAMPLE, .sample = sample});
}

static void send_last(struct sampler *sampler)
{
    job_reader_identify(&sampler->reader, &sampler->arena, sampler->last);
    send_fact(sampler, *sampler->last);
}

static void forget_last(struct sampler *sampler)
{
    arena_free(&sampler->arena);
    sampler->last = NULL;
}

static void take_failure(struct sampler *sampler, struct probe_outcome outcome)
{
    if (!sampler->timing.failures_in_a_row && status_is_failing(outcome.status))
        log_notice("NVML: %s", outcome.error ? outcome.error : "it failed");
    forget_last(sampler);
    sample_timing_note_failure(&sampler->timing, outcome.status, steady_clock_ms());
    send_fact(sampler, (struct sample){.outcome = outcome});
}

static void take_sample(struct sampler *sampler, const struct sample *fact)
{
    /* One that will stay has recovered only with its second sample. */
    if ((sampler->last && !sampler->last->lacks_energy) || !sampling_follows_nvml(sampler->core))
        sampler->timing.failures_in_a_row = 0;
    forget_last(sampler);
    sample_timing_note_answer(&sampler->timing, steady_clock_ms());
    sampler->last = COPY(&sampler->arena, sample, fact);
    sampler->last->alarms = (struct gpu_samples){0};
    send_last(sampler);
}

static void on_heard(struct helper *helper, void *answer)
{
    struct sampler *sampler = CONTAINER(helper, struct sampler, helper);
    const struct sample *fact = answer;
    if (fact->outcome.status == RUNTIME_OK) {
        take_sample(sampler, fact);
    } else {
        helper_abandon(helper);
        take_failure(sampler, fact->outcome);
    }
    sampler_review(sampler);
}

static void on_ended(struct helper *helper, void *answer)
{
    struct sampler *sampler = CONTAINER(helper, struct sampler, helper);
    const struct sample *fact = answer;
    if (fact)
        take_failure(sampler, helper->postponed ? (struct probe_outcome){.status = RUNTIME_DEFERRED}
                                                : fact->outcome);
    sampler_review(sampler);
}

/* Somebody waits who needs no energy, and the helper may stay for a second sample. */
static bool is_in_a_hurry(const struct sampler *sampler)
{
    const struct sample_timing *timing = &sampler->timing;
    return steady_clock_ms() - timing->asked_ms < SECOND_MS && sampler->asked < DETAIL_ENERGY &&
           !timing->may_wake && !timing->must_know && !timing->failures_in_a_row;
}

static void start_helper(struct sampler *sampler)
{
    struct arena arena = {0};
    struct texts arguments = {0};
    *array_add(&arena, &arguments) = "--repeat";
    if (is_in_a_hurry(sampler))
        *array_add(&arena, &arguments) = "--energy-later";
    array_each (gpu, core_state(sampler->core)->gpus) {
        const struct scanned_gpu *scanned = scan_gpu(core_scan(sampler->core), gpu->id);
        /* Given a folder, the helper makes sure once more that the GPU is awake. */
        bool checked =
            scanned && scanned->syspath && !sampler->timing.may_wake && gpu->state == STATE_AWAKE;
        if (gpu_has_nvml(gpu) && gpu->state != STATE_OFF)
            *array_add(&arena, &arguments) = checked ? scanned->syspath : gpu->id;
    }
    array_add(&arena, &arguments);
    int64_t timeout_ms =
        sampler->timeout_ms < SAMPLER_DEADLINE_MS ? sampler->timeout_ms : SAMPLER_DEADLINE_MS;
    sampler->started_ms = steady_clock_ms();
    helper_start(&sampler->helper, sampler->timer.loop, "probe-nvml", arguments.items,
                 timeout_ms + SAMPLE_PERIOD_MS);
    arena_free(&arena);
}

/* One that has not answered yet is left to its deadline, so that a hang is told of. */
static void stop_helper(struct sampler *sampler)
{
    if (!sampler->last)
        return;
    helper_abandon(&sampler->helper);
    sampler->timing.answered_ms = 0;
    forget_last(sampler);
}

bool sampler_needs_scan(const struct sampler *sampler)
{
    array_each (gpu, core_state(sampler->core)->gpus)
        if (gpu_has_nvml(gpu) && gpu->may_sleep == YES)
            return true;
    return false;
}

/* Whether a GPU is lit or in use is known only from a scan, so one comes just before a start. */
static bool has_fresh_scan(struct sampler *sampler)
{
    bool needed = sampler_needs_scan(sampler);
    if (needed && !sampler->ticket)
        sampler->ticket = scanner_request(sampler->scanner, false);
    if (needed && sampler->scanner->delivered < sampler->ticket)
        return false;
    sampler->ticket = 0;
    return true;
}

static uint64_t hash_gpus(const struct state *state)
{
    uint64_t hash = 0;
    array_each (gpu, state->gpus)
        if (gpu_has_nvml(gpu))
            hash = 31 * hash + text_hash(gpu->id) + (gpu->state == STATE_OFF) +
                   text_hash(gpu->driver && gpu->driver->version ? gpu->driver->version : "");
    return hash;
}

/* What the helper has said so far, or is about to, may no longer be true. */
static void start_anew(struct sampler *sampler)
{
    if (last_status(sampler) != RUNTIME_TIMEOUT)
        helper_abandon(&sampler->helper);
    forget_last(sampler);
    sampler->timing.failures_in_a_row = 0;
    sampler->timing.answered_ms = 0;
    sample_timing_owe_sample(&sampler->timing, steady_clock_ms());
}

void sampler_read_log(void *context)
{
    struct sampler *sampler = context;
    struct arena arena = {0};
    struct gpu_samples alarms = platform_read_log(sampler->scanner->observer.platform, &arena);
    if (alarms.count && !sampler->stopped) {
        /* A sample from before would say that it needs none, and so that it has been reset. */
        array_each (alarm, alarms)
            if (faults_find(alarm->faults, FAULT_RESET_REQUIRED))
                start_anew(sampler);
        send_fact(sampler, (struct sample){.alarms = alarms});
    }
    arena_free(&arena);
}

/* NVML lists the GPUs only when it starts. */
static void follow_gpus(struct sampler *sampler)
{
    uint64_t hash = hash_gpus(core_state(sampler->core));
    if (hash == sampler->gpus_hash)
        return;
    sampler->gpus_hash = hash;
    start_anew(sampler);
    sampler_read_log(sampler);
}

/* A failure is told of for as long as it leaves a card's jobs unknown. */
static bool failure_matters(const struct sampler *sampler)
{
    array_each (gpu, core_state(sampler->core)->gpus)
        if (gpu_has_nvml(gpu) && gpu->state == STATE_AWAKE)
            return status_is_failing(last_status(sampler));
    return false;
}

static void stand_down(struct sampler *sampler)
{
    stop_helper(sampler);
    sample_timing_cancel(&sampler->timing);
    sampler->ticket = 0;
    if (!sampler->gpus_hash || last_status(sampler) == RUNTIME_DEFERRED || failure_matters(sampler))
        return;
    sampler->timing.answered_ms = 0;
    send_fact(sampler, (struct sample){.outcome.status = RUNTIME_DEFERRED});
}

static void on_timer(uv_timer_t *timer)
{
    sampler_review(timer->data);
}

/* NVML opens every card, so the last to be due decides. By the wall clock; 0 for never. */
static int64_t next_look_ms(const struct core *core)
{
    int64_t last_ms = 0;
    array_each (gpu, core_state(core)->gpus) {
        int64_t look_ms = gpu_has_nvml(gpu) ? sampling_look_ms(core, gpu) : 0;
        last_ms = look_ms > last_ms ? look_ms : last_ms;
    }
    return core_state(core)->sampler.status == RUNTIME_ABSENT ? 0 : last_ms;
}

/* While the helper answers, its samples are the only clock that is needed. */
static void set_timer(struct sampler *sampler, bool awaits_helper)
{
    int64_t wait_ms = next_look_ms(sampler->core) - wall_clock_ms() + 1;
    if (awaits_helper) {
        int64_t start_ms = sampler->timing.start_after_ms - steady_clock_ms() + 1;
        wait_ms = start_ms > 0 && !sampler->helper.run ? start_ms : REVIEW_MS;
    }
    uv_timer_stop(&sampler->timer);
    uv_update_time(sampler->timer.loop);
    if (wait_ms > 0)
        uv_timer_start(&sampler->timer, on_timer, (uint64_t)wait_ms, 0);
}

void sampler_review(struct sampler *sampler)
{
    if (sampler->stopped)
        return;
    int64_t now_ms = steady_clock_ms();
    follow_gpus(sampler);
    job_reader_follow(&sampler->reader);

    bool allowed = is_allowed(sampler);
    if (allowed && !sampler->timing.owed && !sampler->helper.run &&
        (last_status(sampler) == RUNTIME_DEFERRED || failure_matters(sampler))) {
        if (sampler->timing.failures_in_a_row)
            sampler->timing.owed = true; /* after the delay that the last failure set */
        else
            sample_timing_owe_sample(&sampler->timing, now_ms);
    }
    bool wanted = allowed && sample_timing_is_wanted(&sampler->timing, sampler->core, now_ms);
    if (!allowed)
        stand_down(sampler);
    else if (!wanted && sample_timing_is_fresh(&sampler->timing, now_ms))
        stop_helper(sampler); /* one that hangs is left to its deadline */
    else if (wanted && !sampler->helper.run &&
             sample_timing_is_due(&sampler->timing, sampler->core, now_ms) &&
             has_fresh_scan(sampler))
        start_helper(sampler);
    set_timer(sampler, wanted && !sampler->last);
}

void sampler_note_holders(struct sampler *sampler, const struct holder_update *fact)
{
    sample_timing_note_holders(&sampler->timing, sampler->core, fact, steady_clock_ms());
    /* The kernel's list of ROCm processes is found by a scan. */
    if (!sampler->stopped && array_find(fact->opens, file, KFD_FILE))
        scanner_request(sampler->scanner, false);
}

/* Our own helpers' files must not call for a sample, so no count is taken while one runs. */
bool sampler_count_open_files(struct sampler *sampler)
{
    int64_t began_ms = steady_clock_ms();
    double count = platform_nvidia_open_files();
    if (!isnan(count) && !helper_ran_since(began_ms)) {
        sampler->has_more_files |= count > sampler->open_files;
        sampler->open_files = count;
    }
    return sampler->has_more_files;
}

void sampler_note_scans(struct sampler *sampler, struct facts facts)
{
    bool may_have_job = atomic_exchange(&sampler->has_more_files, false);
    array_each (fact, facts)
        may_have_job |= fact->type == FACT_RESUME;
    if (may_have_job)
        sample_timing_note_open(&sampler->timing, false, steady_clock_ms());
}

/* Not granted while the helper hangs, or it could wake a GPU hours after the request. */
static void allow_waking(struct sampler *sampler)
{
    bool hangs = sampler->helper.run && last_status(sampler) == RUNTIME_TIMEOUT;
    sampler->timing.may_wake |= !hangs && !is_allowed(sampler);
}

static bool lacks(const struct sampler *sampler, enum detail detail)
{
    const struct sample *last = sampler->last;
    return last && ((detail >= DETAIL_FIGURES && last->brief) ||
                    (detail == DETAIL_ENERGY && last->lacks_energy));
}

static bool any_is_busy(const struct sampler *sampler)
{
    array_each (gpu, core_state(sampler->core)->gpus)
        if (gpu_has_nvml(gpu) && gpu->busy == YES)
            return true;
    return false;
}

void sampler_ask(struct sampler *sampler, struct sampling sampling, enum detail detail)
{
    int64_t now_ms = sampler->timing.asked_ms = steady_clock_ms();
    if (sampling.wake)
        allow_waking(sampler);
    sampler->timing.must_know |=
        sampling.must_know && !is_allowed(sampler) && sampling_allows_nvml(sampler->core, sampling);
    sampler->asked = detail;
    if (detail >= DETAIL_FIGURES &&
        (lacks(sampler, detail) || now_ms - sampler->nudged_ms >= SAMPLE_PERIOD_MS)) {
        sampler->nudged_ms = now_ms;
        helper_nudge(&sampler->helper, ASK_FOR_FIGURES);
    }
    /* A card's job may have just ended, and the next is waiting for it. */
    if (sampling.must_know && !sampler->timing.must_know && sampler->last &&
        now_ms - sampler->timing.answered_ms >= SHORTEST_GAP_MS && any_is_busy(sampler)) {
        sampler->timing.must_know = true;
        helper_nudge(&sampler->helper, ASK_FOR_SAMPLE);
    }
    sampler_review(sampler);
}

bool sampler_is_current(const struct sampler *sampler, enum detail detail)
{
    int64_t now_ms = steady_clock_ms();
    bool is_fresh = sample_timing_is_fresh(&sampler->timing, now_ms) && !lacks(sampler, detail);
    bool hangs_again = last_status(sampler) == RUNTIME_TIMEOUT && sampler->helper.run &&
                       now_ms - sampler->started_ms >= PATIENCE_MS;
    return job_reader_is_current(&sampler->reader) &&
           (is_fresh || hangs_again || !is_allowed(sampler));
}

void sampler_note_fault(void *context, const char *device, const struct fault *fault)
{
    struct sampler *sampler = context;
    struct arena arena = {0};
    struct gpu_samples alarms = {0};
    array_each (gpu, core_state(sampler->core)->gpus) {
        const struct scanned_gpu *scanned = scan_gpu(core_scan(sampler->core), gpu->id);
        bool is_meant = scanned && scanned->syspath &&
                        text_starts_with(arena_printf(&arena, "%s/", device),
                                         arena_printf(&arena, "%s/", scanned->syspath));
        if (!is_meant || !(fault || gpu->faults.count))
            continue;
        struct gpu_sample *alarm = array_add(&arena, &alarms);
        alarm->id = arena_text(&arena, gpu->id);
        if (fault)
            *array_add(&arena, &alarm->faults) = *fault;
    }
    if (alarms.count && !sampler->stopped)
        send_fact(sampler, (struct sample){.alarms = alarms});
    arena_free(&arena);
}

void sampler_refresh(struct sampler *sampler, bool wake)
{
    if (wake)
        allow_waking(sampler);
    if (!sampler->helper.run)
        sample_timing_owe_sample(&sampler->timing, steady_clock_ms());
    sampler_review(sampler);
}

bool sampler_is_settled(const struct sampler *sampler)
{
    return sample_timing_is_settled(&sampler->timing, steady_clock_ms());
}

static void on_read(struct job_reader *reader, const struct sample *kernel_jobs)
{
    struct sampler *sampler = CONTAINER(reader, struct sampler, reader);
    if (kernel_jobs)
        send_fact(sampler, *kernel_jobs);
    else if (sampler->last)
        send_last(sampler);
    sampler_review(sampler);
}

void sampler_start(struct sampler *sampler, uv_loop_t *loop)
{
    sampler->helper =
        (struct helper){.schema = &sample_schema, .ended = on_ended, .heard = on_heard};
    uv_timer_init(loop, &sampler->timer);
    sampler->timer.data = sampler;
    sampler->open_files = platform_nvidia_open_files();
    sampler->reader = (struct job_reader){sampler->core, .read = on_read};
    job_reader_start(&sampler->reader, loop);
}

void sampler_stop(struct sampler *sampler)
{
    sampler->stopped = true;
    helper_abandon(&sampler->helper);
    forget_last(sampler);
    job_reader_stop(&sampler->reader);
    uv_close((uv_handle_t *)&sampler->timer, NULL);
}
