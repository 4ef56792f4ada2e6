#include "daemon/sources/scheduler.h"

#include "base/log.h"
#include "daemon/sources/helper.h"
#include "daemon/sources/probe_timing.h"
#include "protocol/limits.h"
#include "protocol/times.h"

#include <stdlib.h>

/* One runtime's probe, and its results so far. */
struct probe {
    struct list link;
    struct scheduler *scheduler;
    struct helper helper;
    struct probe_timing timing;
    enum api api;
    char *name;
    bool listed;            /* the core still knows the runtime */
    bool answering;         /* started, and not yet reported */
    bool awaited;           /* it was not started by routine */
    bool waking;            /* it was allowed to wake a GPU */
    bool dropped;           /* the machine changed during its last run */
    uint64_t start, served; /* the scheduler's `starts` at its last run, and its last useful one */
    int64_t runs, failures;
    struct number last_seconds;
};

static struct probe *find_probe(const struct scheduler *scheduler, const struct probe_need *need)
{
    list_each (link, &scheduler->probes) {
        struct probe *probe = CONTAINER(link, struct probe, link);
        if (probe->api == need->api && text_equal(probe->name, need->name))
            return probe;
    }
    return NULL;
}

static void destroy_probe(struct probe *probe)
{
    helper_abandon(&probe->helper);
    list_remove(&probe->link);
    free(probe->name);
    free(probe);
}

static int64_t due_ms(const struct probe *probe, const struct probe_need *need)
{
    return probe->helper.run
               ? NEVER
               : probe_timing_due_ms(&probe->timing, need, probe->scheduler->interval_ms);
}

static void on_due(uv_timer_t *timer)
{
    struct scheduler *scheduler = timer->data;
    if (!scheduler->scan_asked_ms)
        scheduler->scan_asked_ms = steady_clock_ms();
    scheduler->calls.request_scan(scheduler->calls.context);
}

void scheduler_review(struct scheduler *scheduler)
{
    int64_t first_ms = NEVER;
    struct probe_need need;
    for (size_t i = 0; core_probe_need(scheduler->core, i, &need); i++) {
        const struct probe *probe = find_probe(scheduler, &need);
        int64_t start_ms = probe ? due_ms(probe, &need) : 0;
        if (start_ms < first_ms)
            first_ms = start_ms;
    }

    int64_t wait_ms = first_ms - steady_clock_ms();
    uv_timer_stop(&scheduler->timer);
    if (first_ms != NEVER)
        uv_timer_start(&scheduler->timer, on_due, wait_ms > 0 ? (uint64_t)wait_ms + 1 : 0, 0);
}

static void count_run(struct probe *probe, const struct probe_outcome *outcome)
{
    bool failed = status_is_failing(outcome->status);
    if (failed && !probe->timing.failures_in_a_row)
        log_notice("%s: %s", probe->name,
                   outcome->error ? outcome->error : KEYWORD(runtime_status, outcome->status));
    probe->answering = false;
    probe->timing.ended_ms = steady_clock_ms();
    probe->last_seconds =
        number_of((double)(probe->timing.ended_ms - probe->timing.started_ms) / SECOND_MS);
    probe->timing.failures_in_a_row = failed ? probe->timing.failures_in_a_row + 1 : 0;
    probe->failures += failed;
    probe->runs++;
    probe->timing.postponed_ms = 0;
}

static void tell_step(const struct scheduler *scheduler, struct probe_step step)
{
    scheduler->calls.tell(scheduler->calls.context, &(struct fact){FACT_PROBE_STEP, .step = step});
}

/* False once that has gone on for as long as a probe may hang: it is then a failure. */
static bool postpone(struct probe *probe)
{
    struct scheduler *scheduler = probe->scheduler;
    struct probe_timing *timing = &probe->timing;
    if (!timing->postponed_ms)
        timing->postponed_ms = timing->started_ms;
    if (timing->started_ms - timing->postponed_ms >= scheduler->timeout_ms)
        return false;
    probe->answering = false;
    timing->refreshing |= probe->waking;
    timing->may_wake |= probe->waking;
    tell_step(scheduler,
              (struct probe_step){PROBE_POSTPONED, .api = probe->api, .name = probe->name});
    scheduler->calls.request_scan(scheduler->calls.context);
    return true;
}

static void on_ended(struct helper *helper, void *answer)
{
    struct probe *probe = CONTAINER(helper, struct probe, helper);
    struct scheduler *scheduler = probe->scheduler;
    struct fact fact = {.type = FACT_PROBE};
    if (answer && helper->postponed && postpone(probe))
        answer = NULL;
    bool current = answer && core_probe_is_current(scheduler->core, probe->api, probe->name);
    if (answer) {
        fact.probe = *(struct probe_answer *)answer;
        fact.probe.api = probe->api;
        fact.probe.name = probe->name;
        count_run(probe, &fact.probe.outcome);
        /* Callers wait for one repeat of a dropped answer, but not for more. */
        if (current || probe->dropped)
            probe->served = probe->start;
        probe->dropped = !current;
    }
    if (current)
        scheduler->calls.tell(scheduler->calls.context, &fact);
    else if (answer)
        tell_step(scheduler,
                  (struct probe_step){PROBE_DROPPED, .api = probe->api, .name = probe->name});
    scheduler_review(scheduler);
}

