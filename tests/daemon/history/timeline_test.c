#include "daemon/history/timeline.h"

#include "protocol/drain.h"

#include <setjmp.h>

#include <cmocka.h>

#define TEST(name) static void name(void **unused __attribute__((unused)))

/* Every period is from 1000 to 2000, in ten slices. */
/* clang-format off */
#define CARD(at, its_type, old, new) \
    .time = (at), .type = (its_type), .gpu = "card", .from.state = (old), .to.state = (new), .active = "panel"
#define WAKE_MEMBERS(at) CARD(at, EVENT_WAKE, STATE_ASLEEP, STATE_AWAKE)
#define WAKE(at) {WAKE_MEMBERS(at)}
#define WAKE_BY(at, program) {WAKE_MEMBERS(at), .process = &(struct process){.name = (program)}}
#define SLEEP(at) {CARD(at, EVENT_SLEEP, STATE_AWAKE, STATE_ASLEEP)}
#define HELD(program, its_ms) {.process.name = (program), .ms = (its_ms)}
#define HELD_BY(...) {(struct held_time[]){__VA_ARGS__}, .count = COUNT(((struct held_time[]){__VA_ARGS__}))}
#define SLEEP_AFTER(at, ...) {CARD(at, EVENT_SLEEP, STATE_AWAKE, STATE_ASLEEP), .held_by = HELD_BY(__VA_ARGS__)}
#define JOB(at, its_type) {.time = (at), .type = (its_type), .gpu = "card"}
#define RESUME(start, end) .time = (end), .type = EVENT_RESUME, .from.time = (start), .to.time = (end)
#define LOST {.time = 1, .type = EVENT_UNKNOWN}
/* clang-format on */
#define BUILD(history_start, ...) build(history_start, (struct event[]){__VA_ARGS__, {0}})

static struct arena arena;
static struct timeline timeline;

/* How things are at the end: the panel's GPU is active, and the machine is on battery. */
static struct {
    struct gpu card;
    struct held_times held_by;
    int64_t quiet_since;
    const struct lateness *late;
} present;

static int reset(void **unused __attribute__((unused)))
{
    present = (__typeof__(present)){.card = {.id = "card", .state = STATE_ASLEEP}};
    return 0;
}

static const struct event *read_event(void *source)
{
    const struct event **next = source;
    return (*next)->time ? (*next)++ : NULL;
}

static const struct timeline_row *build(int64_t history_start, struct event *events)
{
    struct gpu gpus[] = {{.id = "panel", .state = STATE_AWAKE}, present.card};
    struct state state = {
        .active = "panel", .power.source = SOURCE_BATTERY, .gpus = {gpus, .count = COUNT(gpus)}};
    state.late = present.late;
    for (struct event *event = events; event->time; event++)
        event->seq = ++state.seq;
    struct awake_period awake = {"card", .held_by = present.held_by};
    struct timeline_input input = {.from = 1000,
                                   .to = 2000,
                                   .slice_count = 10,
                                   .state = &state,
                                   .awake = {&awake, .count = 1},
                                   .history_start = history_start,
                                   .quiet_since = present.quiet_since,
                                   .read = read_event,
                                   .source = &events};
    timeline = timeline_build(&arena, &input, &(int64_t){0});
    return timeline.gpus.items;
}

TEST(changes_are_undone_from_the_present_state)
{
    const struct timeline_row *rows = BUILD(
        1000, WAKE(1200), {.time = 1300, .type = EVENT_SWITCH, .gpu = "card", .from.gpu = "panel"},
        {.time = 1500, .type = EVENT_SWITCH, .gpu = "panel", .from.gpu = "card"},
        {.time = 1550, .type = EVENT_POWER, .from.power.source = SOURCE_AC}, SLEEP(1620));
    assert_string_equal(rows[0].slices, "AAAwwAAAAA");
    assert_string_equal(rows[1].slices, "..wAAwb...");
    assert_int_equal(rows[1].observed_ms, 1000);
    assert_int_equal(rows[1].active_ms, 200);
    assert_int_equal(rows[1].awake_ms, 420);
    assert_int_equal(rows[1].on_battery_ms, 450);
    assert_int_equal(rows[1].awake_on_battery_ms, 70);
}

TEST(time_that_nobody_watched_is_not_counted)
{
    const struct timeline_row *rows =
        BUILD(1200, {.time = 1700, .type = EVENT_RESUME, .from.time = 1500, .to.time = 1700});
    assert_string_equal(rows[1].slices, "  ...  ...");
    assert_int_equal(rows[1].observed_ms, 600);
}

