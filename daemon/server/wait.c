#include "daemon/server/wait.h"

#include "base/memory.h"
#include "daemon/server/rpc.h"
#include "protocol/times.h"

#include <stdlib.h>

#define REVIEW_MS 100 /* some stages end by time alone, of which there is no other sign */

static uint32_t bit_of(const struct waits *waits, const struct stage *stage)
{
    return BIT(stage - waits->table);
}

/* False if there is no more. */
static bool enter_next_stage(struct waits *waits, struct call *call)
{
    struct call_wait *wait = &call->wait;
    for (const struct stage *stage = waits->table; wait->stages; stage++) {
        if (!(wait->stages & bit_of(waits, stage)))
            continue;
        wait->stages &= ~bit_of(waits, stage);
        int64_t timeout_ms = stage->begin(waits->daemon, call);
        if (timeout_ms) {
            wait->stage = stage;
            wait->deadline_ms = steady_clock_ms() + timeout_ms;
            if (wait->limit_ms && wait->limit_ms < wait->deadline_ms)
                wait->deadline_ms = wait->limit_ms;
            return true;
        }
    }
    return false;
}

/* False if it must go on waiting. */
static bool leave_stage(struct waits *waits, struct call *call)
{
    struct call_wait *wait = &call->wait;
    int64_t now_ms = steady_clock_ms();
    bool out_of_time = wait->limit_ms && now_ms >= wait->limit_ms;
    if (wait->stage->is_over(waits->daemon, call))
        wait->passed |= bit_of(waits, wait->stage);
    else if (now_ms < wait->deadline_ms)
        return false;
    else if (!wait->stuck && (out_of_time || !wait->stage->may_run_out))
        wait->stuck = wait->stage->name;
    if (wait->stuck && (out_of_time || !wait->is_patient))
        wait->stages = 0;
    wait->stage = NULL;
    return true;
}

static void finish(struct waits *waits, struct call *call)
{
    struct call_wait *wait = &call->wait;
    if (wait->stuck && !wait->is_patient) {
        char *message = xasprintf("the daemon is stuck in %s", wait->stuck);
        call_fail(call, RPC_TIMED_OUT, message);
        free(message);
    } else {
        wait->answer(waits->daemon, call);
    }
}

/* Takes the call as far as it can go now. Returns whether that was any further. */
static bool advance(struct waits *waits, struct call *call)
{
    for (bool moved = false;; moved = true) {
        if (call->wait.stage && !leave_stage(waits, call))
            return moved;
        if (!enter_next_stage(waits, call)) {
            finish(waits, call);
            return true;
        }
    }
}

void waits_add(struct waits *waits, struct call *call)
{
    call->wait.began_ms = steady_clock_ms();
    list_append(&waits->calls, &call->wait.link);
    advance(waits, call);
}

static void do_nothing(uv_timer_t *timer)
{
    (void)timer;
}

bool waits_review(struct waits *waits)
{
    bool moved = false;
    list_each (link, &waits->calls)
        moved |= advance(waits, CONTAINER(link, struct call, wait.link));

    int64_t now_ms = steady_clock_ms();
    int64_t next_ms = now_ms + REVIEW_MS;
    list_each (link, &waits->calls) {
        const struct call_wait *wait = CONTAINER(link, struct call_wait, link);
        next_ms = wait->deadline_ms < next_ms ? wait->deadline_ms : next_ms;
    }
    /* The timer only ends the loop's sleep. */
    if (list_is_empty(&waits->calls))
        uv_timer_stop(&waits->timer);
    else
        uv_timer_start(&waits->timer, do_nothing,
                       next_ms > now_ms ? (uint64_t)(next_ms - now_ms) : 1, 0);
    return moved;
}

void waits_start(struct waits *waits, uv_loop_t *loop)
{
    list_init(&waits->calls);
    uv_timer_init(loop, &waits->timer);
}

void waits_stop(struct waits *waits)
{
    uv_close((uv_handle_t *)&waits->timer, NULL);
}
