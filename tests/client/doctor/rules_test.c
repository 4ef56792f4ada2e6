/* The doctor's rules, on evidence that each test builds by hand. */
#include "base/text.h"
#include "client/doctor/doctor.h"
#include "protocol/codec.h"
#include "protocol/vendors.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **unused __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static struct arena arena;
static struct evidence evidence;
static struct runtime *cuda;
static const char *missing_program;
static const char *variable_name, *variable_value; /* the whole of the caller's environment */

static char *variable(const char *name)
{
    return text_equal(name, variable_name) ? arena_text(&arena, variable_value) : NULL;
}

static bool has_program(const char *name)
{
    return !text_equal(name, missing_program);
}

static void set_variable(const char *name, const char *value)
{
    variable_name = name;
    variable_value = value;
}

/* Debian, with a CUDA that works and no GPU yet. */
static int set_up(void **unused)
{
    (void)unused;
    set_variable(NULL, NULL);
    missing_program = NULL;
    evidence = (struct evidence){
        .inspection = {OS_LINUX, .kernel = "6.1.0-18-amd64"},
        .caller = {variable, text_equal, has_program, .icd_folder = "/etc/OpenCL/vendors"},
    };
    *array_add(&arena, &evidence.inspection.distribution) = "debian";
    cuda = array_add(&arena, &evidence.state.runtimes);
    *cuda = (struct runtime){API_CUDA, RUNTIME_OK, .name = "CUDA", .library = "libcuda.so.1",
                             .vendor_id = VENDOR_NVIDIA};
    return 0;
}

static int tear_down(void **unused)
{
    (void)unused;
    arena_free(&arena);
    return 0;
}

/* The result is valid until the next GPU is added. */
static struct gpu *add_h100(void)
{
    static const struct driver nvidia = {"nvidia", "580.65"};
    size_t index = evidence.state.gpus.count;
    struct gpu *gpu = array_add(&arena, &evidence.state.gpus);
    *gpu = (struct gpu){.id = arena_printf(&arena, "0000:%02zx:00.0", index + 1),
                        .name = "H100",
                        .vendor_id = VENDOR_NVIDIA,
                        .device_id = "2330",
                        .kind = KIND_DISCRETE,
                        .state = STATE_AWAKE,
                        .usable = true,
                        .driver = &nvidia,
                        .supports = {[API_CUDA] = YES, [API_OPENCL] = YES}};
    *array_add(&arena, &gpu->devices[API_CUDA]) =
        (struct device){API_CUDA, .index = number_of((double)index)};
    return gpu;
}

static struct gpu *add_h100_without_driver(void)
{
    struct gpu *gpu = add_h100();
    gpu->driver = NULL;
    gpu->usable = false;
    gpu->devices[API_CUDA].count = 0;
    gpu->supports[API_CUDA] = gpu->supports[API_OPENCL] = NO;
    return gpu;
}

static void install_driver(void)
{
    evidence.inspection.nvidia_loaded = "580.65";
    *array_add(&arena, &evidence.inspection.nvidia_packages) =
        (struct package){"nvidia-alternative", "580.65-1"};
}

static void deny(struct denied_node node, bool caller_too)
{
    *array_add(&arena, &evidence.inspection.denied_nodes) = node;
    evidence.caller.denied_nodes.known = true;
    if (caller_too)
        *array_add(&arena, &evidence.caller.denied_nodes) = node;
}

static void fail_cuda(int code)
{
    cuda->status = RUNTIME_FAILED;
    cuda->code = number_of(code);
}

static void expect_healthy(void)
{
    assert_int_equal(doctor_diagnose(&arena, &evidence).count, 0);
}

static const struct finding *expect_only(const char *code, enum severity severity)
{
    struct findings findings = doctor_diagnose(&arena, &evidence);
    assert_int_equal(findings.count, 1);
    assert_string_equal(findings.items->code, code);
    assert_int_equal(findings.items->severity, severity);
    return findings.items;
}

TEST(a_working_machine_has_no_findings)
{
    expect_healthy();
    add_h100();
    expect_healthy();
}

