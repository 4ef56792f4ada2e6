#include "daemon/stages.h"

#include "daemon/server/bug_reports.h"
#include "protocol/limits.h"
#include "protocol/query.h"
#include "protocol/vendors.h"

#define STUCK_SCAN "scanning the machine (a driver may hang)"
#define FIRST_HOLDERS_MS 1000 /* on a crowded machine, `busy` may stay unknown for longer */
#define NO_LIMIT_MS (INT64_MAX / 2)

static const struct state *state_of(const struct daemon *daemon)
{
    return core_state(daemon->pipeline.core);
}

static bool wants(const struct call *call, unsigned parts)
{
    return call->wait.parts & parts;
}

static struct sampling sampling_of(const struct call *call)
{
    const struct call_wait *wait = &call->wait;
    return (struct sampling){wall_clock_ms(), wait->wake, wait->must_know,
                             .asks_again = wait->asks_again};
}

static enum detail detail_of(const struct call *call)
{
    if (wants(call, BIT(PART_ENERGY)))
        return DETAIL_ENERGY;
    return wants(call, BIT(PART_LIVE) | BIT(PART_WHO)) ? DETAIL_FIGURES : DETAIL_JOBS;
}

/* Scans */

static bool has_scan(const struct daemon *daemon, struct call *call)
{
    return daemon->scanner.delivered >= call->wait.ticket;
}

/* Scans that fail are what a bug report is then about. */
static int64_t begin_thorough_scan(struct daemon *daemon, struct call *call)
{
    const struct state *state = daemon->pipeline.state;
    if (call->wait.stages & BIT(STAGE_REPORT) && (!state || state->late))
        return 0;
    call->wait.ticket = scanner_request(&daemon->scanner, true);
    return SCAN_TIMEOUT_MS;
}

/* A running sampler sees every change on NVIDIA's GPUs. */
static bool sampler_sees_all(const struct daemon *daemon)
{
    array_each (gpu, state_of(daemon)->gpus)
        if (gpu_works(gpu) && !gpu_has_nvml(gpu))
            return false;
    return daemon->sampler.last;
}

static int64_t begin_scan(struct daemon *daemon, struct call *call)
{
    if (!wants(call, BIT(PART_SLEEP_FACTS) | BIT(PART_INSPECT)) && sampler_sees_all(daemon))
        return 0;
    call->wait.ticket = scanner_request(&daemon->scanner, false);
    /* NVML takes 30 ms to start, which it can do meanwhile. */
    if (call->wait.stages & BIT(STAGE_SAMPLE) && !call->wait.must_know && !daemon->sampler.last &&
        !sampler_needs_scan(&daemon->sampler))
        sampler_ask(&daemon->sampler, sampling_of(call), detail_of(call));
    return call->wait.is_patient && state_of(daemon)->late ? 1 : SCAN_TIMEOUT_MS;
}

/* Probes */

static int64_t begin_probes(struct daemon *daemon, struct call *call)
{
    call->wait.ticket = scheduler_ticket(&daemon->scheduler);
    return daemon->scheduler.timeout_ms + SECOND_MS;
}

/* It may have to wait out a probe that was under way before its own can start. */
static int64_t begin_refresh(struct daemon *daemon, struct call *call)
{
    const struct call_wait *wait = &call->wait;
    if (wait->apis)
        scheduler_refresh(&daemon->scheduler, wait->apis, wait->wake ? wait->apis : 0);
    if (wait->apis & BIT(API_CUDA))
        sampler_refresh(&daemon->sampler, wait->wake);
    return 2 * begin_probes(daemon, call);
}

/* Otherwise a new daemon's first answer would lack a `busy` that it knows a moment later. */
static bool awaits_first_looks(const struct daemon *daemon)
{
    if (steady_clock_ms() - daemon->started_ms >= FIRST_HOLDERS_MS)
        return false;
    if (!task_is_idle(&daemon->readers.sleep_facts) || !task_is_idle(&daemon->readers.figures))
        return true;
    array_each (gpu, state_of(daemon)->gpus)
        if (gpu_works(gpu) && gpu->busy == UNKNOWN && !core_holders(daemon->pipeline.core))
            return true;
    return false;
}

static bool has_probes(const struct daemon *daemon, struct call *call)
{
    const struct call_wait *wait = &call->wait;
    if (!scheduler_has_served(&daemon->scheduler, wait->ticket, wait->apis))
        return scheduler_lacks_scan(&daemon->scheduler);
    return !(wait->apis & BIT(API_CUDA)) ||
           (sampler_is_settled(&daemon->sampler) && !awaits_first_looks(daemon));
}

static bool has_refreshed(const struct daemon *daemon, struct call *call)
{
    bool is_over = has_probes(daemon, call);
    if (is_over && !scheduler_has_served(&daemon->scheduler, call->wait.ticket, call->wait.apis))
        call->wait.stuck = STUCK_SCAN;
    return is_over;
}

