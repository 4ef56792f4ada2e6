#include "daemon/sources/scanner.h"

#include "protocol/times.h"

#include <stdlib.h>

#define BURST_MS 2     /* the events of one change come this close together */
#define BEHIND_MS 1000 /* a scan that begins this late means that State may be old */
#define RETRY_MS 1000  /* the longest wait after a scan that failed */
#define STOP_MS 1000   /* for a scan to end when the daemon stops */

/* Notifications run ahead of the hardware, so each is followed by further scans. */
static const int64_t rescan_delays_ms[] = {50, 200, 750};

/* Only the scanner's thread uses it. */
struct scan_thread {
    struct scanner *scanner;
    size_t rescans_done;
    bool was_behind, failing;
};

static int64_t next_delay_ms(const struct scan_thread *thread)
{
    int64_t delay_ms = thread->rescans_done < COUNT(rescan_delays_ms)
                           ? rescan_delays_ms[thread->rescans_done]
                       : thread->failing ? RETRY_MS
                                         : INT64_MAX;
    return delay_ms < thread->scanner->interval_ms ? delay_ms : thread->scanner->interval_ms;
}

/* False when it is time to stop. */
static bool await_request(struct scan_thread *thread, struct scan_request *request)
{
    struct scanner *scanner = thread->scanner;
    struct worker *worker = &scanner->worker;
    int64_t delay_ms = next_delay_ms(thread);
    int64_t due_ms = steady_clock_ms() + delay_ms;
    /* What a late scan found may still be on its way to the clients. */
    if (!thread->was_behind) {
        scanner->due_ms = due_ms;
        scanner->slept_ms = scanner->observer.last_clocks.slept_ms;
    }
    worker_wait(worker, -1, delay_ms);
    worker_lock(worker);
    if (scanner->hinted) {
        worker_unlock(worker);
        uv_sleep(BURST_MS);
        worker_lock(worker);
    }
    *request =
        (struct scan_request){scanner->hinted, scanner->thorough, steady_clock_ms() - due_ms};
    bool asked = worker->tickets.taken != worker->tickets.issued;
    scanner->hinted = scanner->thorough = false;
    bool goes_on = worker_take(worker);
    worker_unlock(worker);

    /* A slow scan is not a suspend, and must not delay clients. */
    if (!thread->was_behind && request->late_ms < BEHIND_MS)
        scanner->due_ms = INT64_MAX;
    if (request->hinted)
        thread->rescans_done = 0;
    else if (!asked && thread->rescans_done < COUNT(rescan_delays_ms))
        thread->rescans_done++;
    return goes_on;
}

static void note_error(struct scanner *scanner, const char *error)
{
    worker_lock(&scanner->worker);
    free(scanner->error);
    scanner->error = xstrdup(error);
    worker_unlock(&scanner->worker);
}

/* A scan that fails makes no fact and serves no ticket, so nothing is decided on it. */
static void scan_once(struct scan_thread *thread, struct scan_request request)
{
    struct scanner *scanner = thread->scanner;
    struct worker *worker = &scanner->worker;
    struct observation seen = observer_look(&scanner->observer, request);
    if (seen.error || thread->failing)
        note_error(scanner, seen.error);
    thread->was_behind = seen.resume.type || (!seen.error && request.late_ms >= BEHIND_MS);
    if (thread->was_behind || (seen.error && !thread->failing))
        thread->rescans_done = 0;
    thread->failing = seen.error != NULL;
    if (seen.error)
        return;

    if (seen.drain)
        scanner->calls.drained(scanner->calls.context, seen.drain);
    if (seen.use_changed)
        scanner->calls.use_changed(scanner->calls.context, &seen.scan.scan);
    if (scanner->calls.needs_attention(scanner->calls.context) || seen.scan.type ||
        worker->tickets.served != worker->tickets.taken) {
        worker_lock(worker);
        worker_add_fact(worker, &seen.resume);
        worker_add_fact(worker, &seen.scan);
        worker_publish(worker, true);
        worker_unlock(worker);
    }
}

static void run_thread(void *context)
{
    struct scan_thread thread = {.scanner = context, .rescans_done = COUNT(rescan_delays_ms)};
    struct scan_request request = {0};
    do
        scan_once(&thread, request);
    while (await_request(&thread, &request));
}

/* The loop's side */

