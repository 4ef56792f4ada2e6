/* Choosing, splitting and planning a benchmark, from a State and an environment, with no daemon. */
#include "client/bench/bench.h"
#include "client/choose/allocation.h"
#include "client/choose/comparison.h"
#include "client/environment/environment.h"
#include "protocol/vendors.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define GIB 0x1p30
#define FIRST "0000:01:00.0"
#define SECOND "0000:02:00.0"
#define ANYTHING ((struct needs){0})

static struct arena arena;
static struct state state;
static struct variables environment;

static int forget_machine(void **unused)
{
    (void)unused;
    arena_free(&arena);
    state = (struct state){0};
    environment = (struct variables){0};
    return 0;
}

static char *variable(const char *name)
{
    const struct variable *found = array_find(environment, name, name);
    return found ? arena_text(&arena, found->value) : NULL;
}

static void set_variable(const char *name, const char *value)
{
    *array_add(&arena, &environment) = (struct variable){name, value};
}

/* The result is valid until the next GPU is added. */
static struct gpu *add_gpu(const char *id, const char *vendor_id, const char *driver_name)
{
    struct driver *driver = arena_new(&arena, struct driver);
    driver->name = driver_name;
    struct gpu *gpu = array_add(&arena, &state.gpus);
    *gpu = (struct gpu){.id = id,
                        .name = "Card",
                        .vendor_id = vendor_id,
                        .kind = KIND_DISCRETE,
                        .state = STATE_AWAKE,
                        .usable = true,
                        .driver = driver};
    return gpu;
}

static struct gpu *add_nvidia(const char *id, double cores, double gibibytes)
{
    size_t index = state.gpus.count;
    if (!state_cuda(&state))
        *array_add(&arena, &state.runtimes) =
            (struct runtime){API_CUDA, RUNTIME_OK, .name = "cuda"};
    struct gpu *gpu = add_gpu(id, VENDOR_NVIDIA, "nvidia");
    gpu->supports[API_CUDA] = YES;
    gpu->supports[API_OPENCL] = NO;
    *array_add(&arena, &gpu->devices[API_CUDA]) =
        (struct device){.uuid = arena_printf(&arena, "GPU-%zu", index),
                        .index = number_of((double)index),
                        .compute_capability = "8.6",
                        .cores = number_of(cores),
                        .clock_mhz = number_of(1000)};
    gpu->memory_bytes = number_of(gibibytes * GIB);
    return gpu;
}

static void add_cpu(const char *id)
{
    struct runtime *runtime = array_add(&arena, &state.runtimes);
    *runtime = (struct runtime){API_OPENCL, RUNTIME_OK, .name = id};
    *array_add(&arena, &runtime->devices) = (struct other_device){
        id, .device = {.type = DEVICE_CPU, .compute_units = {true, 4}, .clock_mhz = {true, 1000}}};
}

static struct allocation allocation(void)
{
    return allocation_read(&arena, &state, variable);
}

static const char *best(struct needs needs, struct holder_list holders)
{
    struct comparison comparison = compare_all(allocation(), needs, EACH_GPU);
    comparison_refuse_busy(&comparison, &(struct sharing){&state, .holders = holders},
                           &(struct claim){0});
    struct candidates chosen = ranking_choose(&comparison);
    return chosen.count ? chosen.items[0].gpu->id : "none";
}

static const char *pick(struct needs needs)
{
    return best(needs, (struct holder_list){0});
}

static const char *refusal_of_first(struct needs needs)
{
    return compare_all(allocation(), needs, EACH_GPU).candidates.items[0].refusal;
}

#define TEST(name) static void name(__attribute__((unused)) void **unused)

TEST(the_fastest_gpu_that_fits_is_chosen)
{
    add_nvidia(FIRST, 1000, 24);
    add_nvidia(SECOND, 2000, 8);
    assert_string_equal(pick(ANYTHING), SECOND);
    assert_string_equal(pick((struct needs){.memory_bytes = 16 * GIB}), FIRST);
    assert_string_equal(pick((struct needs){.memory_bytes = 32 * GIB}), "none");
}

TEST(a_refusal_says_which_need_is_not_met)
{
    add_nvidia(FIRST, 1000, 8);
    assert_string_equal(refusal_of_first((struct needs){.api = API_OPENCL}), "it has no OpenCL");
    assert_string_equal(refusal_of_first((struct needs){.compute_capability = 90}),
                        "its compute capability is 8.6, less than 9.0");
    assert_null(refusal_of_first((struct needs){.compute_capability = 86}));
}

TEST(on_battery_a_gpu_that_is_awake_comes_first)
{
    add_nvidia(FIRST, 1000, 8);
    add_nvidia(SECOND, 2000, 8)->state = STATE_ASLEEP;
    assert_string_equal(pick(ANYTHING), SECOND);
    state.power.source = SOURCE_BATTERY;
    assert_string_equal(pick(ANYTHING), FIRST);
    assert_string_equal(pick((struct needs){.preference = PREFER_PERFORMANCE}), SECOND);
}

TEST(among_equals_the_gpu_with_fewest_holders_is_chosen)
{
    add_nvidia(FIRST, 1000, 8);
    add_nvidia(SECOND, 1000, 8);
    struct holder holder = {.gpu = FIRST};
    assert_string_equal(pick(ANYTHING), FIRST);
    assert_string_equal(best(ANYTHING, (struct holder_list){&holder, .count = 1}), SECOND);
}