TEST(a_removed_gpu_has_a_row_for_the_time_that_it_was_there)
{
    const struct timeline_row *rows = BUILD(
        1000, {.time = 1100, .type = EVENT_ADDED, .gpu = "dock", .name = "Old name"},
        {.time = 1400, .type = EVENT_REMOVED, .gpu = "dock", .name = "Dock", .state = STATE_AWAKE});
    assert_string_equal(rows[2].name, "Dock");
    assert_string_equal(rows[2].slices, " www      ");
}

TEST(a_clock_that_was_set_back_counts_no_time_twice)
{
    const struct timeline_row *rows = BUILD(1000, WAKE(1600), SLEEP(1800), WAKE(1100), SLEEP(1300));
    assert_int_equal(rows[1].observed_ms, 1000);
    assert_int_equal(rows[1].wakes, 2);
}

TEST(events_before_the_period_are_not_counted)
{
    const struct timeline_row *rows =
        BUILD(0, {.time = 400, .type = EVENT_REMOVED, .gpu = "dock"}, WAKE(500), SLEEP(1100));
    assert_string_equal(rows[1].slices, "w.........");
    assert_int_equal(rows[1].wakes, 0);
    assert_int_equal(timeline.gpus.count, 2);
}

TEST(a_step_of_the_clock_neither_invents_nor_erases_time)
{
    const struct timeline_row *rows =
        BUILD(100, WAKE(200), SLEEP(400), {RESUME(500, 1600), .clock_step_ms = {true, 1100}});
    assert_string_equal(rows[1].slices, "  .ww.....");
    assert_int_equal(rows[1].wakes, 1);

    rows =
        BUILD(5200, WAKE(5300), SLEEP(5500), {RESUME(1600, 1600), .clock_step_ms = {true, -4000}});
    assert_string_equal(rows[1].slices, "  .ww.....");
    assert_int_equal(rows[1].wakes, 1);
}

TEST(a_clock_that_was_set_back_long_ago_hides_nothing)
{
    assert_string_equal(BUILD(9000, WAKE(900), SLEEP(1200))[1].slices, "ww........");
}

TEST(the_time_since_scans_became_late_is_unobserved)
{
    present.late = &(struct lateness){.since = 1700};
    assert_string_equal(BUILD(1000, SLEEP(1200))[1].slices, "ww.....   ");
}

TEST(the_time_around_lost_events_is_unknown_and_the_rest_is_right)
{
    const struct timeline_row *rows =
        BUILD(1000, WAKE(1100), SLEEP(1200), WAKE(1400), LOST, WAKE(1700), SLEEP(1800));
    assert_string_equal(rows[0].slices, "AAAA   AAA");
    assert_string_equal(rows[1].slices, ".w..   w..");
    assert_int_equal(timeline.gaps, 1);
}

TEST(a_gpu_whose_only_events_are_lost_is_unknown_before_them)
{
    present.quiet_since = 1700;
    const struct timeline_row *rows =
        BUILD(1000, {.time = 1200, .type = EVENT_MODE, .active = "panel"}, LOST);
    assert_string_equal(rows[0].slices, "AA     AAA");
    assert_string_equal(rows[1].slices, "       ...");
}

TEST(one_damaged_time_does_not_erase_all_before_it)
{
    const struct timeline_row *rows = BUILD(1000, WAKE(1100), SLEEP(1300), WAKE(15), SLEEP(1600));
    assert_string_equal(rows[1].slices, ".ww   ....");
}

static void assert_blames(struct blames blames, const char *expected)
{
    const char *text = "";
    array_each (blame, blames)
        text = arena_printf(&arena, "%s%s%d ", text, blame->name, (int)blame->amount);
    assert_string_equal(text, expected);
}

TEST(three_programs_are_ranked_by_their_wakes)
{
    const struct timeline_row *rows =
        BUILD(1000, WAKE_BY(1100, "a"), WAKE_BY(1200, "b"), WAKE_BY(1300, "c"), WAKE_BY(1400, "a"),
              WAKE(1500), WAKE_BY(1600, "c"), WAKE_BY(1700, "a"));
    assert_int_equal(rows[1].wakes, 7);
    assert_blames(rows[1].woken_by, "a3 c2 b1 ");
    assert_blames(rows[0].woken_by, "");
}

