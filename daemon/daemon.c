#include "daemon/daemon.h"

#include "base/log.h"
#include "daemon/methods.h"
#include "daemon/server/recorders.h"
#include "daemon/server/timeline.h"
#include "daemon/stages.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define WIND_DOWN_SECONDS 5

/* The socket */

/* Clients that came earlier have waited in the socket's queue. */
static void begin_serving(struct daemon *daemon)
{
    if (daemon->serving || daemon->stopping)
        return;
    daemon->serving = true;
    server_listen(&daemon->server, daemon->listener.fd);
    platform_announce_ready();
}

static void reclaim_socket(struct daemon *daemon)
{
    char *error = NULL;
    server_listen(&daemon->server, -1);
    listener_release(&daemon->listener);
    if (listener_claim(&daemon->listener, &error) == CLAIMED) {
        log_notice("%s was deleted; listening there again", daemon->listener.path);
        server_listen(&daemon->server, daemon->listener.fd);
    } else {
        log_notice("leaving, since no client can reach this daemon any more: %s", error);
        daemon_stop(daemon);
    }
    free(error);
}

static void on_line(void *context, struct peer *peer, const char *line, size_t length)
{
    struct daemon *daemon = context;
    if (daemon->stopping)
        return;
    if (!daemon->options.replay)
        scanner_check_lateness(&daemon->scanner);
    rpc_serve_line(daemon->pipeline.state ? methods : methods_without_state, daemon, peer, line,
                   length);
}

/* Whoever asks in the moment after a resume must not be told how things were before it. */
static bool is_up_to_date(void *context)
{
    struct daemon *daemon = context;
    if (daemon->options.replay || !scanner_is_behind(&daemon->scanner))
        return true;
    daemon->awaited_scan = scanner_request(&daemon->scanner, false);
    return false;
}

/* For an administrator, who looks in the system's journal and not in ours. */
static void log_health(const struct event *event)
{
    const char *health = event->type == EVENT_HEALTH ? KEYWORD(health, event->to.health) : NULL;
    if (event->type == EVENT_HEALTH)
        log_notice("health of %s (%s): %s: %s", event->gpu, event->name,
                   health ? health : "unknown", event->cause);
    else if (event->type == EVENT_CORDON)
        log_notice("%s (%s) is %s%s%s", event->gpu, event->name,
                   event->to.cordon ? "cordoned" : "no longer cordoned", event->cause ? ": " : "",
                   event->cause ? event->cause : "");
}

void daemon_published(void *context, struct events events)
{
    struct daemon *daemon = context;
    array_each (event, events)
        if (!event->replay)
            log_health(event);
    subscriptions_publish(&daemon->subscriptions, events);
    begin_serving(daemon);
}

static void let_in_waiting_clients(struct daemon *daemon)
{
    if (daemon->awaited_scan && daemon->awaited_scan <= daemon->scanner.delivered &&
        daemon->pipeline.published_revision == daemon->pipeline.revision) {
        daemon->awaited_scan = 0;
        server_let_in(&daemon->server);
    }
}

/* Facts */

static void take(struct daemon *daemon, const struct fact *fact)
{
    recorders_send(&daemon->recorders, fact);
    pipeline_apply(&daemon->pipeline, fact);
}

void daemon_tell(void *context, const struct fact *fact)
{
    struct daemon *daemon = context;
    take(daemon, fact);
    pipeline_commit(&daemon->pipeline);
}

static void on_played(void *context, struct facts facts)
{
    struct daemon *daemon = context;
    array_each (fact, facts)
        take(daemon, fact);
    pipeline_commit(&daemon->pipeline);
}

static void on_holders(void *context, struct facts facts)
{
    struct daemon *daemon = context;
    array_each (fact, facts) {
        take(daemon, fact);
        sampler_note_holders(&daemon->sampler, &fact->holders);
    }
    if (facts.count && daemon->has_scanned)
        pipeline_commit(&daemon->pipeline);
}

static void on_use_changed(void *context, const struct scan *scan)
{
    struct daemon *daemon = context;
    holder_watch_explain(&daemon->holders, scan);
}

/* What the holders have done comes first, because it may explain the scan. */
static void take_holders(void *context)
{
    struct daemon *daemon = context;
    holder_watch_flush(&daemon->holders);
}

static void on_scanned(void *context, struct facts facts)
{
    struct daemon *daemon = context;
    array_each (fact, facts) {
        take(daemon, fact);
        if (fact->type == FACT_SCAN) {
            daemon->has_scanned = true;
            holder_watch_set_scan(&daemon->holders, core_scan(daemon->pipeline.core));
        }
    }
    daemon->scan_is_new = true;
    if (daemon->has_scanned)
        pipeline_commit(&daemon->pipeline);
    sampler_note_scans(&daemon->sampler, facts);
    if (daemon->serving && !daemon->stopping && !listener_is_intact(&daemon->listener))
        reclaim_socket(daemon);
}

/* Without a first scan there is no State to call late, so calls are refused with the reason. */
static void on_late(void *context, const struct fact *fact)
{
    struct daemon *daemon = context;
    log_notice("scans are late: %s", fact->late.reason);
    if (daemon->has_scanned) {
        daemon_tell(daemon, fact);
    } else {
        daemon->first_scan_late = COPY(&daemon->arena, lateness, &fact->late);
        begin_serving(daemon);
    }
}

/* The sleep facts can change which GPUs may sleep, which the holders' source goes by. */
static void on_read(void *context, const struct fact *fact)
{
    struct daemon *daemon = context;
    daemon_tell(daemon, fact);
    if (fact->sleep_facts)
        holder_watch_set_scan(&daemon->holders, core_scan(daemon->pipeline.core));
}

