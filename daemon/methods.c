#include "daemon/methods.h"

#include "daemon/server/bug_reports.h"
#include "daemon/server/history.h"
#include "daemon/server/privacy.h"
#include "daemon/server/recorders.h"
#include "daemon/server/timeline.h"
#include "daemon/stages.h"
#include "protocol/limits.h"
#include "protocol/query.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OLDEST_FIGURES_MS 2000 /* before the call came */
#define LIVE_REUSE_MS 250

/* False, with the call failed, unless it comes from root or the daemon's own user. */
static bool permit(struct call *call)
{
    bool trusted = server_trusts(call->peer->uid);
    if (!trusted)
        call_fail(call, RPC_NOT_PERMITTED,
                  "not permitted: the system's daemon takes this only from root and its own user");
    return trusted;
}

/* The same, unless it wakes no GPU that the caller could not wake by opening it. */
static bool permit_wake(const struct daemon *daemon, struct call *call)
{
    if (!call->params->wake || server_trusts(call->peer->uid))
        return true;
    array_each (gpu, core_state(daemon->pipeline.core)->gpus) {
        bool wakes = (gpu->may_sleep == YES || gpu->state == STATE_ASLEEP) && gpu->driver;
        if (wakes && !gpu->guest && !platform_peer_may_open(call->peer->fd, gpu)) {
            call_fail(call, RPC_NOT_PERMITTED,
                      "not permitted: only root and those who may open a GPU may have it woken");
            return false;
        }
    }
    return true;
}

static void active(struct daemon *daemon, struct call *call)
{
    bool brief = call->params->brief;
    call_answer_text(call, brief ? daemon->pipeline.brief_text : daemon->pipeline.active_text);
}

static void awake(struct daemon *daemon, struct call *call)
{
    struct arena arena = {0};
    const struct state *state = daemon->pipeline.state;
    struct awake_result result = {core_briefs(daemon->pipeline.core, &arena), state->power.source,
                                  state->replay, state->late};
    array_each (gpu, result.gpus)
        privacy_redact_reason(&gpu->reason, call->peer->uid);
    call_answer(call, ENCODE(awake_result, &result));
    arena_free(&arena);
}

/* The parts of answers */

static struct status status_of(const struct daemon *daemon, struct arena *arena)
{
    const struct store *store = &daemon->pipeline.store;
    const struct holders *holders = core_holders(daemon->pipeline.core);
    struct status result = {
        .version = PACKAGE_VERSION,
        .protocol = PROTOCOL_VERSION,
        .pid = getpid(),
        .uid = geteuid(),
        .uptime_seconds = number_of((double)(steady_clock_ms() - daemon->started_ms) / SECOND_MS),
        .socket = daemon->listener.path,
        .state_dir = store->folder.path,
        .system = daemon->options.system,
        .replay = daemon->options.replay != NULL,
        .replays_report = daemon->replay.is_report,
        .clients = (int64_t)server_peer_count(&daemon->server),
        .subscribers = (int64_t)daemon->subscriptions.count,
        .interval_ms = daemon->options.interval_ms,
        .probe_timeout_ms = daemon->options.probe_timeout_ms,
        .probes = daemon->options.replay ? (struct probes_totals){.known = true}
                                         : scheduler_totals(&daemon->scheduler, arena),
        .stream = store->stream,
        .seq = store->seq,
        .history = {store->history_since, store->error},
        .holders_error = holders ? holders->error : NULL,
        .late = daemon->pipeline.state ? daemon->pipeline.state->late : daemon->first_scan_late,
    };
    for (enum event_type type = EVENT_SWITCH; type < EVENT_GAP; type++)
        *array_add(arena, &result.events) =
            (struct event_count){KEYWORD(event_type, type), daemon->pipeline.event_counts[type]};
    return result;
}

/* Figures are given only while they may be renewed, or to a call that had them taken. */
static const struct live *figures_for(const struct daemon *daemon, const struct call *call,
                                      const struct gpu *gpu)
{
    const struct core *core = daemon->pipeline.core;
    const struct call_wait *wait = &call->wait;
    const struct live *live = core_figures(core, gpu->id);
    if (!live || daemon->options.replay)
        return live;
    int64_t now_ms = wall_clock_ms();
    int64_t age_ms = now_ms - live->sampled_at - (steady_clock_ms() - wait->began_ms);
    if (wait->must_know && gpu->may_sleep == YES && gpu->state == STATE_AWAKE)
        return age_ms <= SLEEP_DELAY_MS ? live : NULL;
    bool is_renewed =
        gpu_has_nvml(gpu)
            ? core_state(core)->sampler.status == RUNTIME_OK
            : age_ms <= 1 || sampling_allows(core, gpu, (struct sampling){.now_ms = now_ms});
    return age_ms <= OLDEST_FIGURES_MS && (is_renewed || wait->wake) ? live : NULL;
}