TEST(only_five_programs_are_kept_and_a_tie_goes_by_name)
{
    const struct timeline_row *rows =
        BUILD(1000, WAKE_BY(1100, "f"), WAKE_BY(1200, "e"), WAKE_BY(1300, "d"), WAKE_BY(1400, "c"),
              WAKE_BY(1500, "b"), WAKE_BY(1600, "a"), WAKE_BY(1700, "f"));
    assert_blames(rows[1].woken_by, "f2 a1 b1 c1 d1 ");
}

TEST(holders_are_added_up_by_program_with_the_time_awake_that_goes_on)
{
    present.card.state = STATE_AWAKE;
    present.held_by = (struct held_times)HELD_BY(HELD("game", 150));
    const struct timeline_row *rows = BUILD(
        1000, WAKE(1100), SLEEP_AFTER(1400, HELD("web", 290), HELD("web", 280), HELD("game", 20)),
        WAKE(1500), SLEEP_AFTER(1500, HELD("poll", 5)), WAKE(1800));
    assert_blames(rows[1].kept_awake_by, "web290 game210 ");
}

TEST(a_holder_gets_no_time_from_before_the_period)
{
    struct event sleep = SLEEP_AFTER(1200, HELD("render", 500), HELD("game", 600));
    assert_blames(BUILD(0, WAKE(100), sleep)[1].kept_awake_by, "unknown200 ");
    sleep.process = &(struct process){.name = "game"};
    assert_blames(BUILD(0, WAKE(100), sleep)[1].kept_awake_by, "game200 ");
}

TEST(charges_count_only_inside_the_period_and_add_up)
{
    struct charge charges[] = {{"render", .from = 100, .to = 900, .ms = 800},
                               {"HDMI-A-1", .from = 900, .to = 1300, .ms = 400},
                               {"a", .from = 1300, .to = 1501, .ms = 101},
                               {"b", .from = 1300, .to = 1501, .ms = 100}};
    struct event sleep = SLEEP_AFTER(1501, HELD("chat", 1401));
    sleep.charges = (struct charges){charges, COUNT(charges), .known = true};
    const struct timeline_row *rows = BUILD(0, WAKE(100), sleep);
    assert_blames(rows[1].kept_awake_by, "HDMI-A-1300 a101 b100 ");
    assert_int_equal(rows[1].awake_ms, 501);
}

TEST(an_old_wake_without_holders_is_charged_to_its_waker)
{
    assert_blames(BUILD(1000, WAKE_BY(1100, "poll"), SLEEP(1400))[1].kept_awake_by, "poll300 ");
}

TEST(many_programs_are_all_counted)
{
    enum { PROGRAMS = 100, SLEEPS = 3 * PROGRAMS };
    struct event *events = arena_alloc(&arena, (2 * SLEEPS + 1) * sizeof *events);
    for (int64_t i = 0; i < SLEEPS; i++) {
        events[2 * i] = (struct event)WAKE(1000 + 3 * i);
        events[2 * i + 1] = (struct event)SLEEP(1002 + 3 * i);
        *array_add(&arena, &events[2 * i + 1].held_by) =
            (struct held_time)HELD(arena_printf(&arena, "%d", (int)i % PROGRAMS), 2);
    }
    struct blames keepers = build(1000, events)[1].kept_awake_by;
    assert_int_equal(keepers.count, PROGRAMS);
    array_each (keeper, keepers)
        assert_int_equal(keeper->amount, 6);
}

TEST(busy_time_is_that_of_the_jobs_and_unknown_where_none_can_be_seen)
{
    present.card = (struct gpu){.id = "card", .state = STATE_AWAKE, .busy = YES};
    const struct timeline_row *rows =
        BUILD(1000, JOB(1100, EVENT_BUSY), JOB(1300, EVENT_IDLE), JOB(1950, EVENT_BUSY));
    assert_int_equal(rows[1].busy_ms.value, 250);
    assert_false(rows[0].busy_ms.known);
}

TEST(a_job_that_began_or_ended_while_the_daemon_was_down_counts_only_where_it_was_seen)
{
    struct event restart = {RESUME(1500, 1600), .cause = CAUSE_NOT_RUNNING};
    present.card = (struct gpu){.id = "card", .state = STATE_AWAKE, .busy = YES};
    assert_int_equal(BUILD(1000, restart)[1].busy_ms.value, 400);
    present.card.busy = NO;
    assert_int_equal(BUILD(1000, JOB(1200, EVENT_BUSY), restart)[1].busy_ms.value, 300);
}

