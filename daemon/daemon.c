#include "daemon/daemon.h"

#include "base/log.h"
#include "daemon/server/recorders.h"
#include "daemon/serving.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define WIND_DOWN_SECONDS 5

void daemon_take(struct daemon *daemon, const struct fact *fact)
{
    recorders_send(&daemon->recorders, fact);
    pipeline_apply(&daemon->pipeline, fact);
}

static void on_played(void *context, struct facts facts)
{
    struct daemon *daemon = context;
    array_each (fact, facts)
        daemon_take(daemon, fact);
    pipeline_commit(&daemon->pipeline);
}

static bool needs_attention(void *context)
{
    struct daemon *daemon = context;
    return serving_has_lost_socket(daemon) || drain_log_is_due(&daemon->pipeline.drain_log);
}

static void on_drained(void *context, const struct drain *reading)
{
    struct daemon *daemon = context;
    drain_log_add(&daemon->pipeline.drain_log, reading);
}

static void on_holders(void *context, struct facts facts)
{
    struct daemon *daemon = context;
    array_each (fact, facts) {
        daemon_take(daemon, fact);
        sampler_note_holders(&daemon->sources.sampler, &fact->holders);
    }
    if (facts.count && daemon->has_scanned) {
        pipeline_commit(&daemon->pipeline);
        sampler_review(&daemon->sources.sampler);
    }
    fresh_review(&daemon->fresh);
    query_scanned(&daemon->queries[QUERY_WHO]);
}

static void on_use_changed(void *context, const struct scan *scan)
{
    struct daemon *daemon = context;
    holder_watch_explain(&daemon->sources.holders, scan);
}

/* What the holders have done comes first, because it may explain the scan. */
static void take_holders(void *context)
{
    struct daemon *daemon = context;
    holder_watch_flush(&daemon->sources.holders);
}

static void take_scans(struct daemon *daemon, struct facts facts)
{
    array_each (fact, facts) {
        daemon_take(daemon, fact);
        if (fact->type == FACT_SCAN) {
            daemon->has_scanned = true;
            holder_watch_set_scan(&daemon->sources.holders, core_scan(daemon->pipeline.core));
        }
    }
}

static void on_scanned(void *context, struct facts facts)
{
    struct daemon *daemon = context;
    take_scans(daemon, facts);
    if (daemon->stopping) {
        if (daemon->has_scanned)
            pipeline_commit(&daemon->pipeline);
        return;
    }

    sampler_review(&daemon->sources.sampler);
    waiters_scanned(&daemon->waiters);
    pipeline_commit(&daemon->pipeline);
    scheduler_run(&daemon->sources.scheduler);
    waiters_review(&daemon->waiters);
    fresh_review(&daemon->fresh);
    for (size_t kind = 0; kind < QUERY_COUNT; kind++)
        query_scanned(&daemon->queries[kind]);
    if (daemon->serving && serving_has_lost_socket(daemon))
        serving_reclaim_socket(daemon);
}

/* Without a first scan there is no State to call late, so calls are refused with the reason. */
static void on_late(void *context, const struct fact *fact)
{
    struct daemon *daemon = context;
    log_notice("scans are late: %s", fact->late.reason);
    if (daemon->has_scanned) {
        daemon_take(daemon, fact);
        pipeline_commit(&daemon->pipeline);
    } else {
        daemon->first_scan_late = COPY(&daemon->arena, lateness, &fact->late);
        serving_begin(daemon);
    }
}

static void request_scan(void *context)
{
    struct daemon *daemon = context;
    scanner_request(&daemon->sources.scanner, false);
}

static void on_probed(void *context, const struct fact *fact)
{
    struct daemon *daemon = context;
    if (fact)
        daemon_take(daemon, fact);
    pipeline_commit(&daemon->pipeline);
}

static void on_sampled(void *context, const struct fact *fact)
{
    struct daemon *daemon = context;
    if (fact) {
        daemon_take(daemon, fact);
        pipeline_commit(&daemon->pipeline);
    }
    waiters_review(&daemon->waiters);
    fresh_review(&daemon->fresh);
}