static struct state state_with_figures(const struct daemon *daemon, const struct call *call,
                                       struct arena *arena)
{
    struct state state = *daemon->pipeline.state;
    state.gpus = (struct gpus){0};
    array_extend(arena, &state.gpus, daemon->pipeline.state->gpus);
    array_each (gpu, state.gpus)
        gpu->live = figures_for(daemon, call, gpu);
    return state;
}

static const struct holders *who_for(const struct daemon *daemon, const struct call *call,
                                     struct arena *arena)
{
    struct holders *who = core_who(daemon->pipeline.core, arena, wall_clock_ms());
    if (!(call->wait.parts & BIT(PART_WHO))) {
        *who = (struct holders){who->processes, .hidden = who->hidden};
        array_remove_if(process, who->processes, process->job != YES);
    } else {
        /* A recording has the holders that it has seen, and nothing else. */
        who->hidden |= daemon->holders.late || daemon->options.replay;
    }
    who->in_container = who->hidden && !daemon->options.replay && platform_has_foreign_pids();
    return privacy_redact_who(arena, who, call->peer);
}

static const struct inspection *inspection_of(const struct daemon *daemon)
{
    static const struct inspection nothing;
    const struct inspection_run *run = daemon->inspection.last.data;
    return run ? run->found : &nothing;
}

/* Answers, for when a call has waited */

static void answer_state(struct daemon *daemon, struct call *call)
{
    call_answer_text(call, daemon->pipeline.state_text);
}

/* It is serialised once per sample, however many ask. */
static void answer_live(struct daemon *daemon, struct call *call)
{
    uint64_t revision = daemon->pipeline.revision + daemon->pipeline.published_revision;
    int64_t now_ms = steady_clock_ms();
    if (!daemon->live.text || daemon->live.revision != revision || call->wait.wake ||
        now_ms - daemon->live.made_ms >= LIVE_REUSE_MS) {
        struct arena arena = {0};
        struct state state = state_with_figures(daemon, call, &arena);
        cJSON *json = codec_encode_all(&state_schema, &state);
        free(daemon->live.text);
        daemon->live.text = json_print(json);
        daemon->live.revision = call->wait.wake ? 0 : revision;
        daemon->live.made_ms = now_ms;
        cJSON_Delete(json);
        arena_free(&arena);
    }
    call_answer_text(call, daemon->live.text);
}

static void answer_who(struct daemon *daemon, struct call *call)
{
    struct arena arena = {0};
    call_answer(call, ENCODE(holders, who_for(daemon, call, &arena)));
    arena_free(&arena);
}

static void answer_inspection(struct daemon *daemon, struct call *call)
{
    call_answer(call, ENCODE(inspection, inspection_of(daemon)));
}

static void answer_sleep_facts(struct daemon *daemon, struct call *call)
{
    struct arena arena = {0};
    call_answer(call, ENCODE(sleep_facts, core_sleep_facts(daemon->pipeline.core, &arena)));
    arena_free(&arena);
}

static void answer_report(struct daemon *daemon, struct call *call)
{
    bug_report_answer(daemon->report.last.data, call);
}

static void answer_query(struct daemon *daemon, struct call *call)
{
    const struct call_wait *wait = &call->wait;
    struct arena arena = {0};
    struct status status;
    struct query_result result = {*daemon->pipeline.state, .stuck = wait->stuck};
    if (wait->parts & BIT(PART_LIVE))
        result.state = state_with_figures(daemon, call, &arena);
    if (wait->parts & (BIT(PART_WHO) | BIT(PART_WHO_BRIEF)))
        result.who = who_for(daemon, call, &arena);
    if (wait->parts & BIT(PART_SLEEP_FACTS))
        result.sleep_facts = core_sleep_facts(daemon->pipeline.core, &arena);
    if (wait->parts & BIT(PART_INSPECT) && (wait->passed & BIT(STAGE_INSPECTION) || !wait->stuck))
        result.inspect = inspection_of(daemon);
    if (wait->parts & BIT(PART_STATUS)) {
        status = status_of(daemon, &arena);
        result.status = &status;
    }
    call_answer(call, ENCODE(query_result, &result));
    arena_free(&arena);
}

/* The methods */

