#include "client/choose/comparison.h"

#include "protocol/selector.h"

static bool has_device(struct candidates candidates, const struct logical_device *device)
{
    array_each (candidate, candidates)
        if (candidate->gpu == device->gpu && text_equal(candidate->logical.uuid, device->uuid))
            return true;
    return false;
}

static struct candidate *add(struct comparison *comparison, struct logical_devices parts,
                             size_t place, enum naming naming)
{
    struct candidate *candidate = array_add(comparison->allocation.arena, &comparison->candidates);
    *candidate = candidate_judge(&comparison->allocation, parts, &comparison->needs, naming);
    candidate->place = place;
    return candidate;
}

static struct logical_devices only(struct arena *arena, struct logical_device device)
{
    struct logical_devices devices = {0};
    *array_add(arena, &devices) = device;
    return devices;
}

/* A program can use all of ROCm's partitions of a GPU, but only one MIG partition. */
static struct logical_devices best_parts(const struct allocation *allocation, const struct gpu *gpu)
{
    struct logical_device best = allocation_find(allocation, gpu);
    return best.rocm && !best.hidden_by ? allocation_parts(allocation, gpu)
                                        : only(allocation->arena, best);
}

static void add_each_partition(struct comparison *comparison, const struct gpu *gpu, size_t place,
                               enum naming naming)
{
    const struct allocation *allocation = &comparison->allocation;
    struct logical_devices parts = allocation_parts(allocation, gpu);
    if (parts.count && parts.items[0].partition)
        array_each (part, parts)
            add(comparison, only(allocation->arena, *part), place, naming);
    else
        add(comparison, best_parts(allocation, gpu), place, naming);
}

/* An OpenCL device such as a CPU is described as a GPU, so that the same checks apply to it. */
static const struct gpu *as_gpu(struct arena *arena, const struct runtime *runtime,
                                const struct other_device *other)
{
    struct gpu *gpu = arena_new(arena, struct gpu);
    *gpu = (struct gpu){.id = other->id,
                        .name = other->device.name ? other->device.name : other->id,
                        .vendor_id = other->device.vendor_id,
                        .state = STATE_AWAKE,
                        .busy = NO,
                        .usable = true,
                        .supports = {[API_CUDA] = NO, [API_OPENCL] = YES, [API_VULKAN] = NO},
                        .measured = other->measured};
    struct device *device = array_add(arena, &gpu->devices[API_OPENCL]);
    *device = other->device;
    device->runtime = runtime->name;
    return gpu;
}

static void add_other_devices(struct comparison *comparison)
{
    const struct allocation *allocation = &comparison->allocation;
    array_each (candidate, comparison->candidates)
        if (!candidate->refusal && candidate->opencl && candidate->opencl->ambiguous &&
            (comparison->needs.api == API_OPENCL || !gpu_cuda(candidate->gpu)))
            candidate->refusal = "it is counted as one of OpenCL's unidentified devices";
    array_each (runtime, allocation->state->runtimes)
        array_each (other, runtime->devices)
            if (runtime->api == API_OPENCL && !other->error)
                add(comparison, best_parts(allocation, as_gpu(allocation->arena, runtime, other)),
                    comparison->candidates.count, NOT_NAMED)
                    ->other = other;
}

struct comparison compare_all(struct allocation allocation, struct needs needs, enum scope scope)
{
    struct comparison comparison = {allocation, needs, .wanted = needs.count ? needs.count : 1};
    struct gpus gpus = allocation.state->gpus;
    for (size_t i = 0; i < gpus.count; i++) {
        if (scope == EACH_PARTITION)
            add_each_partition(&comparison, &gpus.items[i], i, NOT_NAMED);
        else
            add(&comparison, best_parts(&allocation, &gpus.items[i]), i, NOT_NAMED);
    }
    if (scope == WITH_OTHER_DEVICES)
        add_other_devices(&comparison);
    speeds_assign(comparison.candidates, &needs);
    return comparison;
}

static size_t place_of(const struct comparison *comparison, const struct gpu *gpu)
{
    return comparison->in_order ? comparison->wanted
                                : (size_t)(gpu - comparison->allocation.state->gpus.items);
}

/* What is named twice counts once. */
struct comparison compare_named(struct allocation allocation, struct needs needs,
                                struct named_list named)
{
    struct comparison comparison = {allocation, needs, .in_order = !needs.count};
    array_each (one, named) {
        enum naming naming = one->devices.count + one->gpus.count == 1 ? NAMED : MATCHED;
        size_t before = comparison.candidates.count;
        array_each (device, one->devices)
            if (!has_device(comparison.candidates, device))
                add(&comparison, only(allocation.arena, *device),
                    place_of(&comparison, device->gpu), naming);
        array_each (match, one->gpus) {
            const struct gpu *gpu = state_gpu(allocation.state, match->id);
            if (!has_device(comparison.candidates, best_parts(&allocation, gpu).items))
                add_each_partition(&comparison, gpu, place_of(&comparison, gpu), naming);
        }
        comparison.wanted += comparison.candidates.count > before;
    }
    comparison.wanted = needs.count ? needs.count : comparison.wanted;
    speeds_assign(comparison.candidates, &needs);
    return comparison;
}

struct comparison comparison_copy(const struct comparison *comparison)
{
    struct comparison copy = *comparison;
    copy.candidates = (struct candidates){0};
    array_extend(copy.allocation.arena, &copy.candidates, comparison->candidates);
    return copy;
}

static size_t count_places(struct candidates candidates, bool with_temporary)
{
    size_t count = 0;
    array_each (candidate, candidates) {
        const struct candidate *first = NULL;
        array_each (other, candidates)
            if (!first && other->place == candidate->place &&
                (!other->refusal || (with_temporary && other->temporary)))
                first = other;
        count += first == candidate;
    }
    return count;
}

size_t comparison_count_fitting(const struct comparison *comparison)
{
    return count_places(comparison->candidates, false);
}

size_t comparison_count_possible(const struct comparison *comparison)
{
    return count_places(comparison->candidates, true);
}

bool comparison_prefers_awake(const struct comparison *comparison)
{
    array_each (candidate, comparison->candidates)
        if (!candidate->refusal && candidate->gpu->state == STATE_AWAKE)
            return needs_save_battery(&comparison->needs, comparison->allocation.state);
    return false;
}

bool comparison_needs_wake(const struct comparison *comparison)
{
    array_each (candidate, comparison->candidates)
        if (candidate->undecided && !candidate->temporary && gpu_awaits_probe(candidate->gpu))
            return state_has_deferred(comparison->allocation.state);
    return false;
}

bool selector_needs_wake(struct arena *arena, const struct state *state, const char *selector)
{
    const struct runtime *cuda = state_cuda(state);
    return selector && selector_needs_probes(selector) && cuda &&
           cuda->status == RUNTIME_DEFERRED && !selector_match(arena, state->gpus, selector).count;
}
