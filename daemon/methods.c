#include "daemon/methods.h"

#include "daemon/daemon.h"
#include "daemon/server/history.h"
#include "daemon/server/privacy.h"
#include "daemon/server/recorders.h"
#include "daemon/server/timeline.h"
#include "protocol/limits.h"

#include <stdlib.h>
#include <unistd.h>

/* False, with the call failed, unless it comes from root or the daemon's own user. */
static bool permit(struct call *call)
{
    bool trusted = server_trusts(call->peer->uid);
    if (!trusted)
        call_fail(call, RPC_NOT_PERMITTED,
                  "not permitted: the system's daemon takes this only from root and its own user");
    return trusted;
}

static void active(struct daemon *daemon, struct call *call)
{
    bool brief = call->params->brief;
    call_answer_text(call, brief ? daemon->pipeline.brief_text : daemon->pipeline.active_text);
}

static void state(struct daemon *daemon, struct call *call)
{
    if (call->params->wait)
        waiters_add(&daemon->waiters, call, AWAIT_PROBES);
    else
        call_answer_text(call, daemon->pipeline.state_text);
}

static void refresh(struct daemon *daemon, struct call *call)
{
    bool wake = call->params->wake;
    if (!wake || permit(call))
        waiters_add(&daemon->waiters, call,
                    daemon->options.replay ? 0 : AWAIT_REFRESH | (wake ? AWAIT_WAKING : 0));
}

static void finished(struct daemon *daemon, struct call *call)
{
    waiters_add(&daemon->waiters, call, daemon->options.replay ? AWAIT_REPLAY_END : 0);
}

static void subscribe(struct daemon *daemon, struct call *call)
{
    feed_subscribe(&daemon->feed, call);
}

static void history(struct daemon *daemon, struct call *call)
{
    call_fail_after(call, JOB_TIMEOUT_MS, "reading the history");
    history_ask(&daemon->feed.archive, call);
}

static void timeline(struct daemon *daemon, struct call *call)
{
    call_fail_after(call, JOB_TIMEOUT_MS, "reading the history");
    timeline_ask(&daemon->timelines, call);
}

static void answer_with_jobs(const struct daemon *daemon, struct call *call)
{
    struct arena arena = {0};
    const struct holders *who = core_who(daemon->pipeline.core, &arena, wall_clock_ms());
    struct holders jobs = {who->processes, .hidden = who->hidden};
    array_remove_if(process, jobs.processes, process->job != YES);
    call_answer(call, ENCODE(holders, privacy_redact_holders(&arena, &jobs, call->peer->uid)));
    arena_free(&arena);
}

void methods_proceed(struct daemon *daemon, struct call *call, enum fresh_purpose purpose)
{
    if (purpose == FRESH_JOBS)
        call_answer_text(call, daemon->pipeline.state_text);
    else if (purpose == FRESH_WHO_BRIEF)
        answer_with_jobs(daemon, call);
    else if (purpose == FRESH_WHO)
        query_ask(&daemon->queries[QUERY_WHO], call);
    else
        query_ask(&daemon->queries[purpose == FRESH_LIVE ? QUERY_LIVE : QUERY_LIVE_WAKING], call);
}

static void jobs(struct daemon *daemon, struct call *call)
{
    fresh_add(&daemon->fresh, call, FRESH_JOBS);
}

static void who(struct daemon *daemon, struct call *call)
{
    fresh_add(&daemon->fresh, call, call->params->brief ? FRESH_WHO_BRIEF : FRESH_WHO);
}

static void live(struct daemon *daemon, struct call *call)
{
    bool wake = call->params->wake;
    if (!wake || permit(call))
        fresh_add(&daemon->fresh, call, wake ? FRESH_LIVE_WAKING : FRESH_LIVE);
}

static void inspect(struct daemon *daemon, struct call *call)
{
    query_ask(&daemon->queries[QUERY_INSPECT], call);
}

static void sleep_facts(struct daemon *daemon, struct call *call)
{
    query_ask(&daemon->queries[QUERY_SLEEP_FACTS], call);
}

static void measured(struct daemon *daemon, struct call *call)
{
    if (!permit(call))
        return;
    daemon_take(daemon, &(struct fact){FACT_MEASURED, .results = call->params->results});
    pipeline_commit(&daemon->pipeline);
    waiters_add(&daemon->waiters, call, 0);
}

static void record(struct daemon *daemon, struct call *call)
{
    struct arena arena = {0};
    recorders_add(&daemon->recorders, call, core_repeat(daemon->pipeline.core, &arena));
    arena_free(&arena);
}

/* Each call has the report encoded for it alone, on the loop. */
static void report(struct daemon *daemon, struct call *call)
{
    struct query *query = &daemon->queries[QUERY_REPORT];
    if (daemon->options.replay)
        call_fail(call, RPC_NOT_PERMITTED, "a replay has no machine to report on");
    else if (!server_trusts(call->peer->uid) &&
             query_count_calls(query, call->peer->user) >= USER_REPORT_LIMIT)
        call_fail(call, RPC_OVER_LIMIT, "4 reports for this user are being made already");
    else
        query_ask(query, call);
}

static void status(struct daemon *daemon, struct call *call)
{
    const struct store *store = &daemon->pipeline.store;
    struct arena arena = {0};
    struct status result = {
        .version = PACKAGE_VERSION,
        .protocol = PROTOCOL_VERSION,
        .pid = getpid(),
        .uid = geteuid(),
        .uptime_seconds = number_of((double)(steady_clock_ms() - daemon->started_ms) / SECOND_MS),
        .socket = daemon->listener.path,
        .state_dir = store->folder.path,
        .system = daemon->options.system,
        .replay = daemon->sources.replaying,
        .replays_report = daemon->sources.replay.is_report,
        .clients = (int64_t)server_peer_count(&daemon->server),
        .subscribers = (int64_t)daemon->feed.subscriber_count,
        .interval_ms = daemon->options.interval_ms,
        .probe_timeout_ms = daemon->options.probe_timeout_ms,
        .probes = scheduler_totals(&daemon->sources.scheduler, &arena),
        .stream = store->stream,
        .seq = store->seq,
        .history = {store->history_since, store->error},
        .late = daemon->pipeline.state ? daemon->pipeline.state->late : daemon->first_scan_late,
    };
    for (enum event_type type = EVENT_SWITCH; type < EVENT_GAP; type++)
        *array_add(&arena, &result.events) =
            (struct event_count){KEYWORD(event_type, type), daemon->pipeline.event_counts[type]};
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
    {"state", state, true, {PARAM_WAIT, PARAM_APIS}},
    {"subscribe", subscribe, false, {PARAM_TYPES, PARAM_SINCE, PARAM_STREAM}},
    {"refresh", refresh, true, {PARAM_WAKE, PARAM_APIS}},
    {"status", status, false, {0}},
    {"history", history, true, {PARAM_SINCE, PARAM_TYPES, PARAM_FROM}},
    {"timeline", timeline, true, {PARAM_SINCE, PARAM_FROM, PARAM_SLICES}},
    {"jobs", jobs, true, {0}},
    {"who", who, true, {PARAM_BRIEF}},
    {"live", live, true, {PARAM_WAKE, PARAM_WAIT}},
    {"inspect", inspect, true, {0}},
    {"sleep_facts", sleep_facts, true, {0}},
    {"measured", measured, true, {PARAM_RESULTS}},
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