#define JOB_STAGES                                                                                 \
    (BIT(STAGE_SCAN) | BIT(STAGE_HOLDERS) | BIT(STAGE_FIGURES) | BIT(STAGE_SAMPLE) |               \
     BIT(STAGE_UNOWNED_LOAD) | BIT(STAGE_PUBLICATION))

/* The holders are known without a scan, so one that hangs does not delay them. */
static const uint32_t stages_of_part[] = {
    [PART_JOBS] = JOB_STAGES,
    [PART_LIVE] = JOB_STAGES | BIT(STAGE_MEASURING),
    [PART_WHO_BRIEF] = BIT(STAGE_SAMPLE),
    [PART_WHO] = BIT(STAGE_HOLDERS) | BIT(STAGE_SAMPLE),
    [PART_SLEEP_FACTS] = BIT(STAGE_SCAN) | BIT(STAGE_SLEEP_FACTS),
    [PART_INSPECT] = BIT(STAGE_SCAN) | BIT(STAGE_INSPECTION),
    [PART_STATUS] = 0,
};

static void wait_for_part(struct daemon *daemon, struct call *call, enum part part,
                          void (*answer)(struct daemon *daemon, struct call *call))
{
    uint32_t stages = stages_of_part[part] | (call->params->wait ? BIT(STAGE_PROBES) : 0);
    unsigned energy = part == PART_LIVE ? BIT(PART_ENERGY) : 0;
    stages_wait(daemon, call, (struct call_wait){stages, answer, .parts = BIT(part) | energy});
}

static void wait_for_state(struct daemon *daemon, struct call *call, uint32_t stages)
{
    stages_wait(daemon, call,
                (struct call_wait){stages | BIT(STAGE_PUBLICATION), .answer = answer_state});
}

static void query(struct daemon *daemon, struct call *call)
{
    struct call_wait wait = {.answer = answer_query, .is_patient = true};
    if (call->params->wait)
        wait.stages = BIT(STAGE_PROBES) | BIT(STAGE_PUBLICATION);
    array_each (name, call->params->parts) {
        enum part part = KEYWORD_FIND(part, *name);
        wait.parts |= BIT(part);
        wait.stages |= stages_of_part[part];
    }
    if (wait.stages & BIT(STAGE_HOLDERS))
        wait.stages |= BIT(STAGE_MEASURING) | BIT(STAGE_PUBLICATION);
    if (permit_wake(daemon, call))
        stages_wait(daemon, call, wait);
}

static void state(struct daemon *daemon, struct call *call)
{
    if (call->params->wait)
        stages_wait(daemon, call,
                    (struct call_wait){BIT(STAGE_PROBES) | BIT(STAGE_PUBLICATION), answer_state,
                                       .is_patient = true});
    else
        answer_state(daemon, call);
}

static void refresh(struct daemon *daemon, struct call *call)
{
    if (permit_wake(daemon, call))
        wait_for_state(daemon, call, BIT(STAGE_THOROUGH_SCAN) | BIT(STAGE_REFRESH));
}

static void finished(struct daemon *daemon, struct call *call)
{
    wait_for_state(daemon, call, BIT(STAGE_REPLAY_END));
}

static void subscribe(struct daemon *daemon, struct call *call)
{
    subscriptions_add(&daemon->subscriptions, call);
}

static void history(struct daemon *daemon, struct call *call)
{
    stages_wait(daemon, call, (struct call_wait){.stages = BIT(STAGE_HISTORY)});
    history_ask(&daemon->subscriptions.archive, call);
}

static void timeline(struct daemon *daemon, struct call *call)
{
    stages_wait(daemon, call, (struct call_wait){.stages = BIT(STAGE_HISTORY)});
    timeline_ask(&daemon->timelines, call);
}

static void jobs(struct daemon *daemon, struct call *call)
{
    wait_for_part(daemon, call, PART_JOBS, answer_state);
}

static void who(struct daemon *daemon, struct call *call)
{
    wait_for_part(daemon, call, call->params->brief ? PART_WHO_BRIEF : PART_WHO, answer_who);
}

static void live(struct daemon *daemon, struct call *call)
{
    if (permit_wake(daemon, call))
        wait_for_part(daemon, call, PART_LIVE, answer_live);
}

static void inspect(struct daemon *daemon, struct call *call)
{
    wait_for_part(daemon, call, PART_INSPECT, answer_inspection);
}

static void sleep_facts(struct daemon *daemon, struct call *call)
{
    wait_for_part(daemon, call, PART_SLEEP_FACTS, answer_sleep_facts);
}

static void measured(struct daemon *daemon, struct call *call)
{
    if (!permit(call))
        return;
    daemon_tell(daemon, &(struct fact){FACT_MEASURED, .results = call->params->results});
    wait_for_state(daemon, call, 0);
}

