#include "client/choose/candidate.h"

#include "client/choose/quantity.h"
#include "client/terminal/units.h"
#include "protocol/holders.h"

#include <string.h>

bool needs_room(const struct needs *needs)
{
    return needs->idle || needs->free_bytes > 0;
}

bool needs_save_battery(const struct needs *needs, const struct state *state)
{
    return needs->preference == PREFER_BY_POWER_SOURCE ? state->power.source == SOURCE_BATTERY
                                                       : needs->preference == PREFER_BATTERY;
}

bool candidate_is_cpu(const struct candidate *candidate)
{
    return candidate->other && candidate->other->device.type == DEVICE_CPU;
}

bool gpus_are_twins(const struct gpu *a, const struct gpu *b)
{
    return a->device_id && !text_equal(a->id, b->id) && text_equal(a->vendor_id, b->vendor_id) &&
           text_equal(a->device_id, b->device_id);
}

bool gpu_is_exclusive(const struct gpu *gpu)
{
    const struct device *cuda = gpu_cuda(gpu);
    return cuda && (cuda->compute_mode == COMPUTE_MODE_EXCLUSIVE_PROCESS ||
                    cuda->compute_mode == COMPUTE_MODE_EXCLUSIVE_THREAD);
}

bool gpu_memory_is_faulty(const struct gpu *gpu)
{
    return faults_find(gpu->faults, FAULT_ECC) || faults_find(gpu->faults, FAULT_REMAP);
}

/* Through one API, or NULL. Several drivers of Vulkan describe a GPU alike. */
static const struct device *device_through(const struct candidate *candidate, enum api api)
{
    struct devices devices = candidate->gpu->devices[api];
    return api == API_OPENCL ? candidate->opencl : devices.count ? devices.items : NULL;
}

static double memory_through(const struct candidate *candidate, enum api api)
{
    const struct device *device = device_through(candidate, api);
    return device ? number_or(device->memory_bytes, 0) : 0;
}

double candidate_memory(const struct candidate *candidate, enum api api)
{
    const struct gpu *gpu = candidate->gpu;
    if (candidate->logical.partition)
        return number_or(candidate->logical.partition->memory_bytes, 0);
    double bytes = memory_through(candidate, api);
    if (bytes > 0)
        return bytes;
    bytes = number_or(gpu->memory_bytes, 0) + number_or(gpu->shared_memory_bytes, 0);
    api_each (other)
        bytes = bytes > 0 ? bytes : memory_through(candidate, other);
    return gpu->rocm.count ? bytes * (double)candidate->parts.count / (double)gpu->rocm.count
                           : bytes;
}

/* Each check below gives the reason why the candidate fails it, or NULL. */

static const char *undecided(struct candidate *candidate, const char *reason)
{
    candidate->undecided = true;
    return reason;
}

static const char *why_unusable(const struct allocation *allocation, const struct gpu *gpu)
{
    if (device_access_excludes(allocation->access, gpu))
        return "this job or container was not given it";
    if (gpu->health == HEALTH_FAILED)
        return arena_printf(allocation->arena, "it has failed: %s", or_unknown(gpu->health_reason));
    if (gpu->cordoned && gpu->cordoned->reason)
        return arena_printf(allocation->arena, "it is cordoned: %s", gpu->cordoned->reason);
    if (gpu->cordoned)
        return "it is cordoned";
    if (gpu->mig_empty)
        return "MIG is on, and it has no partition";
    if (device_access_can_use(allocation->access, gpu))
        return NULL;
    if (gpu->guest)
        return "it is passed to a virtual machine";
    if (gpu->state == STATE_OFF)
        return "it is switched off";
    if (gpu->kind == KIND_BMC || gpu->kind == KIND_DISPLAY)
        return "it only shows a picture, and cannot render";
    return gpu->driver ? "it is not usable; `whichgpu doctor` says why" : "it has no driver";
}

