/* What to measure: each chosen device, through each API and driver that offers it. */
#include "client/bench/bench.h"

#include "protocol/selector.h"

#include <strings.h>

static bool is_unconfirmed(const struct gpu *gpu)
{
    return gpu->stale || gpu_awaits_probe(gpu);
}

/* Measuring one device is no reason to wake another. */
bool plan_needs_wake(struct arena *arena, const struct state *state, const char *selector)
{
    if (!state_has_deferred(state))
        return false;
    if (!selector || selector_needs_wake(arena, state, selector))
        return true;
    struct gpus matches = selector_match(arena, state->gpus, selector);
    array_each (gpu, matches)
        if (is_unconfirmed(gpu))
            return true;
    return false;
}

static void add_tasks_through(struct tasks *tasks, const struct allocation *allocation,
                              const struct candidate *candidate, enum api api)
{
    array_each (device, candidate->gpu->devices[api])
        array_each (runtime, allocation->state->runtimes)
            if (device->available != NO && !device->ambiguous && runtime->api == api &&
                (!apis[api].has_drivers || text_equal(runtime->name, device->runtime)))
                *array_add(allocation->arena, tasks) =
                    (struct task){candidate->gpu, !candidate->other, device, .runtime = runtime};
}

/* Gives the reason if it adds none. */
static const char *add_tasks(struct tasks *tasks, const struct allocation *allocation,
                             const struct candidate *candidate, enum api wanted)
{
    /* Where the allocation is unclear, the driver itself keeps the helper within it. */
    if (allocation_excludes(allocation, candidate->gpu))
        return arena_printf(allocation->arena, "it is outside %s", candidate->logical.hidden_by);
    if (!candidate->gpu->usable)
        return "it is not usable; `whichgpu show` says why";

    size_t before = tasks->count;
    api_each (api)
        if (apis[api].bench && (!wanted || api == wanted))
            add_tasks_through(tasks, allocation, candidate, api);
    if (tasks->count > before)
        return NULL;
    if (candidate->opencl && candidate->opencl->ambiguous && wanted != API_CUDA)
        return "OpenCL does not say which of its devices it is; those are measured by their own "
               "ids";
    if (is_unconfirmed(candidate->gpu))
        return "its APIs are not known";
    return wanted ? arena_printf(allocation->arena, "%s does not offer it", apis[wanted].title)
                  : "neither CUDA nor OpenCL offers it";
}

/* A selector may also be the type of a runtime's other device, such as "cpu". */
static struct gpus select_devices(struct arena *arena, struct candidates candidates,
                                  struct gpus devices, const char *selector)
{
    const char *word = text_trim(arena_text(arena, selector));
    struct gpus by_type = {0};
    array_each (candidate, candidates)
        if (candidate->other && candidate->other->device.type &&
            strcasecmp(word, KEYWORD(device_type, candidate->other->device.type)) == 0)
            *array_add(arena, &by_type) = *candidate->gpu;
    return by_type.count ? by_type : selector_match(arena, devices, selector);
}

struct plan plan_create(struct allocation allocation, enum api api, const char *selector)
{
    struct arena *arena = allocation.arena;
    struct candidates candidates =
        compare_all(allocation, (struct needs){0}, WITH_OTHER_DEVICES).candidates;
    struct plan plan = {0};
    array_each (candidate, candidates)
        if (selector || api != API_CUDA || !candidate_is_cpu(candidate))
            *array_add(arena, &plan.devices) = *candidate->gpu;

    struct gpus chosen =
        selector ? select_devices(arena, candidates, plan.devices, selector) : plan.devices;
    array_each (candidate, candidates) {
        const struct gpu *gpu = candidate->gpu;
        const char *reason = array_find(chosen, id, gpu->id)
                                 ? add_tasks(&plan.tasks, &allocation, candidate, api)
                                 : NULL;
        if (reason)
            *array_add(arena, &plan.left_out) =
                arena_printf(arena, "%s (%s): %s", gpu->name, gpu->id, reason);
    }
    array_each (task, plan.tasks) {
        task->number = (size_t)(task - plan.tasks.items) + 1;
        task->total = plan.tasks.count;
    }
    return plan;
}
