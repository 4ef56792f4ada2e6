#include "daemon/sources/sampler.h"

#include "base/list.h"
#include "base/log.h"
#include "base/text.h"
#include "daemon/sources/alarms.h"
#include "protocol/times.h"

#define PATIENCE_MS SECOND_MS /* for a helper that hung the last time */
#define REVIEW_MS 250

static bool is_allowed(const struct sampler *sampler)
{
    return live_may_ask_nvml(sampler->core, demand_sampling(&sampler->demand, steady_clock_ms()));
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
    if (!sampler->demand.failures_in_a_row && status_is_failing(outcome.status))
        log_notice("NVML: %s", outcome.error ? outcome.error : "it failed");
    forget_last(sampler);
    demand_note_failure(&sampler->demand, outcome.status, steady_clock_ms());
    send_fact(sampler, (struct sample){.outcome = outcome});
}

static void take_sample(struct sampler *sampler, const struct sample *fact)
{
    /* One that will stay has recovered only with its second sample. */
    if (sampler->last || !live_cuda_in_use(sampler->core))
        sampler->demand.failures_in_a_row = 0;
    forget_last(sampler);
    demand_note_answer(&sampler->demand, steady_clock_ms());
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

static void start_helper(struct sampler *sampler)
{
    struct arena arena = {0};
    struct texts arguments = {0};
    *array_add(&arena, &arguments) = "--repeat";
    array_each (gpu, core_state(sampler->core)->gpus) {
        const struct scanned_gpu *scanned = scan_gpu(core_scan(sampler->core), gpu->id);
        /* Given a folder, the helper makes sure once more that the GPU is awake. */
        bool checked = scanned && scanned->syspath && !sampler->demand.may_wake &&
                       gpu->state == STATE_AWAKE && live_may_sleep(sampler->core, gpu);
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

/* One that has not answered yet is left to its deadline, so that a hang is reported. */
static void stop_helper(struct sampler *sampler)
{
    if (!sampler->last)
        return;
    helper_abandon(&sampler->helper);
    sampler->demand.answered_ms = 0;
    forget_last(sampler);
}

/* Whether a GPU is lit or in use is known only from a scan, so one comes just before a start. */
static bool has_fresh_scan(struct sampler *sampler)
{
    bool needed = false;
    array_each (gpu, core_state(sampler->core)->gpus)
        needed |= gpu_has_nvml(gpu) && live_may_sleep(sampler->core, gpu);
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

/* NVML lists the GPUs only when it starts. */
static void follow_gpus(struct sampler *sampler)
{
    uint64_t hash = hash_gpus(core_state(sampler->core));
    if (hash == sampler->gpus_hash)
        return;
    sampler->gpus_hash = hash;
    if (last_status(sampler) != RUNTIME_TIMEOUT)
        helper_abandon(&sampler->helper);
    forget_last(sampler);
    sampler->demand.failures_in_a_row = 0;
    sampler->demand.answered_ms = 0;
    demand_owe_sample(&sampler->demand, steady_clock_ms());
}

static void stand_down(struct sampler *sampler)
{
    stop_helper(sampler);
    demand_cancel(&sampler->demand);
    sampler->ticket = 0;
    if (!sampler->gpus_hash || last_status(sampler) == RUNTIME_DEFERRED)
        return;
    sampler->demand.answered_ms = 0;
    send_fact(sampler, (struct sample){.outcome.status = RUNTIME_DEFERRED});
}

static void on_timer(uv_timer_t *timer)
{
    struct sampler *sampler = timer->data;
    int64_t due_ms = core_jobs_due_ms(sampler->core);
    if (due_ms && due_ms <= wall_clock_ms())
        send_fact(sampler, (struct sample){0});
    sampler_review(sampler);
    sampler->sampled(sampler->context, NULL);
}

/* While the helper answers, its samples are the only clock that is needed. */
static void set_timer(struct sampler *sampler, bool awaits_helper)
{
    int64_t due_ms = core_jobs_due_ms(sampler->core);
    int64_t wait_ms = due_ms ? due_ms - wall_clock_ms() + 1 : INT64_MAX;
    if (wait_ms <= 0) /* the event waits for a sample to confirm it */
        wait_ms = REVIEW_MS;
    if (awaits_helper) {
        int64_t start_ms = sampler->demand.start_after_ms - steady_clock_ms() + 1;
        start_ms = start_ms > 0 && !sampler->helper.run ? start_ms : REVIEW_MS;
        wait_ms = start_ms < wait_ms ? start_ms : wait_ms;
    }
    uv_timer_stop(&sampler->timer);
    uv_update_time(sampler->timer.loop);
    if (wait_ms != INT64_MAX)
        uv_timer_start(&sampler->timer, on_timer, (uint64_t)wait_ms, 0);
}

void sampler_review(struct sampler *sampler)
{
    if (sampler->stopped || !core_scan(sampler->core))
        return;
    int64_t now_ms = steady_clock_ms();
    follow_gpus(sampler);
    job_reader_follow(&sampler->reader);
    bool allowed = is_allowed(sampler);
    bool wanted = allowed && (demand_is_wanted(&sampler->demand, sampler->core, now_ms) ||
                              (sampler->last && core_jobs_due_ms(sampler->core)));
    if (!allowed)
        stand_down(sampler);
    else if (!wanted &&
             demand_is_met(&sampler->demand, now_ms)) /* if it hangs, its deadline reports that */
        stop_helper(sampler);
    else if (wanted && !sampler->helper.run &&
             demand_is_due(&sampler->demand, sampler->core, now_ms) && has_fresh_scan(sampler))
        start_helper(sampler);
    set_timer(sampler, wanted && !sampler->last);
}

void sampler_note_holders(struct sampler *sampler, const struct holder_update *fact)
{
    demand_note_holders(&sampler->demand, fact, steady_clock_ms());
    /* The kernel's list of ROCm processes is found by a scan. */
    if (!sampler->stopped && array_find(fact->opens, file, KFD_FILE))
        scanner_request(sampler->scanner, false);
}

/* Not granted while the helper hangs, or it could wake a GPU hours after the request. */
static void allow_waking(struct sampler *sampler)
{
    bool hangs = sampler->helper.run && last_status(sampler) == RUNTIME_TIMEOUT;
    sampler->demand.may_wake |= !hangs && !is_allowed(sampler);
}

static bool lacks_figures(const struct sampler *sampler, enum sampler_need need)
{
    return need != SAMPLER_JOBS && sampler->last && sampler->last->brief;
}

void sampler_ask(struct sampler *sampler, enum sampler_need need)
{
    int64_t now_ms = sampler->demand.asked_ms = steady_clock_ms();
    if (need == SAMPLER_FIGURES_WAKING)
        allow_waking(sampler);
    if (need != SAMPLER_JOBS &&
        (lacks_figures(sampler, need) || now_ms - sampler->nudged_ms >= SAMPLE_PERIOD_MS)) {
        sampler->nudged_ms = now_ms;
        helper_nudge(&sampler->helper);
    }
    sampler_review(sampler);
}

bool sampler_is_current(const struct sampler *sampler, enum sampler_need need)
{
    int64_t now_ms = steady_clock_ms();
    bool is_met = demand_is_met(&sampler->demand, now_ms) && !lacks_figures(sampler, need);
    bool hangs_again = last_status(sampler) == RUNTIME_TIMEOUT && sampler->helper.run &&
                       now_ms - sampler->started_ms >= PATIENCE_MS;
    return job_reader_is_current(&sampler->reader) &&
           (is_met || hangs_again || !is_allowed(sampler));
}

static void send_alarms(struct sampler *sampler, struct gpu_samples alarms)
{
    if (alarms.count && !sampler->stopped)
        send_fact(sampler, (struct sample){.alarms = alarms});
}

void sampler_refresh(struct sampler *sampler, bool wake)
{
    if (wake) {
        struct arena arena = {0};
        send_alarms(sampler, alarms_dismissed(&arena, sampler->core));
        arena_free(&arena);
        allow_waking(sampler);
    }
    if (!sampler->helper.run)
        demand_owe_sample(&sampler->demand, steady_clock_ms());
    sampler_review(sampler);
}

bool sampler_is_settled(const struct sampler *sampler)
{
    return demand_is_settled(&sampler->demand, steady_clock_ms());
}

void sampler_note_fault(void *context, const char *device, const struct fault *fault)
{
    struct sampler *sampler = context;
    struct arena arena = {0};
    send_alarms(sampler, alarms_of_device(&arena, sampler->core, device, fault));
    arena_free(&arena);
}

static void on_read(struct job_reader *reader, const struct sample *kernel_jobs)
{
    struct sampler *sampler = CONTAINER(reader, struct sampler, reader);
    if (kernel_jobs)
        send_fact(sampler, *kernel_jobs);
    else if (sampler->last)
        send_last(sampler);
    sampler_review(sampler);
    sampler->sampled(sampler->context, NULL);
}

void sampler_start(struct sampler *sampler, uv_loop_t *loop)
{
    sampler->helper =
        (struct helper){.schema = &sample_schema, .ended = on_ended, .heard = on_heard};
    uv_timer_init(loop, &sampler->timer);
    sampler->timer.data = sampler;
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