static const char *why_hidden(const struct allocation *allocation, struct candidate *candidate)
{
    const char *variable = candidate->logical.hidden_by;
    bool through_hip =
        candidate->logical.numbering == NUMBERED_BY_ROCM && text_starts_with(variable, "CUDA_");
    candidate->undecided = candidate->logical.undecided;
    return arena_printf(allocation->arena, "%s %s='%s'%s",
                        candidate->undecided ? "it is not known whether it is in" : "it is outside",
                        variable, allocation->variable(variable),
                        through_hip ? ", which HIP obeys too" : "");
}

static const char *check_cuda_access(const struct candidate *candidate, const struct device *cuda)
{
    if (candidate->logical.numbering == NOT_NUMBERED)
        return "CUDA no longer offers it to this user";
    return cuda->compute_mode == COMPUTE_MODE_PROHIBITED ? "its compute mode is prohibited" : NULL;
}

static const char *check_api(struct arena *arena, struct candidate *candidate, enum api api)
{
    if (api == API_CUDA && candidate->logical.partition)
        return NULL;
    if (candidate->gpu->withheld && candidate->gpu->supports[api] != YES)
        return undecided(candidate, "the daemon runs in a job or container that was not given it");
    if (candidate->gpu->supports[api] == NO)
        return arena_printf(arena, "it has no %s", apis[api].title);
    if (api == API_VULKAN && candidate->gpu->vulkan_unchecked)
        return "whichgpu does not look for Vulkan on this system";
    if (candidate->gpu->supports[api] == UNKNOWN)
        return undecided(candidate,
                         arena_printf(arena, "its %s support is not known", apis[api].title));
    return api == API_OPENCL && !candidate->opencl ? "OpenCL marks it as unavailable" : NULL;
}

/* A daemon that is denied access says nothing about this user. */
static const char *check_cuda_works(const struct allocation *allocation)
{
    const struct runtime *cuda = state_cuda(allocation->state);
    if (!cuda || !status_is_failing(cuda->status) || cuda->status == RUNTIME_DENIED)
        return NULL;
    return arena_printf(allocation->arena, "CUDA is failing (%s); see `whichgpu doctor`",
                        cuda->error ? cuda->error : KEYWORD(runtime_status, cuda->status));
}

static const char *check_rocm(const struct allocation *allocation, const struct gpu *gpu)
{
    if (!driver_is(gpu->driver, "amdgpu"))
        return "it has no ROCm, which needs the driver amdgpu";
    if (allocation->access.kfd_error)
        return arena_printf(allocation->arena, "ROCm cannot open " KFD_FILE ": %s",
                            strerror(allocation->access.kfd_error));
    if (gpu->rocm.count || gpu->withheld)
        return NULL;
    return gpu->rocm.known ? "it has no ROCm: the kernel's KFD driver does not support it"
                           : "it has no ROCm: the kernel offers no " KFD_FILE;
}

static const char *check_capability(struct arena *arena, struct candidate *candidate, int needed)
{
    const struct device *cuda = gpu_cuda(candidate->gpu);
    int capability = cuda ? compute_capability_parse(cuda->compute_capability) : -1;
    if (capability >= needed)
        return NULL;
    if (cuda && capability >= 0)
        return arena_printf(arena, "its compute capability is %s, less than %d.%d",
                            cuda->compute_capability, needed / 10, needed % 10);
    if (candidate->gpu->supports[API_CUDA] != YES && !candidate->logical.partition)
        return check_api(arena, candidate, API_CUDA);
    return undecided(candidate, "its compute capability is not known");
}

