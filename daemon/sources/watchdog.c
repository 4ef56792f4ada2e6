#include "daemon/sources/watchdog.h"

#include "protocol/times.h"

#include <stdlib.h>

/* How long scans have failed or blocked. The clock is read first, so that it is never too long. */
static int64_t blind_ms(const struct watchdog *watchdog)
{
    int64_t now_ms = steady_clock_ms();
    int64_t since_ms = watchdog->observer->looking_since_ms;
    return since_ms ? now_ms - since_ms : 0;
}

void watchdog_note_error(struct watchdog *watchdog, const char *error)
{
    uv_mutex_lock(&watchdog->mutex);
    free(watchdog->error);
    watchdog->error = xstrdup(error);
    uv_mutex_unlock(&watchdog->mutex);
}

static const char *copy_error(struct watchdog *watchdog, struct arena *arena)
{
    uv_mutex_lock(&watchdog->mutex);
    const char *error = arena_text(arena, watchdog->error);
    uv_mutex_unlock(&watchdog->mutex);
    return error;
}

static void on_timer(uv_timer_t *timer)
{
    watchdog_check(timer->data);
}

static void check_after(struct watchdog *watchdog, int64_t delay_ms)
{
    if (!watchdog->is_late && !uv_is_active((uv_handle_t *)&watchdog->timer))
        uv_timer_start(&watchdog->timer, on_timer, (uint64_t)delay_ms, 0);
}

void watchdog_check(struct watchdog *watchdog)
{
    if (watchdog->is_late || !watchdog->observer->looking_since_ms)
        return;
    int64_t waited_ms = blind_ms(watchdog);
    if (waited_ms < BLIND_MS) {
        check_after(watchdog, BLIND_MS - waited_ms);
        return;
    }
    struct arena arena = {0};
    const char *error = copy_error(watchdog, &arena);
    struct lateness late = {wall_clock_ms() - waited_ms,
                            error ? error : "a scan is blocked, perhaps by a driver that hangs"};
    watchdog->is_late = true;
    watchdog->late(watchdog->context, &(struct fact){FACT_LATE, .late = late});
    arena_free(&arena);
}

void watchdog_expect_scan(struct watchdog *watchdog)
{
    check_after(watchdog, BLIND_MS);
}

void watchdog_note_delivery(struct watchdog *watchdog, struct facts facts, bool more_expected)
{
    array_each (fact, facts)
        watchdog->is_late &= fact->type != FACT_SCAN;
    if (!more_expected)
        uv_timer_stop(&watchdog->timer);
}

struct fact watchdog_blind_time(struct watchdog *watchdog, struct arena *arena)
{
    int64_t waited_ms = blind_ms(watchdog);
    if (waited_ms < BLIND_MS)
        return (struct fact){0};
    return blind_time_fact(arena, waited_ms, copy_error(watchdog, arena));
}

void watchdog_start(struct watchdog *watchdog, uv_loop_t *loop)
{
    uv_mutex_init(&watchdog->mutex);
    uv_timer_init(loop, &watchdog->timer);
    watchdog->timer.data = watchdog;
    watchdog_expect_scan(watchdog);
}

void watchdog_stop(struct watchdog *watchdog)
{
    watchdog_note_error(watchdog, NULL);
    uv_close((uv_handle_t *)&watchdog->timer, NULL);
}
