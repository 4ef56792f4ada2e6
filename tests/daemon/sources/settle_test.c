/* The settling loop, on a platform that gives a list of readings. */
#include "daemon/sources/settle.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <string.h>

/*
 * A letter for each reading, and the last one repeats. a and b differ; T is a with a GPU in
 * transit; ! fails; S is a, read across a suspend.
 */
struct platform {
    const char *readings;
    size_t taken;
    enum read_depth last_depth;
};

static int64_t slept_ms;

int64_t platform_slept_ms(void)
{
    return slept_ms;
}

int64_t platform_boot_clock_ms(void)
{
    return slept_ms;
}

struct machine_reading platform_read(struct platform *platform, struct arena *arena,
                                     enum read_depth depth)
{
    size_t last = strlen(platform->readings) - 1;
    char letter = platform->readings[platform->taken < last ? platform->taken : last];
    platform->taken++;
    platform->last_depth = depth;
    if (letter == '!')
        return (struct machine_reading){.error = "failed"};
    slept_ms += letter == 'S' ? 60000 : 0;
    struct scan *scan = arena_new(arena, struct scan);
    scan->rocm_in_use = letter == 'b';
    return (struct machine_reading){scan, .gpus_in_transit = letter == 'T'};
}

/* Settles after a scan of a. Returns the letter of the result. */
static char settle(struct settler *settler, struct platform *platform)
{
    struct arena arena = {0};
    struct machine_reading reading =
        settled_reading(settler, platform, &arena, &(struct scan){0}, READ_ROUTINE, true);
    const char *letter = !reading.scan ? "!" : reading.scan->rocm_in_use ? "b" : "a";
    arena_free(&arena);
    return *letter;
}

static void test_how_many_readings_make_a_scan(void **state)
{
    (void)state;
    static const struct {
        const char *readings;
        char result;
        size_t taken;
    } cases[] = {
        {"a", 'a', 1},  {"b", 'b', 2},          {"ba", 'a', 3},   {"!a", 'a', 2}, {"!!a", '!', 2},
        {"Tb", 'b', 3}, {"bababababa", 'b', 7}, {"!b!b", 'b', 4}, {"S", 'a', 2},  {"Sb", 'b', 3},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct platform platform = {.readings = cases[i].readings};
        assert_int_equal(settle(&(struct settler){0}, &platform), cases[i].result);
        assert_int_equal(platform.taken, cases[i].taken);
    }
}

static void test_a_suspend_during_a_scan_has_everything_read_again(void **state)
{
    (void)state;
    struct platform platform = {.readings = "Sa"};
    settle(&(struct settler){0}, &platform);
    assert_int_equal(platform.last_depth, READ_THOROUGH);
}

static void test_a_gpu_that_stays_in_transit_is_waited_for_once(void **state)
{
    (void)state;
    struct settler settler = {0};
    struct platform first = {.readings = "T"};
    struct platform second = first;
    assert_int_equal(settle(&settler, &first), 'a');
    assert_int_equal(settle(&settler, &second), 'a');
    assert_true(first.taken > 1);
    assert_int_equal(second.taken, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_how_many_readings_make_a_scan),
        cmocka_unit_test(test_a_suspend_during_a_scan_has_everything_read_again),
        cmocka_unit_test(test_a_gpu_that_stays_in_transit_is_waited_for_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
