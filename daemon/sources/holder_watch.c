#include "daemon/sources/holder_watch.h"

#include "daemon/sources/helper.h"
#include "protocol/times.h"

#define ANSWER_DEADLINE_MS (3 * SECOND_MS)
#define EXPLAIN_DEADLINE_MS 500
#define STOP_DEADLINE_MS 2000

/* The thread */

/* False when it is time to stop. */
static bool take_request(struct holder_watch *watch, struct arena *arena,
                         struct holder_request *request)
{
    struct worker *worker = &watch->worker;
    worker_lock(worker);
    *request = (struct holder_request){
        .scan = watch->scan_is_new ? COPY(arena, scan, watch->scan) : NULL,
        .asked = worker->tickets.taken != worker->tickets.issued,
        .changed = watch->changes.taken != watch->changes.issued,
    };
    watch->scan_is_new = false;
    watch->changes.taken = watch->changes.issued;
    bool goes_on = worker_take(worker);
    worker_unlock(worker);
    return goes_on;
}

/* An open that nobody was seen to make is not another program's if a helper could have made it. */
static bool may_be_ours(const struct device_open *open)
{
    return !open->process.pid && !open->traced &&
           helper_ran_since(steady_clock_ms() - open->ago_ms);
}

static void publish(struct holder_watch *watch, struct holder_progress progress)
{
    struct worker *worker = &watch->worker;
    worker_lock(worker);
    if (progress.fact) {
        array_remove_if(open, progress.fact->opens, may_be_ours(open));
        worker_add_fact(worker, &(struct fact){FACT_HOLDERS, .holders = *progress.fact});
    }
    if (progress.fact || (progress.complete && worker->tickets.served != worker->tickets.taken))
        worker_publish(worker, progress.complete);
    if (progress.explained) {
        watch->changes.served = watch->changes.taken;
        worker_announce(worker);
    }
    worker_unlock(worker);
}

static void run_thread(void *context)
{
    struct holder_watch *watch = context;
    int fd = -1;
    struct holder_table *table = platform_holders_create(&fd);
    struct arena arena = {0};
    struct holder_request request;
    while (take_request(watch, &arena, &request)) {
        struct holder_progress progress = platform_holders_look(table, &arena, request);
        publish(watch, progress);
        arena_free(&arena);
        worker_wait(&watch->worker, progress.listening ? fd : -1, progress.wait_ms);
    }
    arena_free(&arena);
    platform_holders_destroy(table);
}

/* The other threads' side */

static void hand_over(struct holder_watch *watch, struct arena arena, const struct scan *scan)
{
    arena_free(&watch->scan_arena);
    watch->scan_arena = arena;
    watch->scan = scan;
    watch->scan_is_new = true;
    worker_wake(&watch->worker);
}

void holder_watch_set_scan(struct holder_watch *watch, const struct scan *scan)
{
    struct arena arena = {0};
    const struct scan *copy = COPY(&arena, scan, scan);
    worker_lock(&watch->worker);
    hand_over(watch, arena, copy);
    worker_unlock(&watch->worker);
}

/* The core has yet to see this scan, so its last verdict stands unless the GPU has slept. */
static void carry_over_may_sleep(const struct scan *before, const struct scan *after)
{
    array_each (gpu, after->gpus) {
        const struct scanned_gpu *old = scan_gpu(before, gpu->id);
        gpu->may_sleep =
            gpu->state == STATE_ASLEEP || (old && (old->may_sleep || old->state == STATE_ASLEEP ||
                                                   scanned_gpu_changed_unseen(old, gpu)));
    }
}

void holder_watch_explain(struct holder_watch *watch, const struct scan *scan)
{
    int64_t end_ms = steady_clock_ms() + EXPLAIN_DEADLINE_MS;
    struct arena arena = {0};
    const struct scan *copy = COPY(&arena, scan, scan);
    worker_lock(&watch->worker);
    carry_over_may_sleep(watch->scan, copy);
    hand_over(watch, arena, copy);
    bool is_stuck = watch->changes.served != watch->changes.issued; /* on the last one still */
    uint64_t ticket = ++watch->changes.issued;
    while (!is_stuck && watch->changes.served != ticket && worker_await(&watch->worker, end_ms))
        continue;
    worker_unlock(&watch->worker);
}

static void on_deadline(uv_timer_t *timer)
{
    struct holder_watch *watch = timer->data;
    watch->delivered = watch->worker.tickets.issued;
    watch->late = true;
    watch->looked(watch->context, (struct facts){0});
}

static void time_newest_ticket(struct holder_watch *watch)
{
    if (watch->delivered >= watch->timed_ticket)
        uv_timer_stop(&watch->deadline);
    if (watch->delivered < watch->worker.tickets.issued &&
        !uv_is_active((uv_handle_t *)&watch->deadline)) {
        watch->timed_ticket = watch->worker.tickets.issued;
        uv_timer_start(&watch->deadline, on_deadline, ANSWER_DEADLINE_MS, 0);
    }
}

uint64_t holder_watch_request(struct holder_watch *watch)
{
    worker_lock(&watch->worker);
    uint64_t ticket = worker_request(&watch->worker);
    worker_unlock(&watch->worker);
    time_newest_ticket(watch);
    return ticket;
}

static void deliver(void *context, struct facts facts, uint64_t served)
{
    struct holder_watch *watch = context;
    bool answers = served > watch->delivered;
    if (answers) {
        watch->delivered = served;
        watch->late = false;
        time_newest_ticket(watch);
    }
    if (answers || facts.count)
        watch->looked(watch->context, facts);
}

void holder_watch_flush(struct holder_watch *watch)
{
    worker_flush(&watch->worker);
}

void holder_watch_start(struct holder_watch *watch, uv_loop_t *loop)
{
    uv_timer_init(loop, &watch->deadline);
    watch->deadline.data = watch;
    watch->worker = (struct worker){run_thread, deliver, .context = watch};
    worker_start(&watch->worker, loop);
}

bool holder_watch_stop(struct holder_watch *watch)
{
    uv_close((uv_handle_t *)&watch->deadline, NULL);
    if (!worker_stop(&watch->worker, STOP_DEADLINE_MS))
        return false;
    worker_free(&watch->worker);
    arena_free(&watch->scan_arena);
    return true;
}