TEST(the_drain_is_the_mean_of_the_periods_readings_if_there_are_enough)
{
    const char *ids[] = {"panel", "card"};
    struct texts both = {ids, .count = 2};
    struct drain drains[] = {{100, 900, both, .readings = 9, .watts = {true, 99}},
                             {900, 1100, both, .readings = 2, .watts = {true, 10}},
                             {1200, 1300, both, .readings = 3, .watts = {true, 20}},
                             {1400, 1400, {ids, .count = 1}, {ids + 1, .count = 1}, 1, {true, 5}}};
    const struct timeline_row *rows = BUILD(1000, SLEEP(1350));
    drains_apply((struct drains){drains, .count = COUNT(drains)}, timeline.from, &timeline);
    assert_true(rows[0].battery_watts_awake.value == 15);
    assert_true(rows[1].battery_watts_awake.value == 17.5);
    assert_false(rows[1].battery_watts_asleep.known);
}

TEST(a_cause_costs_only_its_time_on_battery)
{
    struct charge charges[] = {{"render", .from = 1100, .to = 1300, .ms = 200},
                               {"game", .from = 1300, .to = 1900, .ms = 600}};
    struct event unplugged = {.time = 1540, .type = EVENT_POWER, .from.power.source = SOURCE_AC};
    struct event sleep = SLEEP(1900);
    sleep.charges = (struct charges){charges, COUNT(charges), .known = true};
    const struct blame *causes = BUILD(1000, WAKE(1100), unplugged, sleep)[1].kept_awake_by.items;
    assert_int_equal(causes[0].on_battery_ms, 360);
    assert_int_equal(causes[1].on_battery_ms, 0);

    struct texts card = {(const char *[]){"card"}, .count = 1};
    struct drain drains[] = {{1600, 1800, .awake = card, .readings = 2, .watts = {true, 16}},
                             {1950, 1990, .asleep = card, .readings = 2, .watts = {true, 6}}};
    drains_apply((struct drains){drains, .count = 1}, timeline.from, &timeline);
    assert_false(causes[0].watt_hours.known);
    drains_apply((struct drains){drains, .count = 2}, timeline.from, &timeline);
    assert_true(causes[0].watt_hours.value == 0.001);
    assert_true(causes[1].watt_hours.known && causes[1].watt_hours.value == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(changes_are_undone_from_the_present_state, reset),
        cmocka_unit_test_setup(time_that_nobody_watched_is_not_counted, reset),
        cmocka_unit_test_setup(a_removed_gpu_has_a_row_for_the_time_that_it_was_there, reset),
        cmocka_unit_test_setup(a_clock_that_was_set_back_counts_no_time_twice, reset),
        cmocka_unit_test_setup(events_before_the_period_are_not_counted, reset),
        cmocka_unit_test_setup(a_step_of_the_clock_neither_invents_nor_erases_time, reset),
        cmocka_unit_test_setup(a_clock_that_was_set_back_long_ago_hides_nothing, reset),
        cmocka_unit_test_setup(the_time_since_scans_became_late_is_unobserved, reset),
        cmocka_unit_test_setup(the_time_around_lost_events_is_unknown_and_the_rest_is_right, reset),
        cmocka_unit_test_setup(a_gpu_whose_only_events_are_lost_is_unknown_before_them, reset),
        cmocka_unit_test_setup(one_damaged_time_does_not_erase_all_before_it, reset),
        cmocka_unit_test_setup(three_programs_are_ranked_by_their_wakes, reset),
        cmocka_unit_test_setup(only_five_programs_are_kept_and_a_tie_goes_by_name, reset),
        cmocka_unit_test_setup(holders_are_added_up_by_program_with_the_time_awake_that_goes_on,
                               reset),
        cmocka_unit_test_setup(a_holder_gets_no_time_from_before_the_period, reset),
        cmocka_unit_test_setup(charges_count_only_inside_the_period_and_add_up, reset),
        cmocka_unit_test_setup(an_old_wake_without_holders_is_charged_to_its_waker, reset),
        cmocka_unit_test_setup(many_programs_are_all_counted, reset),
        cmocka_unit_test_setup(busy_time_is_that_of_the_jobs_and_unknown_where_none_can_be_seen,
                               reset),
        cmocka_unit_test_setup(
            a_job_that_began_or_ended_while_the_daemon_was_down_counts_only_where_it_was_seen,
            reset),
        cmocka_unit_test_setup(the_drain_is_the_mean_of_the_periods_readings_if_there_are_enough,
                               reset),
        cmocka_unit_test_setup(a_cause_costs_only_its_time_on_battery, reset),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