static bool needs_attention(void *context)
{
    struct daemon *daemon = context;
    return sampler_count_open_files(&daemon->sampler) || !listener_is_intact(&daemon->listener) ||
           drain_log_is_due(&daemon->pipeline.drain_log);
}

static void on_drained(void *context, const struct drain *reading)
{
    struct daemon *daemon = context;
    drain_log_add(&daemon->pipeline.drain_log, reading);
}

static void request_scan(void *context)
{
    struct daemon *daemon = context;
    scanner_request(&daemon->scanner, false);
}

static void review_sources(struct daemon *daemon)
{
    while (daemon->has_scanned && daemon->reviewed_revision != daemon->pipeline.revision) {
        daemon->reviewed_revision = daemon->pipeline.revision;
        readers_review(&daemon->readers);
        sampler_review(&daemon->sampler);
        scheduler_review(&daemon->scheduler);
    }
}

/* Whatever this turn of the loop has changed, those who go by it get to look before it sleeps. */
static void before_sleep(uv_prepare_t *handle)
{
    struct daemon *daemon = handle->data;
    for (bool again = true; again && !daemon->stopping;) {
        let_in_waiting_clients(daemon);
        review_sources(daemon);
        again = waits_review(&daemon->waits);
        /* After the calls, so that the refreshes that waited for this scan share their probes. */
        if (daemon->scan_is_new) {
            daemon->scan_is_new = false;
            scheduler_run(&daemon->scheduler);
            again = true;
        }
    }
    if (list_is_empty(&daemon->waits.calls))
        task_forget(&daemon->report); /* it may be megabytes */
}

/* Starting and stopping */

void daemon_prepare_server(struct daemon *daemon)
{
    daemon->server.calls =
        (struct server_calls){on_line, rpc_refuse_overlong, daemon, is_up_to_date};
    daemon->server.open_to_all = daemon->options.system;
    server_start(&daemon->server, daemon->loop);
    subscriptions_init(&daemon->subscriptions, &daemon->pipeline);
    timeline_init_archive(&daemon->timelines, &daemon->pipeline);
    list_init(&daemon->recorders);
    stages_start(daemon);
    uv_prepare_init(daemon->loop, &daemon->before_sleep);
    daemon->before_sleep.data = daemon;
    uv_prepare_start(&daemon->before_sleep, before_sleep);
    uv_unref((uv_handle_t *)&daemon->before_sleep);
}

static void start_replay(struct daemon *daemon)
{
    if (daemon->replay.is_report) {
        core_destroy(daemon->pipeline.core);
        daemon->pipeline.core = replay_take_core(&daemon->replay);
    }
    daemon->replay.played = on_played;
    daemon->replay.context = daemon;
    replay_start(&daemon->replay, daemon->loop);
}

static void start_watching(struct daemon *daemon)
{
    const struct options *options = &daemon->options;
    const struct core *core = daemon->pipeline.core;
    daemon->scheduler = (struct scheduler){core,
                                           {request_scan, daemon_tell, daemon},
                                           options->probe_interval_ms,
                                           .timeout_ms = options->probe_timeout_ms};
    scheduler_start(&daemon->scheduler, daemon->loop);
    daemon->holders = (struct holder_watch){on_holders, .context = daemon};
    holder_watch_start(&daemon->holders, daemon->loop);
    daemon->scanner.calls = (struct scanner_calls){
        on_scanned, needs_attention, daemon, on_use_changed, on_late, on_drained, take_holders};
    daemon->scanner.interval_ms = options->interval_ms;
    daemon->readers = (struct readers){core, on_read, .context = daemon};
    readers_start(&daemon->readers, daemon->loop);
    daemon->sampler = (struct sampler){core, &daemon->scanner, daemon_tell, daemon,
                                       .timeout_ms = options->probe_timeout_ms};
    sampler_start(&daemon->sampler, daemon->loop);
    scanner_start(&daemon->scanner, daemon->loop);
    platform_listen_for_faults(
        daemon->scanner.observer.platform,
        (struct fault_listener){sampler_note_fault, sampler_read_log, &daemon->sampler});
}

/* False if a thread hangs. */
static bool stop_sources(struct daemon *daemon)
{
    if (daemon->options.replay) {
        replay_stop(&daemon->replay);
        return true;
    }
    scheduler_stop(&daemon->scheduler);
    sampler_stop(&daemon->sampler);
    readers_stop(&daemon->readers);
    return scanner_stop(&daemon->scanner) && holder_watch_stop(&daemon->holders);
}

/* Clients are let go last: whoever waits for that can then start another daemon. */
static void wind_down(struct daemon *daemon)
{
    stages_stop(daemon);
    bool hangs = !stop_sources(daemon);
    hangs |= !pipeline_stop(&daemon->pipeline);
    hangs |= daemon->subscriptions.archive.job.late || daemon->timelines.job.late;
    listener_release(&daemon->listener);
    server_stop(&daemon->server);
    uv_run(daemon->loop, hangs ? UV_RUN_NOWAIT : UV_RUN_DEFAULT);
    if (hangs)
        _exit(EXIT_SUCCESS);
    arena_free(&daemon->arena);
    free(daemon->live.text);
}

void daemon_run(struct daemon *daemon)
{
    daemon->started_ms = steady_clock_ms();
    daemon_prepare_server(daemon);
    if (daemon->options.replay)
        start_replay(daemon);
    else
        start_watching(daemon);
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