static struct probe *find_or_add_probe(struct scheduler *scheduler, const struct probe_need *need)
{
    struct probe *probe = find_probe(scheduler, need);
    if (probe)
        return probe;
    probe = xcalloc(1, sizeof *probe);
    *probe = (struct probe){.scheduler = scheduler,
                            .helper = {.schema = &probe_answer_schema, .ended = on_ended},
                            .api = need->api,
                            .name = xstrdup(need->name),
                            .timing.ended_ms = steady_clock_ms()};
    list_append(&scheduler->probes, &probe->link);
    return probe;
}

/* The helper checks again that the GPUs are awake, since the scan may be old by then. */
static void start_probe(struct probe *probe, const struct probe_need *need)
{
    struct scheduler *scheduler = probe->scheduler;
    probe->awaited = need->needed || probe->timing.refreshing;
    probe->waking = probe->timing.may_wake;
    probe->answering = true;
    probe->start = ++scheduler->starts;
    probe_timing_started(&probe->timing, need, steady_clock_ms());

    struct arena arena = {0};
    struct texts arguments = {0};
    *array_add(&arena, &arguments) = need->library;
    if (!probe->waking)
        array_extend(&arena, &arguments,
                     core_probe_may_wake(scheduler->core, probe->api, probe->name, &arena));
    struct texts closed = core_probe_closed_nodes(scheduler->core, probe->api, probe->name, &arena);
    if (closed.count)
        *array_add(&arena, &arguments) = PROBE_CLOSED_NODES;
    array_extend(&arena, &arguments, closed);
    *array_add(&arena, &arguments) = NULL;
    helper_start(&probe->helper, scheduler->timer.loop, apis[probe->api].probe, arguments.items,
                 scheduler->timeout_ms);
    arena_free(&arena);
    tell_step(scheduler,
              (struct probe_step){PROBE_STARTED, .api = probe->api, .name = probe->name});
}

void scheduler_run(struct scheduler *scheduler)
{
    struct probe_need need;
    scheduler->scan_asked_ms = 0;
    for (size_t i = 0; core_probe_need(scheduler->core, i, &need); i++) {
        struct probe *probe = find_or_add_probe(scheduler, &need);
        probe->listed = true;
        /* A refresh that cannot probe now must not probe whenever the GPU next wakes. */
        if (need.would_wake && !probe->timing.may_wake) {
            probe->timing.refreshing = false;
            probe->timing.postponed_ms = 0;
        }
        if (due_ms(probe, &need) <= steady_clock_ms())
            start_probe(probe, &need);
    }
    list_each (link, &scheduler->probes) {
        struct probe *probe = CONTAINER(link, struct probe, link);
        if (probe->listed)
            probe->listed = false;
        else
            destroy_probe(probe);
    }
    scheduler_review(scheduler);
}

/* Hung in the kernel, where even SIGKILL does not reach: nobody should wait for that. */
static bool is_stuck(const struct probe *probe)
{
    return probe->helper.run && !probe->answering &&
           steady_clock_ms() - probe->timing.ended_ms > SECOND_MS;
}

void scheduler_refresh(struct scheduler *scheduler, unsigned apis_asked, unsigned waking)
{
    struct probe_need need;
    tell_step(scheduler, (struct probe_step){PROBES_REFRESHED, apis_asked, .wakes = waking != 0});
    for (size_t i = 0; core_probe_need(scheduler->core, i, &need); i++) {
        struct probe *probe = find_or_add_probe(scheduler, &need);
        probe->timing.refreshing |= (apis_asked & BIT(probe->api)) != 0;
        probe->timing.may_wake |= waking & BIT(probe->api) && !is_stuck(probe);
    }
}

uint64_t scheduler_ticket(const struct scheduler *scheduler)
{
    return scheduler->starts;
}

/* Routine probes do not count. */
static bool is_awaited(const struct probe *probe, const struct probe_need *need)
{
    bool wanted = probe->timing.may_wake || (need->needed && !need->would_wake);
    return (wanted && !is_stuck(probe)) || (probe->answering && probe->awaited);
}

bool scheduler_has_served(const struct scheduler *scheduler, uint64_t ticket, unsigned apis_asked)
{
    struct probe_need need;
    for (size_t i = 0; core_probe_need(scheduler->core, i, &need); i++) {
        const struct probe *probe = find_probe(scheduler, &need);
        if (apis_asked & BIT(need.api) &&
            (!probe || (is_awaited(probe, &need) && probe->served <= ticket)))
            return false;
    }
    return true;
}

bool scheduler_lacks_scan(const struct scheduler *scheduler)
{
    return scheduler->scan_asked_ms &&
           steady_clock_ms() - scheduler->scan_asked_ms >= SCAN_TIMEOUT_MS;
}

struct probes_totals scheduler_totals(const struct scheduler *scheduler, struct arena *arena)
{
    struct probes_totals totals = {.known = true};
    list_each (link, &scheduler->probes) {
        const struct probe *probe = CONTAINER(link, struct probe, link);
        *array_add(arena, &totals) = (struct probe_totals){probe->api, probe->name, probe->runs,
                                                           probe->failures, probe->last_seconds};
    }
    return totals;
}

void scheduler_start(struct scheduler *scheduler, uv_loop_t *loop)
{
    list_init(&scheduler->probes);
    uv_timer_init(loop, &scheduler->timer);
    scheduler->timer.data = scheduler;
}

void scheduler_stop(struct scheduler *scheduler)
{
    list_each (link, &scheduler->probes)
        destroy_probe(CONTAINER(link, struct probe, link));
    uv_close((uv_handle_t *)&scheduler->timer, NULL);
}
