#include "daemon/sources/holder_watch.h"

#include "daemon/sources/helper.h"
#include "protocol/times.h"

#include <stdlib.h>

#define ANSWER_DEADLINE_MS (3 * SECOND_MS)
#define EXPLAIN_DEADLINE_MS 500
#define STOP_DEADLINE_MS 2000
#define QUEUED_LIMIT 64 /* reports that the loop has yet to take */
#define NANOSECONDS_PER_MS UINT64_C(1000000)

/* Requests are numbered, and a higher number answers all before it. */
struct tickets {
    uint64_t asked, changed;
};

struct holder_thread {
    struct holder_watch *watch;
    uv_thread_t id;
    uv_loop_t loop;
    uv_async_t wake;

    /* Only the thread uses these. */
    struct holder_table *table;
    uv_timer_t timer;
    uv_poll_t notices;
    struct tickets taken;

    uv_mutex_t mutex; /* guards the rest */
    uv_cond_t answered;
    struct tickets issued, served;
    bool stopping, ended;
    struct arena scan_arena, fact_arena;
    const struct scan *new_scan;
    struct facts facts;
};

/* The thread */

static void look(struct holder_thread *thread);

static void on_timer(uv_timer_t *timer)
{
    look(timer->loop->data);
}

static void on_woken(uv_async_t *wake)
{
    look(wake->loop->data);
}

static void on_notice(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    look(poll->loop->data);
}

/* An open that nobody was seen to make is not another program's if a helper could have made it. */
static bool may_be_ours(const struct device_open *open)
{
    return !open->process.pid && helper_ran_since(steady_clock_ms() - open->ago_ms);
}

static void publish(struct holder_thread *thread, struct holder_progress progress)
{
    if (progress.fact)
        array_remove_if(open, progress.fact->opens, may_be_ours(open));
    uv_mutex_lock(&thread->mutex);
    /* If the loop is stuck, the newest table replaces the one before it. */
    if (progress.fact && thread->facts.count == QUEUED_LIMIT)
        thread->facts.count--;
    if (progress.fact)
        *array_add(&thread->fact_arena, &thread->facts) = (struct fact){
            FACT_HOLDERS, .holders = *COPY(&thread->fact_arena, holder_update, progress.fact)};
    bool answers = progress.complete && thread->served.asked != thread->taken.asked;
    if (progress.complete)
        thread->served.asked = thread->taken.asked;
    if (progress.explained)
        thread->served.changed = thread->taken.changed;
    if ((progress.fact || answers) && !thread->stopping)
        uv_async_send(&thread->watch->wake_loop);
    uv_cond_broadcast(&thread->answered);
    uv_mutex_unlock(&thread->mutex);
}

static void plan_next_look(struct holder_thread *thread, struct holder_progress progress)
{
    if (thread->notices.loop && progress.listening)
        uv_poll_start(&thread->notices, UV_READABLE, on_notice);
    else if (thread->notices.loop)
        uv_poll_stop(&thread->notices);
    uv_update_time(&thread->loop);
    if (progress.wait_ms > 0)
        uv_timer_start(&thread->timer, on_timer, (uint64_t)progress.wait_ms, 0);
    else
        uv_timer_stop(&thread->timer);
}

static void look(struct holder_thread *thread)
{
    for (bool again = true; again;) {
        uv_mutex_lock(&thread->mutex);
        struct arena arena = thread->scan_arena;
        struct holder_request request = {
            thread->new_scan, .asked = thread->issued.asked != thread->taken.asked,
            .changed = thread->issued.changed != thread->taken.changed};
        thread->scan_arena = (struct arena){0};
        thread->new_scan = NULL;
        thread->taken = thread->issued;
        bool stopping = thread->stopping;
        uv_mutex_unlock(&thread->mutex);

        again = false;
        if (stopping) {
            uv_stop(&thread->loop);
        } else {
            struct holder_progress progress = platform_holders_look(thread->table, &arena, request);
            publish(thread, progress);
            plan_next_look(thread, progress);
            again = progress.wait_ms == 0;
        }
        arena_free(&arena);
    }
}

static void run_thread(void *context)
{
    struct holder_thread *thread = context;
    int fd = -1;
    thread->table = platform_holders_create(&fd);
    uv_timer_init(&thread->loop, &thread->timer);
    if (fd >= 0)
        uv_poll_init(&thread->loop, &thread->notices, fd);
    uv_run(&thread->loop, UV_RUN_DEFAULT);

    uv_close((uv_handle_t *)&thread->timer, NULL);
    if (thread->notices.loop)
        uv_close((uv_handle_t *)&thread->notices, NULL);
    platform_holders_destroy(thread->table);
    uv_mutex_lock(&thread->mutex);
    thread->ended = true;
    uv_cond_broadcast(&thread->answered);
    uv_mutex_unlock(&thread->mutex);
}

/* The other threads' side */

static void store_scan(struct holder_thread *thread, const struct scan *scan)
{
    arena_free(&thread->scan_arena);
    thread->new_scan = COPY(&thread->scan_arena, scan, scan);
}

