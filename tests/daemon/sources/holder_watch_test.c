/* The holder watch and its worker, on a platform whose table the test controls. */
#include "daemon/sources/holder_watch.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <stdatomic.h>

#define QUEUED_FACTS 64 /* as many as the worker keeps for the loop */
#define MANY_FACTS 500

static atomic_int facts_to_make, facts_delivered;
static atomic_uint may_sleep_bits; /* of the GPUs in the last scan that came with a change */
static uv_sem_t explained;

int64_t platform_slept_ms(void)
{
    return 0;
}

struct holder_table *platform_holders_create(int *fd)
{
    *fd = -1;
    return NULL;
}

void platform_holders_destroy(struct holder_table *table)
{
    (void)table;
}

struct holder_progress platform_holders_look(struct holder_table *table, struct arena *arena,
                                             struct holder_request request)
{
    (void)table;
    if (request.changed) {
        array_each (gpu, request.scan->gpus)
            may_sleep_bits |= (unsigned)gpu->may_sleep << (gpu - request.scan->gpus.items);
        uv_sem_post(&explained);
    }
    if (!facts_to_make)
        return (struct holder_progress){.complete = true, .explained = true, .wait_ms = -1};
    facts_to_make--;
    return (struct holder_progress){.fact = arena_new(arena, struct holder_update)};
}

static void count_facts(void *context, struct facts facts)
{
    (void)context;
    facts_delivered += (int)facts.count;
}

static void stop(struct holder_watch *watch)
{
    assert_true(holder_watch_stop(watch));
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static void test_a_loop_that_falls_behind_loses_no_fact(void **state)
{
    (void)state;
    struct holder_watch watch = {.looked = count_facts};
    facts_to_make = MANY_FACTS;
    holder_watch_start(&watch, uv_default_loop());
    while (facts_to_make > MANY_FACTS - QUEUED_FACTS - 1)
        uv_sleep(1);
    uint64_t ticket = holder_watch_request(&watch);
    while (watch.delivered < ticket || facts_delivered < MANY_FACTS)
        uv_run(uv_default_loop(), UV_RUN_ONCE);
    assert_int_equal(facts_delivered, MANY_FACTS);
    stop(&watch);
}

static void test_a_scan_to_explain_keeps_what_may_sleep(void **state)
{
    (void)state;
    struct scanned_gpu judged[] = {{.id = "may", .state = STATE_AWAKE, .may_sleep = true},
                                   {.id = "woke", .state = STATE_ASLEEP},
                                   {.id = "slept", .state = STATE_AWAKE},
                                   {.id = "never", .state = STATE_AWAKE}};
    struct scanned_gpu fresh[] = {{.id = "may", .state = STATE_AWAKE},
                                  {.id = "woke", .state = STATE_AWAKE},
                                  {.id = "slept", .state = STATE_ASLEEP},
                                  {.id = "never", .state = STATE_AWAKE}};
    struct holder_watch watch = {.looked = count_facts};
    uv_sem_init(&explained, 0);
    holder_watch_start(&watch, uv_default_loop());
    holder_watch_set_scan(&watch, &(struct scan){.gpus = {.items = judged, .count = 4}});
    holder_watch_explain(&watch, &(struct scan){.gpus = {.items = fresh, .count = 4}});
    uv_sem_wait(&explained);
    assert_int_equal(may_sleep_bits, 0x7);
    stop(&watch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_loop_that_falls_behind_loses_no_fact),
        cmocka_unit_test(test_a_scan_to_explain_keeps_what_may_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
