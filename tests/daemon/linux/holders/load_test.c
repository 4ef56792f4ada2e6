/* What fdinfo says of a client, how that becomes a percentage, and which programs have a role. */
#include "daemon/linux/holders/fdinfo.h"
#include "daemon/linux/holders/roles.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define TEST(name) static void name(void **unused __attribute__((unused)))
#define AMDGPU "drm-driver:\tamdgpu\ndrm-client-id:\t7\n"

static double memory(const char *text, bool is_apu)
{
    return fdinfo_parse(text, is_apu).memory_bytes;
}

/* The percentage after this reading; -1 if it is unknown. */
static int take(struct meter *meter, int64_t at_ms, const char *text)
{
    struct fdinfo info = fdinfo_parse(text, false);
    meter_take(meter, &info, at_ms);
    return (int)(number_or(load_percent(&meter->load), -1.5) + 0.5);
}

TEST(memory_is_what_is_resident_on_the_card)
{
    assert_true(memory("drm-memory-vram:\t4 KiB\ndrm-memory-gtt:\t9 KiB\n", false) == 4096);
    assert_true(memory("drm-total-vram0:\t8 MiB\ndrm-resident-vram0:\t1 MiB\n"
                       "drm-resident-vram1:\t512\n",
                       false) == (1 << 20) + 512);
    assert_true(memory("drm-total-system0:\t8 KiB\ndrm-resident-system0:\t2 KiB\n"
                       "drm-resident-stolen-system0:\t0\n",
                       false) == 2048);
    assert_true(isnan(memory("drm-total-cycles-rcs:\t77\ndrm-resident-vram:\n5", false)));
}

TEST(an_apu_adds_its_gtt_memory_once)
{
    assert_true(memory("drm-memory-vram:\t4 KiB\ndrm-memory-gtt:\t8 KiB\ndrm-memory-cpu:\t1 KiB\n"
                       "drm-resident-vram:\t4 KiB\ndrm-resident-gtt:\t8 KiB\n",
                       true) == 12288);
}

TEST(load_is_that_of_the_busiest_engine)
{
    struct meter meter = {0};
    assert_int_equal(take(&meter, 1000, AMDGPU), -1);
    assert_int_equal(take(&meter, 1100, AMDGPU), -1);
    assert_int_equal(
        take(&meter, 2000, AMDGPU "drm-engine-gfx:\t400000000 ns\ndrm-engine-dec:\t100000000 ns\n"),
        40);
}

TEST(an_engine_with_two_units_is_half_busy_when_one_is)
{
    struct meter meter = {0};
    take(&meter, 1000, "drm-engine-video:\t0 ns\ndrm-engine-capacity-video:\t2\n");
    assert_int_equal(
        take(&meter, 2000, "drm-engine-video:\t1000000000 ns\ndrm-engine-capacity-video:\t2\n"),
        50);
}

TEST(xe_counts_cycles)
{
    struct meter meter = {0};
    take(&meter, 1000, "drm-cycles-rcs:\t100\ndrm-total-cycles-rcs:\t5000\n");
    assert_int_equal(take(&meter, 2000, "drm-cycles-rcs:\t850\ndrm-total-cycles-rcs:\t6000\n"), 75);
}

TEST(a_driver_that_tells_of_no_work_gives_no_figure)
{
    struct meter meter = {0};
    take(&meter, 1000, "drm-driver:\tvc4\ndrm-client-id:\t7\n");
    assert_int_equal(take(&meter, 2000, "drm-driver:\tvc4\ndrm-client-id:\t7\n"), -1);
}

TEST(a_counter_that_falls_and_recovers_is_no_work)
{
    struct meter meter = {0};
    take(&meter, 1000, AMDGPU "drm-engine-gfx:\t900000000 ns\n");
    assert_int_equal(take(&meter, 2000, AMDGPU "drm-engine-gfx:\t1 ns\n"), 0);
    assert_int_equal(take(&meter, 3000, AMDGPU "drm-engine-gfx:\t900000000 ns\n"), 0);
    assert_false((load_recent_percent(&meter.load, false) > 0));
}

TEST(work_counts_for_five_seconds)
{
    struct meter meter = {0};
    take(&meter, 1000, AMDGPU);
    take(&meter, 2000, AMDGPU "drm-engine-gfx:\t400000000 ns\n");
    assert_true(load_recent_percent(&meter.load, true) == 8);
    assert_int_equal(take(&meter, 6000, AMDGPU "drm-engine-gfx:\t400000000 ns\n"), 0);
    assert_true((load_recent_percent(&meter.load, false) > 0));
    take(&meter, 7000, AMDGPU "drm-engine-gfx:\t400000000 ns\n");
    assert_false((load_recent_percent(&meter.load, false) > 0));
}

TEST(work_during_a_long_gap_is_measured_again)
{
    struct meter meter = {0};
    take(&meter, 1000, AMDGPU);
    assert_int_equal(take(&meter, 60000, AMDGPU), 0);
    assert_int_equal(take(&meter, 120000, AMDGPU "drm-engine-gfx:\t400000000 ns\n"), -1);
    assert_int_equal(take(&meter, 120200, AMDGPU "drm-engine-gfx:\t400000000 ns\n"), 0);
    assert_false((load_recent_percent(&meter.load, false) > 0));
}

TEST(roles_go_by_the_name_that_the_kernel_keeps)
{
    assert_int_equal(role_of_name("nvidia-persiste"), ROLE_SERVICE);
    assert_int_equal(role_of_name("systemd-logind"), ROLE_SEAT_MANAGER);
    assert_int_equal(role_of_name(".gnome-shell-wr"), ROLE_DISPLAY_SERVER);
    assert_int_equal(role_of_name(".sway-wrapped"), ROLE_DISPLAY_SERVER);
    const char *others[] = {"swaybg", "nvidia", "Xo", "", ".", ".sway", NULL};
    for (size_t i = 0; i < COUNT(others); i++)
        assert_int_equal(role_of_name(others[i]), ROLE_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_what_is_resident_on_the_card),
        cmocka_unit_test(an_apu_adds_its_gtt_memory_once),
        cmocka_unit_test(load_is_that_of_the_busiest_engine),
        cmocka_unit_test(an_engine_with_two_units_is_half_busy_when_one_is),
        cmocka_unit_test(xe_counts_cycles),
        cmocka_unit_test(a_driver_that_tells_of_no_work_gives_no_figure),
        cmocka_unit_test(a_counter_that_falls_and_recovers_is_no_work),
        cmocka_unit_test(work_counts_for_five_seconds),
        cmocka_unit_test(work_during_a_long_gap_is_measured_again),
        cmocka_unit_test(roles_go_by_the_name_that_the_kernel_keeps),
    };
    return cmocka_run_group_tests_name("load", tests, NULL, NULL);
}