static const char *check_fp64(struct candidate *candidate, enum api wanted)
{
    const char *refusal = NULL;
    bool is_offered = false;
    api_each (api) {
        const struct device *device =
            !wanted || api == wanted ? device_through(candidate, api) : NULL;
        is_offered |= device != NULL;
        if (device && device->fp64 == YES)
            return NULL;
        if (device && device->fp64 == NO && !refusal)
            refusal = api == API_CUDA
                          ? "it has no double precision, which needs compute capability 1.3"
                          : "it has no double precision";
    }
    if (refusal)
        return refusal;
    if (!is_offered && !gpu_awaits_probe(candidate->gpu))
        return "no API offers its double precision";
    return undecided(candidate, "its support for double precision is not known");
}

/* More free memory than it has in all is a need that it can never meet. */
static const char *check_memory(struct arena *arena, struct candidate *candidate,
                                const struct needs *needs)
{
    double bytes = candidate_memory(candidate, needs->api);
    double needed =
        needs->memory_bytes > needs->free_bytes ? needs->memory_bytes : needs->free_bytes;
    if (bytes <= 0 && (needs->memory_bytes > 0 || (needed > 0 && !candidate->gpu->live)))
        return undecided(candidate, "its memory size is not known");
    if (bytes <= 0 || bytes >= needed)
        return NULL;
    return arena_printf(arena, "it has %s of memory, %s too little", human_bytes(bytes).text,
                        human_bytes(needed - bytes).text);
}

/* Of several OpenCL drivers, the first that meets most needs, and a measured one before others. */
static const struct device *choose_opencl(const struct gpu *gpu, const struct needs *needs)
{
    const struct device *best = NULL;
    int best_score = -1;
    array_each (device, gpu->devices[API_OPENCL]) {
        int met = (!needs->fp64 || device->fp64 == YES) +
                  (number_or(device->memory_bytes, 0) >= needs->memory_bytes);
        int score = 2 * met + (array_find(gpu->measured, runtime, device->runtime) != NULL);
        if (device->available != NO && score > best_score) {
            best = device;
            best_score = score;
        }
    }
    return best;
}

static const char *check_needs(const struct allocation *allocation, struct candidate *candidate,
                               const struct needs *needs)
{
    const char *refusal = needs->rocm ? check_rocm(allocation, candidate->gpu) : NULL;
    if (!refusal && needs->api)
        refusal = check_api(allocation->arena, candidate, needs->api);
    if (!refusal && needs->compute_capability)
        refusal = check_capability(allocation->arena, candidate, needs->compute_capability);
    if (!refusal && needs->fp64)
        refusal = check_fp64(candidate, needs->api);
    return refusal ? refusal : check_memory(allocation->arena, candidate, needs);
}

struct candidate candidate_judge(const struct allocation *allocation, struct logical_devices parts,
                                 const struct needs *needs, enum naming naming)
{
    const struct gpu *gpu = parts.items[0].gpu;
    struct candidate candidate = {
        .gpu = gpu,
        .parts = parts,
        .logical = parts.items[0],
        .opencl = choose_opencl(gpu, needs),
        .computes = needs->api != API_VULKAN &&
                    (!naming || needs->api || needs->fp64 || needs->compute_capability),
        .speed = NAN};
    const char *refusal = why_unusable(allocation, gpu);
    if (!refusal && candidate.logical.hidden_by)
        refusal = why_hidden(allocation, &candidate);
    if (!refusal && candidate.computes && gpu_cuda(gpu))
        refusal = check_cuda_access(&candidate, gpu_cuda(gpu));
    if (!refusal)
        refusal = check_needs(allocation, &candidate, needs);
    if (!refusal && naming != NAMED && gpu_memory_is_faulty(gpu))
        refusal = arena_printf(allocation->arena, "%s; only --gpu can choose it",
                               or_unknown(gpu->health_reason));
    /* The daemon tries again, and one probe may fail only because the cards are full. */
    if (!refusal && (needs->api == API_CUDA || needs->compute_capability)) {
        refusal = check_cuda_works(allocation);
        candidate.temporary = refusal != NULL;
    }
    candidate.refusal = refusal;
    return candidate;
}
