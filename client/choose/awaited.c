#include "client/choose/awaited.h"

#include "protocol/selector.h"
#include "protocol/vendors.h"

static bool asks_for_facts(const struct needs *needs)
{
    return needs->fp64 || needs->memory_bytes > 0 || needs->free_bytes > 0;
}

/* The GPUs that may be chosen, as far as is known yet. None if a selector is still unclear. */
static struct gpus find_contenders(const struct allocation *allocation, const struct needs *needs,
                                   struct texts selectors)
{
    struct arena *arena = allocation->arena;
    struct gpus gpus = {0};
    if (!selectors.count)
        array_extend(arena, &gpus, allocation->state->gpus);
    array_each (selector, selectors) {
        struct gpus matches = selector_match(arena, allocation->state->gpus, *selector);
        if (!matches.count)
            return matches;
        array_extend(arena, &gpus, matches);
    }
    array_remove_if(gpu, gpus,
                    !device_access_can_use(allocation->access, gpu) ||
                        allocation_excludes(allocation, state_gpu(allocation->state, gpu->id)) ||
                        (needs->rocm && !driver_is(gpu->driver, "amdgpu")));

    bool any_integrated = false;
    array_each (gpu, gpus)
        any_integrated |= gpu->kind == KIND_INTEGRATED;
    if (any_integrated && needs->preference == PREFER_BATTERY && !needs->api && !needs->count &&
        !needs->compute_capability && !needs->idle && !asks_for_facts(needs) && selectors.count < 2)
        array_remove_if(gpu, gpus, gpu->kind != KIND_INTEGRATED);
    return gpus;
}

/* Speeds decide only between different chips of one kind. */
static bool has_rival(const struct gpu *gpu, struct gpus contenders)
{
    array_each (other, contenders)
        if (!text_equal(other->device_id, gpu->device_id) &&
            kind_is_discrete(other->kind) == kind_is_discrete(gpu->kind))
            return true;
    return false;
}

/* Whether it is wanted only if no card fits, and then every probe is waited for anyway. */
static bool is_second_choice(const struct gpu *gpu, struct gpus contenders,
                             const struct needs *needs, const struct state *state)
{
    size_t cards = 0;
    array_each (other, contenders)
        cards += kind_is_discrete(other->kind);
    return !kind_is_discrete(gpu->kind) && cards && cards >= needs->count &&
           !needs_save_battery(needs, state);
}

/* Whether the choice uses what `api` says of this GPU. CUDA says all that matters of NVIDIA's. */
static bool matters(enum api api, const struct gpu *gpu, struct gpus contenders,
                    const struct needs *needs, const struct state *state)
{
    if (api == API_CUDA)
        return text_equal(gpu->vendor_id, VENDOR_NVIDIA) || gpu_cuda(gpu) || needs->api == api ||
               needs->compute_capability;
    if (is_second_choice(gpu, contenders, needs, state))
        return false;
    if (needs->api || needs->compute_capability || driver_is(gpu->driver, "nvidia"))
        return api == needs->api;
    return needs->fp64 || (asks_for_facts(needs) && !gpu->memory_bytes.known) ||
           (api == API_OPENCL && has_rival(gpu, contenders));
}

static void consider_drivers(struct awaited *awaited, enum api api, struct gpus contenders,
                             struct runtimes runtimes)
{
    bool all_matter = true;
    array_each (runtime, runtimes) {
        bool offers_one = false;
        if (runtime->api != api || runtime->status == RUNTIME_ABSENT)
            continue;
        array_each (gpu, contenders) {
            offers_one |= array_find(gpu->devices[api], runtime, runtime->name) != NULL;
            awaited->driver |= runtime->status == RUNTIME_PENDING &&
                               gpu->supports[api] == UNKNOWN &&
                               texts_contain(runtime->gpus, gpu->id);
        }
        all_matter &= offers_one;
    }
    if (all_matter)
        awaited->apis |= BIT(api);
}

/* A twin's variables depend on Mesa's version, which its software renderer tells. */
static bool awaits_mesa_version(struct gpus contenders, const struct needs *needs,
                                const struct state *state)
{
    bool any_twin = false;
    array_each (gpu, contenders)
        array_each (other, state->gpus)
            any_twin |= gpus_are_twins(gpu, other);
    array_each (runtime, state->runtimes)
        if (runtime->api == API_VULKAN && runtime->status == RUNTIME_PENDING &&
            text_contains(runtime->name, "lvp"))
            return any_twin &&
                   (needs->api == API_VULKAN || (!needs->api && state->mode != MODE_HEADLESS));
    return false;
}

struct awaited awaited_by(const struct allocation *allocation, const struct needs *needs,
                          struct texts selectors)
{
    struct gpus contenders = find_contenders(allocation, needs, selectors);
    struct awaited awaited = {.driver = awaits_mesa_version(contenders, needs, allocation->state),
                              .sample = needs_room(needs)};
    array_each (gpu, contenders)
        awaited.sample |= driver_is(gpu->driver, "nvidia") || gpu_cuda(gpu) ||
                          (gpu != contenders.items && gpu->kind == gpu[-1].kind);
    array_each (gpu, contenders)
        array_each (other, contenders)
            awaited.holders |= gpu == other ? gpu_is_exclusive(gpu) : gpu->kind == other->kind;
    array_each (selector, selectors) {
        if (selector_needs_probes(*selector)) {
            awaited.apis |= BIT(API_CUDA);
            awaited.sample = true;
        }
    }
    /* A probe may yet find a GPU that no scan shows, or the name that a selector gives. */
    if (!contenders.count && !awaited.apis)
        awaited.apis = needs->api ? BIT(needs->api) | BIT(API_CUDA) : EVERY_API;
    api_each (api) {
        struct gpus concerned = {0};
        array_each (gpu, contenders)
            if (matters(api, gpu, contenders, needs, allocation->state))
                *array_add(allocation->arena, &concerned) = *gpu;
        if (!concerned.count)
            continue;
        if (apis[api].has_drivers)
            consider_drivers(&awaited, api, concerned, allocation->state->runtimes);
        else
            awaited.apis |= BIT(api);
    }
    return awaited;
}
