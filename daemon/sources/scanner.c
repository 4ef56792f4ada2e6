#include "daemon/sources/scanner.h"

#include "protocol/times.h"

#include <stdlib.h>

#define BURST_MS 2      /* the events of one change come this close together */
#define BEHIND_MS 1000  /* a scan that begins this late means that State may be old */
#define RETRY_MS 1000   /* the longest wait after a scan that failed */
#define STOP_MS 1000    /* for a scan to end when the daemon stops */
#define QUEUED_LIMIT 64 /* reports that the loop has yet to take */
#define NANOSECONDS_PER_MS UINT64_C(1000000)

/* Notifications run ahead of the hardware, so each is followed by further scans. */
static const int64_t rescan_delays_ms[] = {50, 200, 750};

/* Only the scanner's thread uses it. */
struct scan_thread {
    struct scanner *scanner;
    uint64_t ticket; /* the newest that a scan has begun for */
    size_t rescans_done;
    bool was_behind, failing;
};

static bool has_work(const struct scan_thread *thread)
{
    const struct scanner *scanner = thread->scanner;
    return scanner->stopping || scanner->hinted || scanner->tickets != thread->ticket;
}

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
    int64_t due_ms = steady_clock_ms() + next_delay_ms(thread);
    /* What a late scan found may still be on its way to the clients. */
    if (!thread->was_behind) {
        scanner->due_ms = due_ms;
        scanner->slept_ms = scanner->observer.last_clocks.slept_ms;
    }
    uv_mutex_lock(&scanner->mutex);
    for (int64_t left_ms; !has_work(thread) && (left_ms = due_ms - steady_clock_ms()) > 0;)
        if (uv_cond_timedwait(&scanner->signal, &scanner->mutex,
                              (uint64_t)left_ms * NANOSECONDS_PER_MS))
            break;
    if (scanner->hinted) {
        uv_mutex_unlock(&scanner->mutex);
        uv_sleep(BURST_MS);
        uv_mutex_lock(&scanner->mutex);
    }
    *request =
        (struct scan_request){scanner->hinted, scanner->thorough, steady_clock_ms() - due_ms};
    bool asked = scanner->tickets != thread->ticket;
    thread->ticket = scanner->tickets;
    scanner->hinted = scanner->thorough = false;
    bool stopping = scanner->stopping;
    uv_mutex_unlock(&scanner->mutex);

    /* A slow scan is not a suspend, and must not delay clients. */
    if (!thread->was_behind && request->late_ms < BEHIND_MS)
        scanner->due_ms = INT64_MAX;
    if (request->hinted)
        thread->rescans_done = 0;
    else if (!asked && thread->rescans_done < COUNT(rescan_delays_ms))
        thread->rescans_done++;
    return !stopping;
}

static void queue_facts(struct scanner *scanner, const struct observation *seen, uint64_t ticket)
{
    const struct fact *facts[] = {&seen->resume, &seen->scan};
    uv_mutex_lock(&scanner->mutex);
    /* If the loop is stuck, wait for it rather than use more and more memory. */
    while (!scanner->stopping && scanner->facts.count >= QUEUED_LIMIT)
        uv_cond_timedwait(&scanner->signal, &scanner->mutex, 10 * NANOSECONDS_PER_MS);
    for (size_t i = 0; i < COUNT(facts); i++)
        if (facts[i]->type)
            *array_add(&scanner->arena, &scanner->facts) = *COPY(&scanner->arena, fact, facts[i]);
    scanner->served = ticket;
    uv_mutex_unlock(&scanner->mutex);
    uv_async_send(&scanner->wake_loop);
}

/* A scan that fails is not reported and serves no ticket, so nothing is decided on it. */
static void scan_once(struct scan_thread *thread, struct scan_request request)
{
    struct scanner *scanner = thread->scanner;
    struct observation seen = observer_look(&scanner->observer, request);
    if (seen.error || thread->failing)
        watchdog_note_error(&scanner->watchdog, seen.error);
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
    if (seen.scan.type || thread->ticket != scanner->served ||
        scanner->calls.needs_attention(scanner->calls.context))
        queue_facts(scanner, &seen, thread->ticket);
}