TEST(estimates_are_scaled_as_far_as_measured_gpus_fell_short)
{
    struct figure half_of_peak = {.median = number_of(1e12)};
    array_add(&arena, &add_nvidia(FIRST, 1000, 8)->measured)->fp32 = &half_of_peak;
    add_nvidia(SECOND, 3000, 8);
    struct candidates candidates = compare_all(allocation(), ANYTHING, EACH_GPU).candidates;
    assert_int_equal((uint64_t)candidates.items[0].speed, 1000000000000);
    assert_int_equal((uint64_t)candidates.items[1].speed, 3000000000000);
}

TEST(an_invalid_entry_ends_the_list_of_visible_devices)
{
    add_nvidia(FIRST, 1000, 8);
    add_nvidia(SECOND, 2000, 8);
    set_variable("CUDA_VISIBLE_DEVICES", "0,x,1");
    assert_string_equal(pick(ANYTHING), FIRST);
}

TEST(hip_counts_among_the_gpus_that_rocr_left)
{
    add_gpu(FIRST, VENDOR_AMD, "amdgpu");
    add_gpu(SECOND, VENDOR_AMD, "amdgpu");
    set_variable("ROCR_VISIBLE_DEVICES", "1,0");
    set_variable("HIP_VISIBLE_DEVICES", "0");
    assert_string_equal(pick(ANYTHING), SECOND);
    assert_string_equal(refusal_of_first(ANYTHING), "it is outside HIP_VISIBLE_DEVICES='0'");
}

TEST(a_gpu_that_was_not_probed_needs_a_wake_only_if_its_api_matters)
{
    add_gpu(FIRST, VENDOR_NVIDIA, "nvidia")->state = STATE_ASLEEP;
    *array_add(&arena, &state.runtimes) = (struct runtime){API_CUDA, .status = RUNTIME_DEFERRED};
    struct comparison any = compare_all(allocation(), ANYTHING, EACH_GPU);
    struct comparison cuda = compare_all(allocation(), (struct needs){.api = API_CUDA}, EACH_GPU);
    assert_false(comparison_needs_wake(&any));
    assert_true(comparison_needs_wake(&cuda));
    assert_true(selector_needs_wake(&arena, &state, "cuda:0"));
    assert_false(selector_needs_wake(&arena, &state, FIRST));
}

TEST(variables_name_the_gpu_and_unset_what_contradicts_it)
{
    const struct gpu *gpu = add_nvidia(FIRST, 1000, 8);
    set_variable("DRI_PRIME", "1");
    struct allocation caller = allocation();
    struct environment_options options = {0};
    struct variables changes =
        environment_for(&caller, allocation_parts(&caller, gpu), options).changes;
    assert_string_equal(array_find(changes, name, "CUDA_VISIBLE_DEVICES")->value, "GPU-0");
    assert_null(array_find(changes, name, "DRI_PRIME")->value);
}

TEST(shares_follow_speed_and_sum_exactly)
{
    add_nvidia(FIRST, 1000, 8);
    add_nvidia(SECOND, 2000, 8);
    struct comparison comparison = compare_all(allocation(), ANYTHING, EACH_GPU);
    shares_assign(&comparison, 10);
    assert_int_equal(comparison.candidates.items[0].items, 3);
    assert_int_equal(comparison.candidates.items[1].items, 7);
    shares_assign(&comparison, UINT64_MAX);
    assert_int_equal(comparison.candidates.items[0].items, UINT64_MAX / 3);
    assert_int_equal(comparison.candidates.items[1].items, UINT64_MAX / 3 * 2);
}

TEST(a_cpu_that_two_drivers_offer_gets_one_share)
{
    add_cpu("one");
    add_cpu("two");
    struct comparison comparison = compare_all(allocation(), ANYTHING, WITH_OTHER_DEVICES);
    shares_assign(&comparison, 10);
    assert_int_equal(comparison.candidates.items[0].items, 10);
    assert_string_equal(comparison.candidates.items[1].refusal, "the CPU is counted once");
}

TEST(a_benchmark_stays_within_the_allocation_and_the_selector)
{
    add_nvidia(FIRST, 1000, 8);
    add_nvidia(SECOND, 1000, 8);
    add_cpu("pocl");
    set_variable("CUDA_VISIBLE_DEVICES", "1");
    struct plan all = plan_create(allocation(), API_UNKNOWN, NULL);
    assert_int_equal(all.tasks.count, 2);
    assert_string_equal(all.left_out.items[0],
                        "Card (" FIRST "): it is outside CUDA_VISIBLE_DEVICES");
    struct plan cpu = plan_create(allocation(), API_UNKNOWN, " CPU ");
    assert_int_equal(cpu.tasks.count, 1);
    assert_string_equal(cpu.tasks.items[0].gpu->id, "pocl");
}

#define CASE(name) cmocka_unit_test_teardown(name, forget_machine)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_fastest_gpu_that_fits_is_chosen),
        CASE(a_refusal_says_which_need_is_not_met),
        CASE(on_battery_a_gpu_that_is_awake_comes_first),
        CASE(among_equals_the_gpu_with_fewest_holders_is_chosen),
        CASE(estimates_are_scaled_as_far_as_measured_gpus_fell_short),
        CASE(an_invalid_entry_ends_the_list_of_visible_devices),
        CASE(hip_counts_among_the_gpus_that_rocr_left),
        CASE(a_gpu_that_was_not_probed_needs_a_wake_only_if_its_api_matters),
        CASE(variables_name_the_gpu_and_unset_what_contradicts_it),
        CASE(shares_follow_speed_and_sum_exactly),
        CASE(a_cpu_that_two_drivers_offer_gets_one_share),
        CASE(a_benchmark_stays_within_the_allocation_and_the_selector),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