TEST(a_gpus_packaged_vulkan_driver_is_reinstalled_and_not_disabled)
{
    const struct gpu *gpu = add_h100();
    struct runtime *vulkan = array_add(&arena, &evidence.state.runtimes);
    *vulkan = (struct runtime){API_VULKAN,
                               RUNTIME_CRASHED,
                               .name = "nvidia_icd",
                               .library = "libGLX_nvidia.so.0",
                               .vendor_id = VENDOR_NVIDIA,
                               .manifest = "/usr/share/vulkan/icd.d/nvidia_icd.json"};
    *array_add(&arena, &vulkan->gpus) = gpu->id;
    install_driver();
    assert_string_equal(expect_only("vulkan-driver-broken", SEVERITY_ERROR)->command,
                        "sudo apt reinstall 'nvidia-vulkan-icd=580.65-1' && whichgpu refresh");
}

TEST(a_gpus_driver_that_may_only_be_slow_is_not_disabled)
{
    add_h100();
    struct runtime *opencl = array_add(&arena, &evidence.state.runtimes);
    *opencl =
        (struct runtime){API_OPENCL, RUNTIME_TIMEOUT, .name = "nvidia", .vendor_id = VENDOR_NVIDIA};
    assert_null(expect_only("probe-timeout", SEVERITY_ERROR)->command);
    opencl->status = RUNTIME_CRASHED;
    assert_non_null(expect_only("probe-crashed", SEVERITY_ERROR)->command);
    evidence.inspection.container = true;
    assert_null(expect_only("probe-crashed", SEVERITY_ERROR)->command);
}

TEST(a_gpu_that_drives_a_display_is_not_reset)
{
    struct gpu *gpu = add_h100();
    *array_add(&arena, &gpu->faults) = (struct fault){.code = FAULT_ECC, .message = "bad memory"};
    assert_non_null(strstr(expect_only("gpu-ecc", SEVERITY_WARNING)->command, "--gpu-reset"));
    array_add(&arena, &gpu->displays)->name = "DP-1";
    assert_null(expect_only("gpu-ecc", SEVERITY_WARNING)->command);
}

TEST(a_cause_hides_its_symptoms)
{
    add_h100_without_driver();
    fail_cuda(999);
    const struct finding *finding = expect_only("no-driver", SEVERITY_ERROR);
    assert_string_equal(finding->command,
                        "sudo apt install linux-headers-amd64 nvidia-driver libcuda1");
}

TEST(one_cause_on_many_gpus_is_one_finding_of_the_worst_severity)
{
    add_h100_without_driver()->state = STATE_ASLEEP;
    expect_only("no-driver", SEVERITY_WARNING);
    for (int i = 0; i < 5; i++)
        add_h100_without_driver();
    const struct finding *finding = expect_only("no-driver", SEVERITY_ERROR);
    assert_int_equal(finding->gpus.count, 6);
    assert_string_equal(finding->gpu_names,
                        "H100 (0000:01:00.0, 0000:02:00.0, 0000:03:00.0, 0000:04:00.0) and 2 more");
}

TEST(nothing_is_expected_of_a_gpu_that_is_not_for_this_host)
{
    add_h100_without_driver()->guest = true;
    add_h100_without_driver()->state = STATE_OFF;
    add_h100_without_driver()->kind = KIND_BMC;
    expect_only("no-usable-gpu", SEVERITY_NOTE);
    add_h100();
    expect_healthy();
}

TEST(a_replay_claims_nothing_about_files)
{
    add_h100_without_driver();
    assert_non_null(strstr(expect_only("no-driver", SEVERITY_ERROR)->problem, "No NVIDIA module"));
    evidence.inspection = (struct inspection){0};
    const struct finding *finding = expect_only("no-driver", SEVERITY_ERROR);
    assert_null(strstr(finding->problem, "No NVIDIA module"));
    assert_null(finding->command);
}

TEST(different_versions_matter_only_while_cuda_fails)
{
    add_h100();
    cuda->library_version = "570.10";
    expect_healthy();
    fail_cuda(999);
    expect_only("cuda-version-mismatch", SEVERITY_ERROR);
    cuda->library_version = "580.65";
    expect_only("cuda-failed", SEVERITY_ERROR);
}