/* How long scans have failed or blocked. The clock is read first, so that it is never too long. */
static int64_t blind_ms(const struct scanner *scanner)
{
    int64_t now_ms = steady_clock_ms();
    int64_t since_ms = scanner->observer.looking_since_ms;
    return since_ms ? now_ms - since_ms : 0;
}

static void on_watchdog(uv_timer_t *timer)
{
    scanner_check_lateness(timer->data);
}

static void check_lateness_after(struct scanner *scanner, int64_t delay_ms)
{
    if (!scanner->is_late && !uv_is_active((uv_handle_t *)&scanner->watchdog))
        uv_timer_start(&scanner->watchdog, on_watchdog, (uint64_t)delay_ms, 0);
}

void scanner_check_lateness(struct scanner *scanner)
{
    if (scanner->is_late || !scanner->observer.looking_since_ms)
        return;
    int64_t waited_ms = blind_ms(scanner);
    if (waited_ms < BLIND_MS) {
        check_lateness_after(scanner, BLIND_MS - waited_ms);
        return;
    }
    worker_lock(&scanner->worker);
    char *reason = xstrdup(scanner->error ? scanner->error
                                          : "a scan is blocked, perhaps by a driver that hangs");
    worker_unlock(&scanner->worker);
    scanner->is_late = true;
    scanner->calls.late(scanner->calls.context,
                        &(struct fact){FACT_LATE, .late = {wall_clock_ms() - waited_ms, reason}});
    free(reason);
}

bool scanner_is_behind(const struct scanner *scanner)
{
    return steady_clock_ms() - scanner->due_ms >= BEHIND_MS ||
           platform_slept_ms() - scanner->slept_ms >= SLEPT_MS;
}

static void deliver(void *context, struct facts facts, uint64_t served)
{
    struct scanner *scanner = context;
    scanner->calls.before_scanned(scanner->calls.context);
    scanner->delivered = served;
    array_each (fact, facts)
        scanner->is_late &= fact->type != FACT_SCAN;
    if (served == scanner->worker.tickets.issued)
        uv_timer_stop(&scanner->watchdog);
    scanner->calls.scanned(scanner->calls.context, facts);
}

static void on_hint(void *context)
{
    struct scanner *scanner = context;
    worker_lock(&scanner->worker);
    scanner->hinted = true;
    worker_wake(&scanner->worker);
    worker_unlock(&scanner->worker);
}

uint64_t scanner_request(struct scanner *scanner, bool thorough)
{
    worker_lock(&scanner->worker);
    scanner->thorough |= thorough;
    uint64_t ticket = worker_request(&scanner->worker);
    worker_unlock(&scanner->worker);
    check_lateness_after(scanner, BLIND_MS);
    return ticket;
}

void scanner_start(struct scanner *scanner, uv_loop_t *loop)
{
    scanner->due_ms = steady_clock_ms() + scanner->interval_ms;
    scanner->slept_ms = platform_slept_ms();
    observer_init(&scanner->observer, platform_create(loop, on_hint, scanner));
    uv_timer_init(loop, &scanner->watchdog);
    scanner->watchdog.data = scanner;
    check_lateness_after(scanner, BLIND_MS);
    scanner->worker = (struct worker){run_thread, deliver, .context = scanner};
    worker_start(&scanner->worker, loop);
}

/* Otherwise changes would be blamed on downtime, and time without scans count as observed. */
static void deliver_the_rest(struct scanner *scanner)
{
    struct worker *worker = &scanner->worker;
    worker_lock(worker);
    int64_t waited_ms = blind_ms(scanner);
    if (waited_ms >= BLIND_MS) {
        struct fact blind_time = blind_time_fact(&worker->arena, waited_ms, scanner->error);
        worker_add_fact(worker, &blind_time);
    }
    bool any = worker->facts.count;
    worker_unlock(worker);
    if (any)
        worker_flush(worker);
}

bool scanner_stop(struct scanner *scanner)
{
    bool ended = worker_stop(&scanner->worker, STOP_MS);
    deliver_the_rest(scanner);
    uv_close((uv_handle_t *)&scanner->watchdog, NULL);
    if (!ended)
        return false;
    worker_free(&scanner->worker);
    platform_destroy(scanner->observer.platform);
    observer_free(&scanner->observer);
    note_error(scanner, NULL);
    return true;
}