static void cordon(struct daemon *daemon, struct call *call)
{
    const struct params *params = call->params;
    const char *reason = params->reason && *params->reason ? params->reason : NULL;
    if (!permit(call))
        return;
    if (!state_gpu(core_state(daemon->pipeline.core), params->gpu)) {
        call_fail(call, RPC_INVALID_PARAMS, "gpu must be the id of a GPU");
    } else if (reason && (params->clear || strlen(reason) > CORDON_REASON_LIMIT)) {
        call_fail(call, RPC_INVALID_PARAMS, "reason must be at most 256 bytes, and not with clear");
    } else {
        struct cordon wanted = {params->gpu, reason, params->clear ? 0 : wall_clock_ms()};
        daemon_tell(daemon, &(struct fact){FACT_CORDON, .cordon = wanted});
        wait_for_state(daemon, call, params->clear ? BIT(STAGE_SAMPLE) : 0);
    }
}

static void record(struct daemon *daemon, struct call *call)
{
    struct arena arena = {0};
    recorders_add(&daemon->recorders, call, core_repeat(daemon->pipeline.core, &arena));
    arena_free(&arena);
}

static size_t count_reports(const struct daemon *daemon, const struct user *user)
{
    size_t count = 0;
    list_each (link, &daemon->waits.calls) {
        const struct call *call = CONTAINER(link, struct call, wait.link);
        count += call->wait.answer == answer_report && call->peer->user == user;
    }
    return count;
}

/* Each call has the report encoded for it alone, on the loop. */
static void report(struct daemon *daemon, struct call *call)
{
    uint32_t stages = BIT(STAGE_THOROUGH_SCAN) | BIT(STAGE_FIGURES) | BIT(STAGE_REPORT);
    if (daemon->options.replay)
        call_fail(call, RPC_NOT_PERMITTED, "a replay has no machine to report on");
    else if (!server_trusts(call->peer->uid) &&
             count_reports(daemon, call->peer->user) >= USER_REPORT_LIMIT)
        call_fail(call, RPC_OVER_LIMIT, "4 reports for this user are being made already");
    else
        stages_wait(daemon, call, (struct call_wait){stages, .answer = answer_report});
}

static void status(struct daemon *daemon, struct call *call)
{
    struct arena arena = {0};
    struct status result = status_of(daemon, &arena);
    call_answer(call, ENCODE(status, &result));
    arena_free(&arena);
}

static void stop(struct daemon *daemon, struct call *call)
{
    if (!permit(call))
        return;
    status(daemon, call);
    daemon_stop(daemon);
}

const struct method methods[] = {
    {"active", active, false, {PARAM_BRIEF}},
    {"awake", awake, false, {0}},
    {"state", state, true, {PARAM_WAIT, PARAM_APIS}},
    {"query",
     query,
     true,
     {PARAM_PARTS, PARAM_WAIT, PARAM_APIS, PARAM_WAKE, PARAM_MUST_KNOW, PARAM_TIMEOUT_MS}},
    {"subscribe", subscribe, false, {PARAM_TYPES, PARAM_SINCE, PARAM_STREAM}},
    {"refresh", refresh, true, {PARAM_WAKE, PARAM_APIS}},
    {"status", status, false, {0}},
    {"history", history, true, {PARAM_SINCE, PARAM_TYPES, PARAM_FROM, PARAM_COUNT}},
    {"timeline", timeline, true, {PARAM_SINCE, PARAM_FROM, PARAM_SLICES}},
    {"jobs", jobs, true, {0}},
    {"who", who, true, {PARAM_BRIEF}},
    {"live", live, true, {PARAM_WAKE, PARAM_WAIT}},
    {"inspect", inspect, true, {0}},
    {"sleep_facts", sleep_facts, true, {0}},
    {"measured", measured, true, {PARAM_RESULTS}},
    {"cordon", cordon, true, {PARAM_GPU, PARAM_REASON, PARAM_CLEAR}},
    {"record", record, false, {0}},
    {"report", report, true, {0}},
    {"finished", finished, true, {0}},
    {"stop", stop, false, {0}},
    {0},
};

static void refuse_without_state(struct daemon *daemon, struct call *call)
{
    char *message = xasprintf("it has not yet been able to scan the machine: %s",
                              daemon->first_scan_late->reason);
    call_fail(call, RPC_TIMED_OUT, message);
    free(message);
}

const struct method methods_without_state[] = {
    {"status", status, false, {0}},
    {"stop", stop, false, {0}},
    {"report", report, true, {0}},
    {NULL, refuse_without_state, false, {0}},
};