TEST(a_stub_is_taken_out_of_the_callers_path)
{
    add_h100();
    set_variable("LD_LIBRARY_PATH", "/my libs::/cuda/stubs:/opt");
    evidence.caller.cuda_library = "/cuda/stubs/libcuda.so";
    evidence.caller.socket = "/run/x";
    assert_string_equal(expect_only("cuda-stub", SEVERITY_ERROR)->command,
                        "export LD_LIBRARY_PATH='/my libs:/opt' && whichgpu stop --socket /run/x");
}

TEST(root_needs_no_sudo_and_may_need_the_programs_path)
{
    add_h100();
    fail_cuda(802);
    evidence.caller.is_root = true;
    evidence.caller.program = "/opt/bin/whichgpu";
    assert_string_equal(expect_only("cuda-failed", SEVERITY_ERROR)->command,
                        "systemctl start nvidia-fabricmanager && /opt/bin/whichgpu refresh");
    set_variable("PATH", "/bin:/opt/bin");
    assert_string_equal(expect_only("cuda-failed", SEVERITY_ERROR)->command,
                        "systemctl start nvidia-fabricmanager && whichgpu refresh");
}

TEST(hiding_every_gpu_is_an_error_and_hiding_some_is_a_note)
{
    add_h100();
    add_h100();
    set_variable("CUDA_VISIBLE_DEVICES", "");
    assert_int_equal(expect_only("cuda-hidden", SEVERITY_ERROR)->gpus.count, 2);
    set_variable("CUDA_VISIBLE_DEVICES", "0");
    assert_string_equal(expect_only("cuda-hidden", SEVERITY_NOTE)->gpu, "0000:02:00.0");
}

TEST(a_denied_file_is_a_note_while_another_gpu_works)
{
    const char *id = add_h100()->id;
    deny((struct denied_node){"/dev/nvidia0", "video", .gpu = id}, true);
    assert_non_null(strstr(expect_only("no-permission", SEVERITY_ERROR)->command, "-aG video"));
    add_h100();
    expect_only("no-permission", SEVERITY_NOTE);
}

TEST(a_group_is_no_cure_against_a_control_group_or_the_mode)
{
    deny((struct denied_node){"/dev/nvidia0", "video", add_h100()->id, .by_cgroup = true}, true);
    const struct finding *finding = expect_only("no-permission", SEVERITY_ERROR);
    assert_non_null(strstr(finding->problem, "control group"));
    assert_null(finding->command);

    evidence.inspection.denied_nodes.items->by_cgroup = false;
    evidence.inspection.denied_nodes.items->group_excluded = true;
    finding = expect_only("no-permission", SEVERITY_ERROR);
    assert_non_null(strstr(finding->advice, "NVreg_DeviceFileMode"));
    assert_null(finding->command);
}

TEST(nobody_is_told_to_join_a_group_twice)
{
    deny((struct denied_node){"/dev/nvidia0", "video", .gpu = add_h100()->id}, true);
    *array_add(&arena, &evidence.caller.joined_groups) = "video";
    const struct finding *finding = expect_only("no-permission", SEVERITY_ERROR);
    assert_non_null(strstr(finding->advice, "Log out"));
    assert_string_equal(finding->command, "whichgpu stop");
}

TEST(a_caller_who_has_access_only_restarts_the_daemon)
{
    deny((struct denied_node){"/dev/nvidia0", "video", .gpu = add_h100()->id}, false);
    assert_string_equal(expect_only("no-permission", SEVERITY_ERROR)->command, "whichgpu stop");
    evidence.caller.is_root = true;
    assert_null(expect_only("no-permission", SEVERITY_ERROR)->command);
}

TEST(a_caller_without_sudo_is_told_to_be_root)
{
    add_h100();
    fail_cuda(802);
    assert_null(strstr(expect_only("cuda-failed", SEVERITY_ERROR)->advice, "as root"));
    missing_program = "sudo";
    assert_non_null(strstr(expect_only("cuda-failed", SEVERITY_ERROR)->advice, "as root"));
}