/* Holders */

/* On a card that NVML may always be asked about, it tells of all jobs. */
static bool holders_tell_of_jobs(const struct daemon *daemon)
{
    array_each (gpu, state_of(daemon)->gpus)
        if (gpu_works(gpu) && gpu->state == STATE_AWAKE &&
            (!gpu_has_nvml(gpu) || gpu->may_sleep == YES))
            return true;
    return false;
}

static int64_t begin_holders(struct daemon *daemon, struct call *call)
{
    if (!wants(call, BIT(PART_WHO)) && !holders_tell_of_jobs(daemon))
        return 0;
    call->wait.ticket = holder_watch_request(&daemon->holders);
    return JOB_TIMEOUT_MS;
}

static bool has_holders(const struct daemon *daemon, struct call *call)
{
    return daemon->holders.delivered >= call->wait.ticket;
}

static int64_t begin_measuring(struct daemon *daemon, struct call *call)
{
    const struct holders *table = core_holders(daemon->pipeline.core);
    bool matters = wants(call, BIT(PART_WHO));
    array_each (gpu, state_of(daemon)->gpus)
        matters |= (gpu_works(gpu) && gpu->busy == UNKNOWN && !gpu_has_nvml(gpu)) ||
                   (wants(call, BIT(PART_LIVE)) && text_equal(gpu->vendor_id, VENDOR_APPLE));
    if (!matters || !table || !table->measuring)
        return 0;
    call->wait.stages |= BIT(STAGE_MEASURED_HOLDERS);
    return MEASURING_MS;
}

static bool never(const struct daemon *daemon, struct call *call)
{
    (void)daemon;
    (void)call;
    return false;
}

/* Samples */

static int64_t begin_figures(struct daemon *daemon, struct call *call)
{
    call->wait.ticket =
        readers_ask_figures(&daemon->readers, sampling_of(call), wants(call, BIT(PART_LIVE)));
    return JOB_TIMEOUT_MS;
}

static bool has_figures(const struct daemon *daemon, struct call *call)
{
    return daemon->readers.figures.delivered >= call->wait.ticket;
}

static int64_t begin_sample(struct daemon *daemon, struct call *call)
{
    sampler_ask(&daemon->sampler, sampling_of(call), detail_of(call));
    return SAMPLER_DEADLINE_MS + SCAN_TIMEOUT_MS;
}

static bool has_sample(const struct daemon *daemon, struct call *call)
{
    return sampler_is_current(&daemon->sampler, detail_of(call));
}

static int64_t begin_unowned_load(struct daemon *daemon, struct call *call)
{
    (void)daemon;
    return call->wait.must_know ? JOB_WINDOW_MS + 2 * SAMPLE_PERIOD_MS : 0;
}

static bool is_load_decided(const struct daemon *daemon, struct call *call)
{
    (void)call;
    return !sampling_is_undecided(daemon->pipeline.core);
}

static int64_t begin_sleep_facts(struct daemon *daemon, struct call *call)
{
    call->wait.ticket = task_request(&daemon->readers.sleep_facts);
    return JOB_TIMEOUT_MS;
}

static bool has_sleep_facts(const struct daemon *daemon, struct call *call)
{
    return daemon->readers.sleep_facts.delivered >= call->wait.ticket;
}

/* What the core does not keep */

static void *prepare_inspection(void *context, struct arena *arena)
{
    const struct daemon *daemon = context;
    struct inspection_run *run = arena_new(arena, struct inspection_run);
    run->scan = COPY(arena, scan, core_scan(daemon->pipeline.core));
    return run;
}

static void inspect(struct arena *arena, void *data)
{
    struct inspection_run *run = data;
    run->found = platform_inspect(arena, run->scan);
}

static int64_t begin_inspection(struct daemon *daemon, struct call *call)
{
    call->wait.ticket = task_request(&daemon->inspection);
    return JOB_TIMEOUT_MS;
}

static bool has_inspection(const struct daemon *daemon, struct call *call)
{
    return daemon->inspection.delivered >= call->wait.ticket;
}

struct report_run {
    struct gathered_report gathered; /* first, since it is what the task gives */
    const struct scan *scan;
};

static void *prepare_report(void *context, struct arena *arena)
{
    const struct core *core = ((const struct daemon *)context)->pipeline.core;
    struct report_run *run = arena_new(arena, struct report_run);
    run->scan = COPY(arena, scan, core_scan(core));
    run->gathered.state = COPY(arena, state, core_state(core));
    run->gathered.exported = core_export(core, arena);
    return run;
}

static void gather_report(struct arena *arena, void *data)
{
    struct report_run *run = data;
    bug_report_gather(arena, &run->gathered, run->scan, run->gathered.state);
}

