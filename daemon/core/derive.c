/* Derives State from all that the core knows. */
#include "base/text.h"
#include "daemon/core/internal.h"
#include "daemon/core/steps.h"
#include "protocol/vendors.h"

void core_derive(struct core *core)
{
    core->gpus = inventory_take(&core->arena, &core->cache);
    health_mark_failures(core->gpus, core->account.samples.devices);
    struct state *state = state_compose(&core->arena, &core->cache, core->gpus);
    state->late = core->late;
    core->state = state;
    core->cache.active = state->active;
    core_derive_jobs(core);
}

/* Apple's driver tells a GPU's load only through the GPU time of each process. */
static void derive_load(struct core *core, const struct gpu *gpu)
{
    struct gpu_sample *sample = array_find(core->account.samples.devices, id, gpu->id);
    if (!sample || !sample->live || !text_equal(gpu->vendor_id, VENDOR_APPLE))
        return;
    double percent = core->account.table && !core->account.table->hidden ? 0 : NAN;
    array_each (holder, core->account.processes)
        if (text_equal(holder->gpu, gpu->id))
            percent += number_or(holder->utilization_percent, NAN);
    struct live *live = COPY(&core->arena, live, sample->live);
    live->utilization_percent = number_of(percent > 100 ? 100 : percent);
    sample->live = live;
}

/* CUDA may be absent or unable to start, while NVML answers. */
static void add_nvml_facts(const struct core *core, struct gpu *gpu)
{
    const struct cached_gpu *cached = array_find(core->cache.gpus, id, gpu->id);
    const struct gpu_sample *sample = array_find(core->account.samples.devices, id, gpu->id);
    if (cached && !gpu->memory_bytes.known)
        gpu->memory_bytes = cached->nvml_memory_bytes;
    gpu->mig_empty = sample && sample->mig_empty;
}

void core_derive_jobs(struct core *core)
{
    struct state *state = arena_new(&core->arena, struct state);
    const struct probe_outcome *outcome = &core->account.samples.outcome;
    *state = *core->state;
    state->sampler = (struct sampler_outcome){outcome->status, outcome->error};
    state->gpus = (struct gpus){.known = core->state->gpus.known};
    array_extend(&core->arena, &state->gpus, core->state->gpus);
    core->state = state;

    array_each (gpu, state->gpus)
        add_nvml_facts(core, gpu);
    jobs_judge(core);
    if (!core->cache.scan)
        return;
    health_judge(&core->arena, state, core->account.samples.devices, &core->cache);
    array_each (gpu, state->gpus) {
        struct scanned_gpu *scanned = array_find(core->cache.scan->gpus, id, gpu->id);
        gpu->may_sleep = tristate_of(sleep_is_possible(core, gpu));
        if (scanned)
            scanned->may_sleep = gpu->may_sleep == YES;
        derive_load(core, gpu);
        jobs_count(core, gpu);
    }
}
