#include "daemon/core/steps.h"

#include "daemon/core/runtime.h"
#include "protocol/vendors.h"

static int64_t earlier(int64_t a, int64_t b)
{
    return a && (!b || a < b) ? a : b;
}

/* Capabilities are as old as their oldest part. If there are none, the answer "no" has an age. */
static void add_capabilities(struct arena *arena, struct gpu *shown, const struct known_gpu *gpu,
                             struct known_gpus gpus, struct known_runtimes runtimes)
{
    int64_t asked_at = 0;
    api_each (api)
        shown->supports[api] = NO;
    array_each (runtime, runtimes) {
        const struct known_device *device = runtime_device(runtime, shown->id);
        bool answered =
            texts_contain(runtime->covered, shown->id) || runtime_status(runtime) == RUNTIME_ABSENT;
        struct device common;
        enum tristate alike = device ? NO : join_ambiguous(runtime->devices, gpus, gpu, &common);
        if (device || alike == YES) {
            int64_t kept_from = device ? device->kept_from : 0;
            *array_add(arena, &shown->devices[runtime->api]) =
                device ? *answer_device(arena, runtime, shown->id) : common;
            shown->supports[runtime->api] = YES;
            shown->probed_at = earlier(shown->probed_at, earlier(kept_from, runtime->probed_at));
            shown->stale |= kept_from || runtime_is_stale(runtime);
        } else if (runtime_serves(runtime, gpu) && answered && alike == NO) {
            asked_at = earlier(asked_at, runtime->probed_at);
        } else if (runtime_serves(runtime, gpu) && shown->supports[runtime->api] == NO) {
            shown->supports[runtime->api] = UNKNOWN;
        }
    }
    if (!shown->probed_at)
        shown->probed_at = asked_at;
}

static struct gpu compose_gpu(struct arena *arena, const struct known_gpu *gpu)
{
    const struct scanned_gpu *scanned = &gpu->scan;
    const char *vendor = vendor_name(scanned->vendor_id);
    vendor = vendor ? vendor : scanned->vendor;
    return (struct gpu){
        .id = scanned->id,
        .name = names_choose(arena, gpu, vendor),
        .pci_name = scanned->pci_name,
        .vendor = vendor,
        .vendor_id = scanned->vendor_id,
        .device_id = scanned->device_id,
        .rocm_uuid = scanned->rocm_uuid,
        .kind = scanned->kind,
        .state = scanned->state,
        .usable = gpu_is_usable(gpu),
        .guest = scanned->guest,
        .can_sleep = gpu->can_sleep,
        .sleep_allowed = scanned->sleep_allowed,
        .driver = scanned->driver,
        .device_files = scanned->device_files,
        .withheld = scanned->withheld,
        .rocm = scanned->rocm,
        .memory_bytes = scanned->memory_bytes,
        .shared_memory_bytes = scanned->shared_memory_bytes,
        .numa_node = scanned->numa_node,
        .cores = scanned->cores,
        .displays = scanned->displays,
    };
}

static struct runtime compose_runtime(struct arena *arena, const struct cache *cache,
                                      struct known_gpus gpus, const struct known_runtime *runtime)
{
    struct runtime shown = {
        .api = runtime->api,
        .status = runtime_status(runtime),
        .name = runtime->name,
        .library = runtime->library,
        .manifest = runtime->manifest,
        .other_manifests = runtime->other_manifests,
        .vendor_id = runtime_vendor_id(runtime),
        .version = runtime->outcome.version,
        .error = runtime->outcome.error,
        .platform = runtime->outcome.platform,
        .path = runtime->outcome.path,
        .library_version = runtime->outcome.library_version,
        .code = runtime->outcome.code,
    };
    array_each (gpu, gpus)
        if (runtime_serves(runtime, gpu))
            *array_add(arena, &shown.gpus) = gpu->scan.id;
    array_each (device, runtime->devices) {
        if (device->gpu)
            continue;
        const char *id = arena_printf(arena, "%s:%s:%.0f", KEYWORD(api, runtime->api),
                                      runtime->name, number_or(device->facts.index, 0));
        *array_add(arena, &shown.devices) = (struct other_device){
            id, device->error, device->facts, measured_list(arena, cache, gpus, id)};
    }
    return shown;
}

/*
 * NVIDIA's driver may list no connectors, and then a card's displays are unknown. A desktop would
 * have only one card, and would have booted on it.
 */
static bool shows_only_a_console(const struct state *state, struct known_gpus gpus)
{
    size_t cards = 0;
    bool booted_on_card = false;
    array_each (gpu, gpus) {
        bool is_card = kind_is_discrete(gpu->scan.kind) && !gpu->api_only;
        cards += is_card;
        booted_on_card |= is_card && gpu->scan.boot && !gpu->scan.displays.known;
    }
    return state->mode == MODE_HEADLESS ||
           (cards > (booted_on_card ? 1 : 0) && state->power.source != SOURCE_BATTERY);
}

static enum machine machine_of(const struct state *state, struct known_gpus gpus)
{
    bool has_card = false, has_panel = false, is_personal = false, has_screen = false;
    array_each (gpu, state->gpus) {
        bool is_console = gpu->kind == KIND_BMC || gpu->kind == KIND_VIRTUAL;
        has_card |= kind_is_discrete(gpu->kind);
        has_screen |= gpu->kind != KIND_BMC && gpu->displays.count;
        is_personal |= gpu->kind == KIND_INTEGRATED || (!is_console && gpu->displays.count);
        array_each (display, gpu->displays)
            has_panel |= display->builtin;
    }
    if (has_card && !is_personal && shows_only_a_console(state, gpus))
        return MACHINE_SERVER;
    if (has_panel || state->power.source == SOURCE_BATTERY)
        return MACHINE_LAPTOP;
    return is_personal || has_screen ? MACHINE_DESKTOP : MACHINE_UNKNOWN;
}

struct state *state_compose(struct arena *arena, const struct cache *cache, struct known_gpus gpus)
{
    struct state *state = arena_new(arena, struct state);
    const struct known_gpu *active = active_choose(arena, gpus, cache->active, &state->reason);
    state->active = active ? active->scan.id : NULL;
    state->mode = active_mode(gpus, active);
    if (cache->scan) {
        state->pending_mode = cache->scan->pending_mode;
        state->power = cache->scan->power;
    }
    array_each (gpu, gpus) {
        struct gpu *shown = array_add(arena, &state->gpus);
        *shown = compose_gpu(arena, gpu);
        shown->active = gpu == active;
        shown->measured = measured_list(arena, cache, gpus, shown->id);
        add_capabilities(arena, shown, gpu, gpus, cache->runtimes);
        shown->vulkan_unchecked = cache->scan && cache->scan->ignores_vulkan;
        if (shown->vulkan_unchecked)
            shown->supports[API_VULKAN] = UNKNOWN;
    }
    array_each (runtime, cache->runtimes)
        *array_add(arena, &state->runtimes) = compose_runtime(arena, cache, gpus, runtime);
    state->machine = machine_of(state, gpus);
    return state;
}