static void run_thread(void *context)
{
    struct scanner *scanner = context;
    struct scan_thread thread = {.scanner = scanner, .rescans_done = COUNT(rescan_delays_ms)};
    struct scan_request request = {0};
    do
        scan_once(&thread, request);
    while (await_request(&thread, &request));

    uv_mutex_lock(&scanner->mutex);
    scanner->ended = true;
    uv_cond_signal(&scanner->end_signal);
    uv_mutex_unlock(&scanner->mutex);
}

static void deliver_facts(uv_async_t *handle)
{
    struct scanner *scanner = handle->data;
    uv_mutex_lock(&scanner->mutex);
    struct arena arena = scanner->arena;
    struct facts facts = scanner->facts;
    scanner->arena = (struct arena){0};
    scanner->facts = (struct facts){0};
    uint64_t served = scanner->served;
    uv_mutex_unlock(&scanner->mutex);

    scanner->calls.before_scanned(scanner->calls.context);
    scanner->delivered = served;
    watchdog_note_delivery(&scanner->watchdog, facts, scanner->delivered != scanner->tickets);
    scanner->calls.scanned(scanner->calls.context, facts);
    arena_free(&arena);
}

static void raise_flag(struct scanner *scanner, bool *flag)
{
    uv_mutex_lock(&scanner->mutex);
    *flag = true;
    uv_mutex_unlock(&scanner->mutex);
    uv_cond_signal(&scanner->signal);
}

static void on_hint(void *context)
{
    struct scanner *scanner = context;
    raise_flag(scanner, &scanner->hinted);
}

bool scanner_is_behind(const struct scanner *scanner)
{
    return steady_clock_ms() - scanner->due_ms >= BEHIND_MS ||
           platform_slept_ms() - scanner->slept_ms >= SLEPT_MS;
}

void scanner_check_lateness(struct scanner *scanner)
{
    watchdog_check(&scanner->watchdog);
}

uint64_t scanner_request(struct scanner *scanner, bool thorough)
{
    uv_mutex_lock(&scanner->mutex);
    uint64_t ticket = ++scanner->tickets;
    scanner->thorough |= thorough;
    uv_mutex_unlock(&scanner->mutex);
    uv_cond_signal(&scanner->signal);
    watchdog_expect_scan(&scanner->watchdog);
    return ticket;
}

void scanner_start(struct scanner *scanner, uv_loop_t *loop)
{
    scanner->due_ms = steady_clock_ms() + scanner->interval_ms;
    scanner->slept_ms = platform_slept_ms();
    uv_mutex_init(&scanner->mutex);
    uv_cond_init(&scanner->signal);
    uv_cond_init(&scanner->end_signal);
    uv_async_init(loop, &scanner->wake_loop, deliver_facts);
    scanner->wake_loop.data = scanner;
    observer_init(&scanner->observer, platform_create(loop, on_hint, scanner));
    scanner->watchdog = (struct watchdog){&scanner->observer, scanner->calls.late,
                                          .context = scanner->calls.context};
    watchdog_start(&scanner->watchdog, loop);
    if (uv_thread_create(&scanner->thread, run_thread, scanner) != 0)
        abort();
}

static bool await_end(struct scanner *scanner)
{
    uv_mutex_lock(&scanner->mutex);
    while (!scanner->ended && uv_cond_timedwait(&scanner->end_signal, &scanner->mutex,
                                                STOP_MS * NANOSECONDS_PER_MS) == 0)
        continue;
    bool ended = scanner->ended;
    uv_mutex_unlock(&scanner->mutex);
    return ended;
}

/* Otherwise changes would be blamed on downtime, and time without scans count as observed. */
static void deliver_the_rest(struct scanner *scanner)
{
    uv_mutex_lock(&scanner->mutex);
    struct fact blind_time = watchdog_blind_time(&scanner->watchdog, &scanner->arena);
    if (blind_time.type)
        *array_add(&scanner->arena, &scanner->facts) = blind_time;
    bool any = scanner->facts.count;
    uv_mutex_unlock(&scanner->mutex);
    if (any)
        deliver_facts(&scanner->wake_loop);
}

bool scanner_stop(struct scanner *scanner)
{
    raise_flag(scanner, &scanner->stopping);
    bool ended = await_end(scanner);
    deliver_the_rest(scanner);
    watchdog_stop(&scanner->watchdog);
    if (!ended)
        return false;
    uv_thread_join(&scanner->thread);
    platform_destroy(scanner->observer.platform);
    observer_free(&scanner->observer);
    uv_close((uv_handle_t *)&scanner->wake_loop, NULL);
    return true;
}
