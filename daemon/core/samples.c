#include "base/text.h"
#include "daemon/core/internal.h"
#include "daemon/core/steps.h"
#include "protocol/pci.h"

/* A sample this recent comes from a sampler that is running, and the next will tell. */
#define RUNNING_MS 1500

static const struct gpu *find_gpu(const struct state *state, const struct gpu_sample *sample)
{
    char address[PCI_ADDRESS_SIZE];
    const char *id = pci_address_parse(sample->id, address) ? address : sample->id;
    array_each (gpu, state->gpus)
        if (text_equal(gpu->id, id) || array_find(gpu->devices[API_CUDA], uuid, sample->uuid))
            return gpu;
    return NULL;
}

struct gpu_sample *samples_entry(struct core *core, const char *gpu_id)
{
    struct gpu_samples *entries = &core->account.samples.devices;
    struct gpu_sample *entry = array_find(*entries, id, gpu_id);
    if (!entry)
        *(entry = array_add(&core->arena, entries)) = (struct gpu_sample){.id = gpu_id};
    return entry;
}

static void note_attempt(struct core *core, const struct gpu *gpu, const struct live *live)
{
    struct gpu_account *own = account_of(core, gpu->id);
    own->sampled_at = core->now_ms;
    own->stale = false;
    own->has_figures = live && live->utilization_percent.known;
}

/* NVML tells everything at once. The kernel's list and its figures are read apart. */
static void take_device(struct core *core, const struct gpu *gpu, const struct gpu_sample *sample)
{
    struct gpu_sample *entry = samples_entry(core, gpu->id);
    struct gpu_sample *new = COPY(&core->arena, gpu_sample, sample);
    if (gpu_has_nvml(gpu) || sample->live)
        note_attempt(core, gpu, sample->live);
    if (!gpu_has_nvml(gpu) && sample->live && !sample->processes.known) {
        entry->live = new->live;
        return;
    }

    struct cached_gpu *cached = array_find(core->cache.gpus, id, gpu->id);
    if (cached && gpu_has_nvml(gpu) && sample->live && sample->live->memory_total_bytes.known)
        cached->nvml_memory_bytes = sample->live->memory_total_bytes;

    struct faults faults = faults_after_sample(&core->arena, entry->faults, new);
    new->live = new->live || gpu_has_nvml(gpu) ? new->live : entry->live;
    *entry = *new;
    entry->id = gpu->id;
    entry->faults = faults;
    entry->taken_at = core->now_ms;
    if (entry->processes.count > ITEM_LIMIT)
        entry->processes.count = ITEM_LIMIT;
    array_each (process, entry->processes)
        process->gpu = gpu->id;
}

/* When the sampler fails, only the faults are kept. */
static void take_outcome(struct core *core, struct probe_outcome outcome)
{
    core->account.samples.outcome = outcome;
    core->account.samples.outcome.error = arena_text(&core->arena, outcome.error);
    array_each (entry, core->account.samples.devices)
        faults_drop_if_outdated(core, entry);
    array_each (gpu, core->state->gpus) {
        if (outcome.status == RUNTIME_DEFERRED || !gpu_has_nvml(gpu))
            continue;
        struct gpu_sample *entry = array_find(core->account.samples.devices, id, gpu->id);
        if (entry)
            *entry = (struct gpu_sample){.id = entry->id, .faults = entry->faults};
        note_attempt(core, gpu, NULL);
    }
}

/* For those that no table has, as in a container. A card that may sleep is sampled too seldom. */
static void date_processes(struct core *core, const struct gpu *gpu, struct gpu_samples before)
{
    const struct gpu_sample *old = array_find(before, id, gpu->id);
    if (!old || !old->processes.known || gpu->may_sleep == YES)
        return;
    struct holder_list listed = samples_entry(core, gpu->id)->processes;
    array_each (process, listed) {
        if (!process->draws)
            continue;
        const struct holder *known = holders_find(old->processes, process->pid);
        process->since = known && known->draws ? known->since : core->now_ms;
    }
}

void samples_take(struct core *core, const struct sample *sample)
{
    struct gpu_samples before = {0};
    array_extend(&core->arena, &before, core->account.samples.devices);
    core->account.samples.foreign_pids |= sample->foreign_pids;
    if (sample->outcome.status)
        take_outcome(core, sample->outcome);
    array_each (device, sample->devices) {
        const struct gpu *gpu = find_gpu(core->state, device);
        if (!gpu)
            continue;
        take_device(core, gpu, device);
        date_processes(core, gpu, before);
    }
    faults_take_alarms(core, sample->alarms);
}

static bool is_deferred(const struct core *core, const struct gpu *gpu)
{
    return gpu_has_nvml(gpu) && core->account.samples.outcome.status == RUNTIME_DEFERRED;
}

/* A file that names no GPU is NVIDIA's or ROCm's, and serves all the cards of that driver. */
static bool may_concern(const struct device_open *open, const struct gpu *gpu)
{
    return open->gpu ? text_equal(open->gpu, gpu->id)
                     : gpu_has_nvml(gpu) == text_starts_with(open->file, NVIDIA_FILE_PREFIX);
}

