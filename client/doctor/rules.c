/* The table of rules, and the loop that turns each cause into one finding. */
#include "client/doctor/rules.h"

#include "base/buffer.h"

#define GPUS_NAMED 4

static const char *const severity_names[] = {NULL, "error", "warning", "note"};
const struct schema severity_schema = {KEYWORD_SCHEMA(severity_names)};

static const struct field finding_fields[] = {
    {FIELD(finding, code), .presence = REQUIRED},
    {ENUM_FIELD(finding, severity, severity), .presence = REQUIRED},
    {FIELD(finding, gpu)},
    {FIELD(finding, gpus), .presence = REQUIRED},
    {FIELD(finding, message), .presence = REQUIRED},
    {FIELD(finding, fix), .presence = REQUIRED},
    {FIELD(finding, command)},
};
const struct schema finding_schema = {STRUCT_SCHEMA(finding, finding_fields)};

enum subject { MACHINE, GPU, CUDA_GPU, RUNTIME };

/* What can be wrong with a GPU. */
enum {
    CUDA = BIT(API_CUDA),
    OPENCL = BIT(API_OPENCL),
    VULKAN = BIT(API_VULKAN),
    SLEEP = BIT(API_COUNT),
    COMPUTE = CUDA | OPENCL,
    APIS = COMPUTE | VULKAN,
    ALL = APIS | SLEEP,
};

/*
 * A rule skips a GPU once an earlier finding `explains` what the rule is `about`. It sees only the
 * runtimes of the APIs that it is about.
 */