TEST(a_driver_for_a_vendor_that_has_no_gpu_here_may_fail_but_not_crash)
{
    add_h100();
    struct runtime *amd = array_add(&arena, &evidence.state.runtimes);
    *amd =
        (struct runtime){API_OPENCL, RUNTIME_FAILED, .name = "amdocl64", .vendor_id = VENDOR_AMD};
    expect_healthy();
    amd->status = RUNTIME_CRASHED;
    assert_null(expect_only("probe-crashed", SEVERITY_ERROR)->gpu);
}

TEST(an_unknown_answer_is_not_a_missing_gpu)
{
    struct gpu *gpu = add_h100();
    gpu->supports[API_OPENCL] = UNKNOWN;
    expect_healthy();
    gpu->supports[API_OPENCL] = NO;
    install_driver();
    assert_string_equal(expect_only("opencl-gpu-missing", SEVERITY_NOTE)->command,
                        "sudo apt install 'nvidia-opencl-icd=580.65-1'");
}

TEST(a_long_list_of_holders_is_cut_short)
{
    add_h100()->kind = KIND_INTEGRATED;
    const char *id = add_h100()->id;
    evidence.state.power.source = SOURCE_BATTERY;
    evidence.state.machine = MACHINE_LAPTOP;
    expect_healthy();
    evidence.sleep.state = evidence.state;
    for (int pid = 1; pid <= 7; pid++)
        *array_add(&arena, &evidence.sleep.holders.processes) =
            (struct holder){id, pid, .name = "game", .job = YES};
    assert_non_null(strstr(expect_only("never-sleeps", SEVERITY_WARNING)->problem,
                           "game (pid 5) is using it. 'whichgpu why' gives 2 more reasons."));
}

TEST(a_finding_about_the_machine_has_every_json_member)
{
    evidence.state.mode = MODE_HYBRID;
    evidence.state.pending_mode = MODE_DISCRETE;
    char *json = ENCODE_TEXT(finding, expect_only("reboot-pending", SEVERITY_NOTE));
    assert_string_equal(
        arena_adopt(&arena, json),
        "{\"code\":\"reboot-pending\",\"severity\":\"note\",\"gpu\":null,\"gpus\":[],"
        "\"message\":\"The display mux is set to discrete, but the machine still runs in hybrid "
        "mode.\","
        "\"fix\":\"Reboot, and the setting takes effect.\",\"command\":null}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_working_machine_has_no_findings),
        CASE(a_gpus_packaged_vulkan_driver_is_reinstalled_and_not_disabled),
        CASE(a_gpus_driver_that_may_only_be_slow_is_not_disabled),
        CASE(a_gpu_that_drives_a_display_is_not_reset),
        CASE(a_cause_hides_its_symptoms),
        CASE(one_cause_on_many_gpus_is_one_finding_of_the_worst_severity),
        CASE(nothing_is_expected_of_a_gpu_that_is_not_for_this_host),
        CASE(a_replay_claims_nothing_about_files),
        CASE(different_versions_matter_only_while_cuda_fails),
        CASE(a_stub_is_taken_out_of_the_callers_path),
        CASE(root_needs_no_sudo_and_may_need_the_programs_path),
        CASE(hiding_every_gpu_is_an_error_and_hiding_some_is_a_note),
        CASE(a_denied_file_is_a_note_while_another_gpu_works),
        CASE(a_group_is_no_cure_against_a_control_group_or_the_mode),
        CASE(nobody_is_told_to_join_a_group_twice),
        CASE(a_caller_who_has_access_only_restarts_the_daemon),
        CASE(a_caller_without_sudo_is_told_to_be_root),
        CASE(a_driver_for_a_vendor_that_has_no_gpu_here_may_fail_but_not_crash),
        CASE(an_unknown_answer_is_not_a_missing_gpu),
        CASE(a_long_list_of_holders_is_cut_short),
        CASE(a_finding_about_the_machine_has_every_json_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