static void start_sampler(struct daemon *daemon)
{
    struct sources *sources = &daemon->sources;
    sources->sampler = (struct sampler){daemon->pipeline.core, &sources->scanner, on_sampled,
                                        daemon, .timeout_ms = daemon->options.probe_timeout_ms};
    sampler_start(&sources->sampler, daemon->loop);
    platform_listen_for_faults(sources->scanner.observer.platform,
                               (struct fault_listener){sampler_note_fault, &sources->sampler});
}

static void start_sources(struct daemon *daemon)
{
    const struct options *options = &daemon->options;
    if (daemon->sources.replay.is_report) {
        core_destroy(daemon->pipeline.core);
        daemon->pipeline.core = replay_take_core(&daemon->sources.replay);
    }
    daemon->sources.scheduler = (struct scheduler){.core = daemon->pipeline.core,
                                                   .calls = {request_scan, on_probed, daemon},
                                                   .interval_ms = options->probe_interval_ms,
                                                   .timeout_ms = options->probe_timeout_ms};
    scheduler_start(&daemon->sources.scheduler, daemon->loop);
    daemon->sources.replaying = options->replay;
    if (options->replay) {
        daemon->sources.replay.played = on_played;
        daemon->sources.replay.context = daemon;
        replay_start(&daemon->sources.replay, daemon->loop);
    } else {
        daemon->sources.holders = (struct holder_watch){on_holders, .context = daemon};
        holder_watch_start(&daemon->sources.holders, daemon->loop);
        daemon->sources.scanner.calls = (struct scanner_calls){
            on_scanned, needs_attention, daemon, on_use_changed, on_late, on_drained, take_holders};
        daemon->sources.scanner.interval_ms = options->interval_ms;
        scanner_start(&daemon->sources.scanner, daemon->loop);
        start_sampler(daemon);
    }
}

/* Clients are let go last: whoever waits for that can then start another daemon. */
static void wind_down(struct daemon *daemon)
{
    scheduler_stop(&daemon->sources.scheduler);
    if (!daemon->options.replay)
        sampler_stop(&daemon->sources.sampler);
    for (size_t kind = 0; kind < QUERY_COUNT; kind++)
        query_stop(&daemon->queries[kind]);
    bool hangs = !daemon->options.replay && !scanner_stop(&daemon->sources.scanner);
    if (daemon->options.replay)
        replay_stop(&daemon->sources.replay);
    else if (!hangs)
        hangs = !holder_watch_stop(&daemon->sources.holders);
    waiters_stop(&daemon->waiters);
    hangs |= !pipeline_stop(&daemon->pipeline);
    hangs |= daemon->feed.archive.job.late || daemon->timelines.job.late;
    listener_release(&daemon->listener);
    server_stop(&daemon->server);

    uv_run(daemon->loop, hangs ? UV_RUN_NOWAIT : UV_RUN_DEFAULT);
    if (hangs)
        _exit(EXIT_SUCCESS);
    arena_free(&daemon->arena);
}

void daemon_run(struct daemon *daemon)
{
    daemon->started_ms = steady_clock_ms();
    daemon_prepare_server(daemon);
    start_sources(daemon);
    if (!daemon->stopping)
        uv_run(daemon->loop, UV_RUN_DEFAULT);
    wind_down(daemon);
}

static void leave_at_once(int signal_number)
{
    (void)signal_number;
    _exit(EXIT_SUCCESS);
}

void daemon_stop(struct daemon *daemon)
{
    if (daemon->stopping)
        return;
    daemon->stopping = true;
    server_listen(&daemon->server, -1);
    listener_withdraw(&daemon->listener);
    uv_stop(daemon->loop);

    /* Do not wait for a thread or a probe that hangs in the kernel. Every event sent is stored. */
    signal(SIGALRM, leave_at_once);
    alarm(WIND_DOWN_SECONDS);
}