static const struct rule {
    const char *code;
    enum severity severity; /* at worst */
    enum subject subject;
    unsigned about;
    unsigned explains;
    rule_check *check;
} rules[] = {
    {"reboot-black-screen", SEVERITY_WARNING, MACHINE, 0, 0, mux_loses_card},
    {"scans-late", SEVERITY_ERROR, MACHINE, 0, 0, scans_late},
    {"gpu-lost", SEVERITY_ERROR, GPU, ALL, ALL, gpu_fault},
    {"gpu-wake-failed", SEVERITY_ERROR, GPU, ALL, ALL, gpu_fault},
    {"gpu-reset-required", SEVERITY_ERROR, GPU, ALL, ALL, gpu_fault},
    {"gpu-wedged", SEVERITY_ERROR, GPU, ALL, ALL, gpu_fault},
    {"gpu-xid", SEVERITY_ERROR, GPU, ALL, 0, gpu_fault},
    {"gpu-ecc", SEVERITY_WARNING, GPU, ALL, 0, gpu_fault},
    {"gpu-remap", SEVERITY_ERROR, GPU, ALL, 0, gpu_fault},
    {"gpu-thermal", SEVERITY_WARNING, GPU, ALL, 0, gpu_fault},
    {"gpu-power-brake", SEVERITY_WARNING, GPU, ALL, 0, gpu_fault},
    {"gpu-removed", SEVERITY_WARNING, MACHINE, 0, 0, gpu_removed},
    {"device-file-missing", SEVERITY_ERROR, MACHINE, 0, ALL, wsl_file_missing},
    {"cuda-wrong-library", SEVERITY_ERROR, MACHINE, 0, ALL, wsl_wrong_library},
    {"cuda-library-missing", SEVERITY_ERROR, MACHINE, 0, ALL, wsl_library_missing},
    {"cuda-failed", SEVERITY_ERROR, MACHINE, 0, ALL, wsl_cuda_failed},
    {"no-usable-gpu", SEVERITY_NOTE, MACHINE, 0, 0, no_usable_gpu},
    {"nvidia-module-unfit", SEVERITY_ERROR, CUDA_GPU, ALL, ALL, nvidia_module_unfit},
    {"no-driver", SEVERITY_ERROR, GPU, ALL, ALL, no_driver},
    {"nouveau-no-cuda", SEVERITY_WARNING, GPU, CUDA, COMPUTE, nouveau_has_no_cuda},
    {"no-permission", SEVERITY_ERROR, GPU, APIS, APIS, device_denied},
    {"device-file-missing", SEVERITY_ERROR, GPU, APIS, APIS, device_file_missing},
    {"device-file-missing", SEVERITY_ERROR, GPU, COMPUTE, COMPUTE, kfd_missing},
    {"device-file-missing", SEVERITY_NOTE, GPU, COMPUTE, 0, kfd_left_out},
    {"no-permission", SEVERITY_NOTE, GPU, COMPUTE, 0, rocm_denied},
    {"mig-no-partition", SEVERITY_ERROR, CUDA_GPU, APIS, APIS, mig_has_no_partition},
    {"cuda-library-missing", SEVERITY_ERROR, CUDA_GPU, CUDA, COMPUTE, cuda_library_missing},
    {"cuda-stub", SEVERITY_ERROR, CUDA_GPU, CUDA, CUDA, cuda_stub},
    {"cuda-version-mismatch", SEVERITY_ERROR, CUDA_GPU, CUDA, APIS, cuda_version_mismatch},
    {"cuda-failed", SEVERITY_ERROR, CUDA_GPU, CUDA, COMPUTE, cuda_failed},
    {"cuda-implausible", SEVERITY_ERROR, CUDA_GPU, CUDA, CUDA, cuda_implausible},
    {"cuda-gpu-missing", SEVERITY_ERROR, CUDA_GPU, CUDA, COMPUTE, cuda_gpu_missing},
    {"gpu-withheld", SEVERITY_ERROR, GPU, COMPUTE, ALL, gpu_withheld},
    {"no-permission", SEVERITY_ERROR, GPU, APIS, APIS, caller_denied},
    {"reboot-pending", SEVERITY_WARNING, CUDA_GPU, CUDA, 0, update_pending},
    {"opencl-loader-missing", SEVERITY_WARNING, RUNTIME, OPENCL, OPENCL, opencl_loader_missing},
    {"no-permission", SEVERITY_ERROR, RUNTIME, COMPUTE, APIS, runtime_denied},
    {"no-permission", SEVERITY_ERROR, RUNTIME, VULKAN, VULKAN, runtime_denied},
    {"probe-crashed", SEVERITY_ERROR, RUNTIME, COMPUTE, COMPUTE, probe_crashed},
    {"probe-timeout", SEVERITY_ERROR, RUNTIME, COMPUTE, COMPUTE, probe_timed_out},
    {"opencl-driver-broken", SEVERITY_ERROR, RUNTIME, OPENCL, OPENCL, opencl_driver_broken},
    {"sampler-failed", SEVERITY_WARNING, CUDA_GPU, CUDA, 0, sampler_failing},
    {"cuda-hidden", SEVERITY_ERROR, CUDA_GPU, CUDA, 0, cuda_hidden},
    {"rocm-hidden", SEVERITY_ERROR, GPU, COMPUTE, 0, rocm_hidden},
    {"cuda-library-missing", SEVERITY_WARNING, CUDA_GPU, CUDA, COMPUTE, cuda_only_for_daemon},
    {"cuda-wrong-library", SEVERITY_WARNING, CUDA_GPU, CUDA, CUDA, cuda_other_library},
    {"software-forced", SEVERITY_WARNING, GPU, APIS, 0, software_forced},
    {"opencl-gpu-missing", SEVERITY_NOTE, GPU, OPENCL, OPENCL, opencl_daemon_behind},
    {"opencl-gpu-missing", SEVERITY_WARNING, GPU, OPENCL, OPENCL, opencl_gpu_missing},
    {"opencl-gpu-missing", SEVERITY_WARNING, GPU, OPENCL, OPENCL, opencl_gpu_hidden},
    {"vulkan-driver-broken", SEVERITY_ERROR, RUNTIME, VULKAN, VULKAN, vulkan_driver_broken},
    {"vulkan-loader-missing", SEVERITY_WARNING, GPU, VULKAN, VULKAN, vulkan_loader_missing},
    {"vulkan-hidden", SEVERITY_WARNING, GPU, VULKAN, VULKAN, vulkan_gpu_hidden},
    {"vulkan-software-only", SEVERITY_WARNING, GPU, VULKAN, VULKAN, vulkan_software_only},
    {"vulkan-gpu-missing", SEVERITY_WARNING, GPU, VULKAN, VULKAN, vulkan_gpu_missing},
    {"flatpak-driver-missing", SEVERITY_WARNING, GPU, APIS, 0, flatpak_driver_missing},
    {"never-sleeps", SEVERITY_WARNING, GPU, SLEEP, SLEEP, never_sleeps},
    {"reboot-pending", SEVERITY_NOTE, MACHINE, 0, 0, mux_pending},
    {"holders-not-watched", SEVERITY_WARNING, MACHINE, 0, 0, holders_not_watched},
    {"history-not-stored", SEVERITY_WARNING, MACHINE, 0, 0, history_not_stored},
};

struct diagnosis {
    struct check start; /* what every check begins as */
    struct findings findings;
    unsigned *explained; /* for each GPU of the State, what the findings so far explain */
};

static bool should_check(const struct diagnosis *diagnosis, const struct rule *rule,
                         const struct gpu *gpu)
{
    unsigned explained = diagnosis->explained[gpu - diagnosis->start.state->gpus.items];
    return is_expected_to_work(gpu) && (explained & rule->about) != rule->about;
}

/* Eight cards without a driver are one finding with eight GPUs. */
static void record(struct arena *arena, struct findings *findings, const struct finding *found)
{
    array_each (old, *findings) {
        if (!text_equal(old->code, found->code) || !text_equal(old->problem, found->problem) ||
            !text_equal(old->command, found->command))
            continue;
        array_each (id, found->gpus)
            if (!texts_contain(old->gpus, *id))
                *array_add(arena, &old->gpus) = *id;
        if (found->severity < old->severity)
            old->severity = found->severity;
        return;
    }
    *array_add(arena, findings) = *found;
}