void samples_note_open(struct core *core, const struct device_open *open, int64_t at_ms)
{
    array_each (gpu, core->state->gpus) {
        if (!may_concern(open, gpu))
            continue;
        struct gpu_account *own = account_of(core, gpu->id);
        own->opened_at = at_ms;
        bool will_tell =
            gpu_has_nvml(gpu) && !is_deferred(core, gpu) && at_ms - own->sampled_at < RUNNING_MS;
        own->stale |= at_ms >= own->sampled_at && !will_tell;
    }
}

static bool has_drawing_program(const struct core *core, const struct gpu *gpu)
{
    array_each (holder, core->account.processes)
        if (holder->draws && !holder->role && text_equal(holder->gpu, gpu->id))
            return true;
    return false;
}

/* A program that is idle now can begin to work without opening anything. */
int64_t samples_expiry_ms(const struct core *core, const struct gpu_account *own)
{
    const struct gpu *gpu = state_gpu(core->state, own->gpu);
    if (!gpu || !own->sampled_at || own->stale)
        return 0;
    bool ages = gpu_has_nvml(gpu) ? is_deferred(core, gpu) || has_drawing_program(core, gpu)
                                  : gpu->may_sleep == YES;
    return ages ? own->sampled_at + JOB_WINDOW_MS : 0;
}

static bool has_same_driver(const struct gpu *before, const struct gpu *after)
{
    return before && after && text_equal(before->device_id, after->device_id) &&
           EQUAL(driver, before->driver, after->driver);
}

static bool is_in_table(const struct core *core, const struct holder *process)
{
    const struct holders *table = core->account.table;
    return table && holders_search(table->processes, process->gpu, process->pid);
}

static bool has_let_go(const struct core *core, const struct holder *process, int64_t since_ms)
{
    int64_t at_ms =
        actions_last_ms(core->account.actions, BIT(ACTION_RELEASED), process->gpu, process->pid);
    return at_ms && at_ms >= since_ms && !is_in_table(core, process);
}

/* While NVML may not be asked, its list holds only as far as the table of holders agrees. */
static void expire_unconfirmed(struct core *core, struct gpu_sample *entry, bool stale)
{
    entry->has_context = false;
    array_remove_if(fault, entry->faults,
                    fault->code == FAULT_THERMAL || fault->code == FAULT_POWER_BRAKE);
    if (!stale)
        return;
    array_remove_if(process, entry->processes, !is_in_table(core, process));
    array_each (process, entry->processes)
        process->utilization_percent = process->recent_percent = (struct number){0};
}

static bool has_new_program(const struct core *core, const struct gpu_sample *entry)
{
    const struct holders *table = core->account.table;
    for (size_t i = 0; table && i < table->processes.count; i++) {
        const struct holder *holder = &table->processes.items[i];
        if (!holder->role && holder->since > entry->taken_at && text_equal(holder->gpu, entry->id))
            return true;
    }
    return false;
}

/* An attempt that failed grows old too, although it has left no entry. */
static void expire_attempt(const struct core *core, struct gpu_account *own)
{
    int64_t expiry_ms = samples_expiry_ms(core, own);
    own->stale |= expiry_ms && core->now_ms >= expiry_ms;
    if (core->now_ms < own->sampled_at || core->now_ms < own->job_seen_at) {
        own->stale = true; /* the clock has been set back */
        own->sampled_at = own->opened_at = own->job_seen_at = own->unowned_load_since = 0;
    }
}

static void expire_entry(struct core *core, struct gpu_sample *entry)
{
    const struct gpu *gpu = state_gpu(core->state, entry->id);
    struct gpu_account *own = account_of(core, gpu->id);
    own->stale |= is_deferred(core, gpu) && has_new_program(core, entry);
    if (gpu->state == STATE_ASLEEP || gpu->state == STATE_OFF) {
        entry->processes.count = 0;
        entry->has_context = false;
        own->stale = true;
    }
    array_remove_if(process, entry->processes, has_let_go(core, process, entry->taken_at));
    if (is_deferred(core, gpu) || !gpu_has_nvml(gpu))
        faults_drop_if_outdated(core, entry);
    if (is_deferred(core, gpu))
        expire_unconfirmed(core, entry, own->stale);
    else if (!gpu_has_nvml(gpu) && !core->cache.scan->rocm_in_use)
        *entry = (struct gpu_sample){.id = entry->id, .live = entry->live, .faults = entry->faults};
}

void samples_expire(struct core *core, const struct state *before)
{
    struct sample *samples = &core->account.samples;
    array_remove_if(
        entry, samples->devices,
        !has_same_driver(state_gpu(before, entry->id), state_gpu(core->state, entry->id)));
    bool any_nvml = false;
    array_each (gpu, core->state->gpus) {
        any_nvml |= gpu_has_nvml(gpu);
        if (!has_same_driver(state_gpu(before, gpu->id), gpu))
            account_of(core, gpu->id)->stale = true;
        expire_attempt(core, account_of(core, gpu->id));
    }
    if (!any_nvml)
        samples->outcome = (struct probe_outcome){0};
    array_each (entry, samples->devices)
        expire_entry(core, entry);
}