/* Call it with the lock held. False once `end_ms` has passed. */
static bool await_answer(struct holder_thread *thread, int64_t end_ms)
{
    int64_t left_ms = end_ms - steady_clock_ms();
    return left_ms > 0 && uv_cond_timedwait(&thread->answered, &thread->mutex,
                                            (uint64_t)left_ms * NANOSECONDS_PER_MS) == 0;
}

void holder_watch_set_scan(struct holder_watch *watch, const struct scan *scan)
{
    uv_mutex_lock(&watch->thread->mutex);
    store_scan(watch->thread, scan);
    uv_mutex_unlock(&watch->thread->mutex);
    uv_async_send(&watch->thread->wake);
}

void holder_watch_explain(struct holder_watch *watch, const struct scan *scan)
{
    struct holder_thread *thread = watch->thread;
    int64_t end_ms = steady_clock_ms() + EXPLAIN_DEADLINE_MS;
    uv_mutex_lock(&thread->mutex);
    store_scan(thread, scan);
    bool is_stuck = thread->served.changed != thread->issued.changed; /* on the last one still */
    uint64_t ticket = ++thread->issued.changed;
    uv_async_send(&thread->wake);
    while (!is_stuck && thread->served.changed != ticket && await_answer(thread, end_ms))
        continue;
    uv_mutex_unlock(&thread->mutex);
}

static void on_deadline(uv_timer_t *timer);

/* Only the loop issues these tickets, so it may read their number without the lock. */
static void time_newest_ticket(struct holder_watch *watch)
{
    if (watch->delivered >= watch->timed_ticket)
        uv_timer_stop(&watch->deadline);
    if (watch->delivered < watch->thread->issued.asked &&
        !uv_is_active((uv_handle_t *)&watch->deadline)) {
        watch->timed_ticket = watch->thread->issued.asked;
        uv_timer_start(&watch->deadline, on_deadline, ANSWER_DEADLINE_MS, 0);
    }
}

static void on_deadline(uv_timer_t *timer)
{
    struct holder_watch *watch = timer->data;
    watch->delivered = watch->thread->issued.asked;
    watch->late = true;
    watch->looked(watch->context, (struct facts){0});
}

uint64_t holder_watch_request(struct holder_watch *watch)
{
    uv_mutex_lock(&watch->thread->mutex);
    uint64_t ticket = ++watch->thread->issued.asked;
    uv_mutex_unlock(&watch->thread->mutex);
    uv_async_send(&watch->thread->wake);
    time_newest_ticket(watch);
    return ticket;
}

void holder_watch_flush(struct holder_watch *watch)
{
    struct holder_thread *thread = watch->thread;
    uv_mutex_lock(&thread->mutex);
    struct arena arena = thread->fact_arena;
    struct facts facts = thread->facts;
    uint64_t served = thread->served.asked;
    thread->fact_arena = (struct arena){0};
    thread->facts = (struct facts){0};
    uv_mutex_unlock(&thread->mutex);

    bool answers = served > watch->delivered;
    if (answers) {
        watch->delivered = served;
        watch->late = false;
        time_newest_ticket(watch);
    }
    if (answers || facts.count)
        watch->looked(watch->context, facts);
    arena_free(&arena);
}

static void on_looked(uv_async_t *handle)
{
    holder_watch_flush(handle->data);
}

void holder_watch_start(struct holder_watch *watch, uv_loop_t *loop)
{
    uv_async_init(loop, &watch->wake_loop, on_looked);
    uv_timer_init(loop, &watch->deadline);
    watch->wake_loop.data = watch->deadline.data = watch;

    struct holder_thread *thread = watch->thread = xcalloc(1, sizeof *thread);
    thread->watch = watch;
    uv_mutex_init(&thread->mutex);
    uv_cond_init(&thread->answered);
    if (uv_loop_init(&thread->loop) != 0 || uv_async_init(&thread->loop, &thread->wake, on_woken))
        abort();
    thread->loop.data = thread;
    if (uv_thread_create(&thread->id, run_thread, thread) != 0)
        abort();
}

bool holder_watch_stop(struct holder_watch *watch)
{
    struct holder_thread *thread = watch->thread;
    uv_mutex_lock(&thread->mutex);
    thread->stopping = true;
    uv_async_send(&thread->wake);
    int64_t end_ms = steady_clock_ms() + STOP_DEADLINE_MS;
    while (!thread->ended && await_answer(thread, end_ms))
        continue;
    bool ended = thread->ended;
    uv_mutex_unlock(&thread->mutex);
    uv_close((uv_handle_t *)&watch->wake_loop, NULL);
    uv_close((uv_handle_t *)&watch->deadline, NULL);
    if (!ended)
        return false;
    uv_thread_join(&thread->id);

    uv_close((uv_handle_t *)&thread->wake, NULL);
    uv_run(&thread->loop, UV_RUN_DEFAULT);
    uv_loop_close(&thread->loop);
    arena_free(&thread->scan_arena);
    arena_free(&thread->fact_arena);
    free(thread);
    return true;
}
