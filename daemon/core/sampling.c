#include "daemon/core/sampling.h"

#include "base/text.h"
#include "daemon/core/internal.h"

#define LEAST_GAP_MS 500 /* between two samples that opens call for */

static const struct gpu_account *account_or_none(const struct core *core, const struct gpu *gpu)
{
    static const struct gpu_account none;
    const struct gpu_account *own = array_find(core->account.gpus, gpu, gpu->id);
    return own ? own : &none;
}

/* Much memory is no such ground: a card can sleep with it. */
static bool is_in_use(const struct core *core, const struct gpu *gpu)
{
    const struct scanned_gpu *scanned = scan_gpu(core->cache.scan, gpu->id);
    const struct gpu_sample *sample = array_find(core->account.samples.devices, id, gpu->id);
    if ((scanned && scanned_gpu_lights_display(scanned)) || (sample && sample->has_context) ||
        jobs_has_unowned_load(account_or_none(core, gpu)))
        return true;
    array_each (holder, core->account.processes)
        if (text_equal(holder->gpu, gpu->id) && jobs_is_working(core, holder))
            return true;
    return false;
}

bool sampling_is_held_up(const struct core *core, const struct gpu *gpu)
{
    return account_or_none(core, gpu)->unowned_load_since || is_in_use(core, gpu);
}

/* A moment's load may be NVML's own, and so does not make the next look come sooner. */
void sampling_follow(struct core *core)
{
    array_each (gpu, core->state->gpus) {
        bool in_use = gpu->state == STATE_AWAKE && is_in_use(core, gpu);
        struct gpu_account *own = account_of(core, gpu->id);
        if (in_use || own->in_use || !own->quiet_since || own->quiet_since > core->now_ms)
            own->quiet_since = core->now_ms;
        own->in_use = in_use;
        own->held_up = in_use || own->unowned_load_since;
    }
}

/* When the first of the programs that no sample has seen opened it; or 0. */
static int64_t unsampled_since(const struct core *core, const struct gpu_account *own)
{
    int64_t first_ms = 0;
    array_each (holder, core->account.processes)
        if (!holder->role && holder->since > own->sampled_at && holder->since > own->quiet_since &&
            (!first_ms || holder->since < first_ms) && text_equal(holder->gpu, own->gpu))
            first_ms = holder->since;
    return first_ms;
}

/*
 * After the longest idle delay, and then at intervals that double. A game that starts while a
 * poller has kept the card awake for hours waits no longer than one that woke it.
 */
int64_t sampling_look_ms(const struct core *core, const struct gpu *gpu)
{
    const struct gpu_account *own = account_or_none(core, gpu);
    if (gpu->may_sleep != YES || gpu->state != STATE_AWAKE || own->held_up || !gpu_works(gpu) ||
        !kind_is_discrete(gpu->kind))
        return 0;
    int64_t waited_ms = own->sampled_at > own->quiet_since ? own->sampled_at - own->quiet_since : 0;
    int64_t from_ms = own->quiet_since + 2 * waited_ms;
    int64_t opened_ms = waited_ms && gpu_has_nvml(gpu) ? unsampled_since(core, own) : 0;
    return (opened_ms && opened_ms < from_ms ? opened_ms : from_ms) + SLEEP_DELAY_MS;
}

/*
 * A command that waits asks again and again, and must not keep the card awake by that. So a sample
 * that is merely old earns it no other, until the card has had time to fall asleep.
 */
static bool is_worth_a_look(const struct core *core, const struct gpu *gpu,
                            struct sampling sampling)
{
    const struct gpu_account *own = account_or_none(core, gpu);
    bool has_changed = own->quiet_since > own->sampled_at || own->opened_at >= own->sampled_at ||
                       own->job_seen_at > own->sampled_at + JOB_WINDOW_MS;
    return (own->stale && gpu->busy != YES && (has_changed || !sampling.asks_again)) ||
           sampling.now_ms - own->sampled_at >= SLEEP_DELAY_MS;
}

bool sampling_allows(const struct core *core, const struct gpu *gpu, struct sampling sampling)
{
    if (gpu->state == STATE_OFF || gpu->guest)
        return false;
    if (sampling.wake || gpu->state != STATE_AWAKE)
        return sampling.wake;
    int64_t look_ms = sampling_look_ms(core, gpu);
    return gpu->may_sleep != YES || account_or_none(core, gpu)->held_up ||
           (sampling.expects_context && gpu_has_nvml(gpu)) ||
           (look_ms && look_ms <= sampling.now_ms) ||
           (sampling.must_know && is_worth_a_look(core, gpu, sampling));
}

bool sampling_allows_nvml(const struct core *core, struct sampling sampling)
{
    bool useful = false;
    array_each (gpu, core->state->gpus) {
        /* A card that failed to wake has no state, and must not hide the others. */
        if (!gpu_has_nvml(gpu) || gpu->state == STATE_OFF || gpu->state == STATE_UNKNOWN)
            continue;
        if (!sampling_allows(core, gpu, sampling))
            return false;
        useful = true;
    }
    return useful;
}

int64_t sampling_due_ms(const struct core *core, const struct gpu *gpu)
{
    const struct gpu_account *own = account_or_none(core, gpu);
    if (gpu->state != STATE_AWAKE || !gpu_works(gpu))
        return 0;
    if (own->unowned_load_since)
        return own->sampled_at + SAMPLE_PERIOD_MS;
    if (!kind_is_discrete(gpu->kind))
        return 0;
    if (gpu->may_sleep == YES)
        return gpu->busy == NO ? 0 : sampling_look_ms(core, gpu);
    if (gpu->busy == UNKNOWN && (own->stale || !own->sampled_at))
        return own->sampled_at + LEAST_GAP_MS;
    if (own->unowned_memory)
        return own->sampled_at + SAMPLE_PERIOD_MS;
    /* A program that cannot be seen may start to work at any time after its open. */
    const struct holders *table = core->account.table;
    bool only_figures_tell = table && table->hidden && own->has_figures && !own->in_use;
    return gpu->busy == NO && only_figures_tell ? own->sampled_at + JOB_WINDOW_MS : 0;
}

bool sampling_follows_nvml(const struct core *core)
{
    if (core->account.table && core->account.table->error)
        return true; /* no open will be announced */
    array_each (gpu, core->state->gpus) {
        const struct gpu_account *own = account_or_none(core, gpu);
        const struct gpu_sample *sample = array_find(core->account.samples.devices, id, gpu->id);
        if (gpu_has_nvml(gpu) && (gpu->busy == YES || (sample && sample->has_context) ||
                                  own->unowned_load_since || own->wrong_since))
            return true;
    }
    array_each (holder, core->account.processes)
        if (holder_is_cuda_program(holder))
            return true;
    return false;
}

bool sampling_is_undecided(const struct core *core)
{
    array_each (gpu, core->state->gpus)
        if (gpu->busy == UNKNOWN && account_or_none(core, gpu)->unowned_load_since)
            return true;
    return false;
}