static void apply(struct diagnosis *diagnosis, const struct rule *rule, struct check check)
{
    check.finding.code = rule->code;
    check.finding.severity = rule->severity;
    rule->check(&check);
    if (!check.finding.problem)
        return;
    if (text_contains(check.finding.command, "sudo ") && !check.caller->has_program("sudo"))
        advise(&check, "There is no sudo here: run the steps that have it as root.");
    array_each (id, check.finding.gpus)
        diagnosis->explained[state_gpu(check.state, *id) - check.state->gpus.items] |=
            rule->explains;
    record(check.arena, &diagnosis->findings, &check.finding);
}

static void apply_to_gpu(struct diagnosis *diagnosis, const struct rule *rule,
                         const struct gpu *gpu)
{
    struct check check = diagnosis->start;
    if (!should_check(diagnosis, rule, gpu) ||
        (rule->subject == CUDA_GPU && !text_equal(gpu->vendor_id, VENDOR_NVIDIA)))
        return;
    check.gpu = gpu;
    *array_add(check.arena, &check.finding.gpus) = gpu->id;
    apply(diagnosis, rule, check);
}

static bool runtime_is_for(const struct runtime *runtime, const struct gpu *gpu)
{
    if (runtime->manifest)
        return texts_contain(runtime->gpus, gpu->id);
    if (text_equal(runtime->name, "mesa") || text_equal(runtime->name, "rusticl"))
        return !text_equal(gpu->vendor_id, VENDOR_NVIDIA);
    return runtime->vendor_id && text_equal(runtime->vendor_id, gpu->vendor_id);
}

/* A runtime's failure is not reported if every GPU of its vendor already has a finding. */
static void apply_to_runtime(struct diagnosis *diagnosis, const struct rule *rule,
                             const struct runtime *runtime)
{
    struct check check = diagnosis->start;
    check.runtime = runtime;
    if (!(rule->about & BIT(runtime->api)))
        return;
    array_each (gpu, check.state->gpus)
        if (runtime_is_for(runtime, gpu) && should_check(diagnosis, rule, gpu))
            *array_add(check.arena, &check.finding.gpus) = gpu->id;
    if (check.finding.gpus.count || !array_find(check.state->gpus, vendor_id, runtime->vendor_id))
        apply(diagnosis, rule, check);
}

/* "H100 (0000:10:00.0, 0000:11:00.0)". There must be at least one. */
static char *name_gpus(const struct state *state, struct texts ids)
{
    struct buffer text = {0};
    const char *previous = NULL;
    for (size_t i = 0; i < ids.count && i < GPUS_NAMED; i++) {
        const char *name = state_gpu(state, ids.items[i])->name;
        if (previous && text_equal(name, previous))
            buffer_printf(&text, ", %s", ids.items[i]);
        else
            buffer_printf(&text, "%s%s (%s", previous ? "), " : "", name, ids.items[i]);
        previous = name;
    }
    buffer_add_text(&text, ")");
    if (ids.count > GPUS_NAMED)
        buffer_printf(&text, " and %zu more", ids.count - GPUS_NAMED);
    return buffer_finish(&text);
}

static void complete(struct arena *arena, const struct state *state, struct finding *finding)
{
    finding->message = finding->problem;
    finding->fix = finding->command
                       ? arena_printf(arena, "%s\n%s", finding->advice, finding->command)
                       : finding->advice;
    if (!finding->gpus.count)
        return;
    finding->gpu = finding->gpus.items[0];
    finding->gpu_names = arena_adopt(arena, name_gpus(state, finding->gpus));
    finding->message = arena_printf(arena, "%s: %s", finding->gpu_names, finding->problem);
}

struct findings doctor_diagnose(struct arena *arena, const struct evidence *evidence)
{
    static const struct runtime no_cuda;
    const struct state *state = &evidence->state;
    struct diagnosis diagnosis = {
        .start = {arena, evidence, state, &evidence->inspection, &evidence->caller,
                  .runtime = state_cuda(state) ? state_cuda(state) : &no_cuda},
        .explained = arena_alloc(arena, state->gpus.count * sizeof(unsigned)),
    };
    for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++) {
        if (rule->subject == MACHINE)
            apply(&diagnosis, rule, diagnosis.start);
        else if (rule->subject == RUNTIME)
            array_each (runtime, state->runtimes)
                apply_to_runtime(&diagnosis, rule, runtime);
        else
            array_each (gpu, state->gpus)
                apply_to_gpu(&diagnosis, rule, gpu);
    }
    array_each (finding, diagnosis.findings)
        complete(arena, state, finding);
    return diagnosis.findings;
}