static void release_report(void *data)
{
    snapshot_free(&((struct gathered_report *)data)->snapshot);
}

static int64_t begin_report(struct daemon *daemon, struct call *call)
{
    call->wait.ticket = task_request(&daemon->report);
    return JOB_TIMEOUT_MS;
}

static bool has_report(const struct daemon *daemon, struct call *call)
{
    return daemon->report.delivered >= call->wait.ticket;
}

/* The rest */

static int64_t begin_replay_end(struct daemon *daemon, struct call *call)
{
    (void)daemon;
    (void)call;
    return NO_LIMIT_MS;
}

static bool has_replay_ended(const struct daemon *daemon, struct call *call)
{
    (void)call;
    return !daemon->replay.next;
}

static int64_t begin_history(struct daemon *daemon, struct call *call)
{
    (void)daemon;
    (void)call;
    return JOB_TIMEOUT_MS;
}

static int64_t begin_publication(struct daemon *daemon, struct call *call)
{
    call->wait.ticket = daemon->pipeline.revision;
    return JOB_TIMEOUT_MS;
}

static bool is_published(const struct daemon *daemon, struct call *call)
{
    return daemon->pipeline.published_revision >= call->wait.ticket;
}

#define LISTING "listing the processes (a process or a user look-up may hang)"

/* clang-format off */
static const struct stage stages[] = {
    [STAGE_THOROUGH_SCAN] = {STUCK_SCAN, begin_thorough_scan, .is_over = has_scan},
    [STAGE_REFRESH] = {"probing the drivers", begin_refresh, has_refreshed, .may_run_out = true},
    [STAGE_PROBES] = {"probing the drivers", begin_probes, has_probes, .may_run_out = true},
    [STAGE_SCAN] = {STUCK_SCAN, begin_scan, .is_over = has_scan},
    [STAGE_SLEEP_FACTS] = {"reading the power settings (a driver may hang)",
                           begin_sleep_facts, .is_over = has_sleep_facts},
    [STAGE_HOLDERS] = {LISTING, begin_holders, .is_over = has_holders},
    [STAGE_MEASURING] = {"measuring the load", begin_measuring, never, .may_run_out = true},
    [STAGE_MEASURED_HOLDERS] = {LISTING, begin_holders, .is_over = has_holders},
    [STAGE_FIGURES] = {"reading the live figures (a driver may hang)",
                       begin_figures, .is_over = has_figures},
    [STAGE_SAMPLE] = {"sampling NVIDIA's GPUs (the driver may hang)",
                      begin_sample, .is_over = has_sample},
    [STAGE_UNOWNED_LOAD] = {"measuring the load",
                            begin_unowned_load, is_load_decided, .may_run_out = true},
    [STAGE_INSPECTION] = {"inspecting the system (a driver or a file system may hang)",
                          begin_inspection, .is_over = has_inspection},
    [STAGE_REPORT] = {"copying the system's files (a driver or a file system may hang)",
                      begin_report, .is_over = has_report},
    [STAGE_REPLAY_END] = {"replaying", begin_replay_end, .is_over = has_replay_ended},
    [STAGE_HISTORY] = {"reading the history", begin_history, .is_over = never},
    [STAGE_PUBLICATION] = {"writing to its state folder",
                           begin_publication, .is_over = is_published},
};
/* clang-format on */

void stages_wait(struct daemon *daemon, struct call *call, struct call_wait wait)
{
    const struct params *params = call->params;
    if (daemon->options.replay)
        wait.stages &= ~(BIT(STAGE_REPLAY_END) - 1);
    wait.wake = params->wake;
    wait.must_know = params->must_know;
    wait.asks_again = call->peer->had_to_know;
    call->peer->had_to_know |= params->must_know;
    if (params->timeout_ms.known)
        wait.limit_ms = steady_clock_ms() + (int64_t)params->timeout_ms.value;
    wait.apis = params->apis.known ? 0 : ~0U;
    array_each (name, params->apis)
        wait.apis |= BIT(KEYWORD_FIND(api, *name));
    call->wait = wait;
    waits_add(&daemon->waits, call);
}

void stages_start(struct daemon *daemon)
{
    static const struct task_calls inspection = {prepare_inspection, .run = inspect};
    static const struct task_calls report = {prepare_report, gather_report,
                                             .release = release_report};
    daemon->inspection = (struct task){&inspection, daemon, .loop = daemon->loop};
    daemon->report = (struct task){&report, daemon, .loop = daemon->loop};
    daemon->waits = (struct waits){daemon, .table = stages};
    waits_start(&daemon->waits, daemon->loop);
}

void stages_stop(struct daemon *daemon)
{
    task_stop(&daemon->inspection);
    task_stop(&daemon->report);
    waits_stop(&daemon->waits);
}
