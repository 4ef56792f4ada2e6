#include "daemon/core/usage.h"

#include "base/text.h"
#include "daemon/core/steps.h"
#include "protocol/pci.h"

#define ALARM_LIMIT 16 /* per GPU */

void usage_move(struct arena *arena, struct usage *usage)
{
    struct announcements old = usage->announced;
    usage->last = *COPY(arena, sample, &usage->last);
    usage->announced = (struct announcements){0};
    array_each (announcement, old)
        *array_add(arena, &usage->announced) =
            (struct announcement){arena_text(arena, announcement->gpu), announcement->busy,
                                  announcement->wrong_since, announcement->recalled};
}

static const struct gpu *find_gpu(const struct state *state, const struct gpu_sample *sample)
{
    char address[PCI_ADDRESS_SIZE];
    const char *id = pci_address_parse(sample->id, address) ? address : sample->id;
    array_each (gpu, state->gpus)
        if (text_equal(gpu->id, id) || array_find(gpu->devices[API_CUDA], uuid, sample->uuid))
            return gpu;
    return NULL;
}

static struct gpu_sample *entry_for(struct arena *arena, struct usage *usage, const struct gpu *gpu)
{
    struct gpu_sample *entry = array_find(usage->last.devices, id, gpu->id);
    if (!entry)
        *(entry = array_add(arena, &usage->last.devices)) = (struct gpu_sample){.id = gpu->id};
    return entry;
}

/* These are announced once, and stay true until the card is reset. */
static bool is_alarm(const struct fault *fault)
{
    return fault->code == FAULT_XID || fault->code == FAULT_WEDGED;
}

static void add_faults(struct arena *arena, struct faults *faults, struct faults added)
{
    array_each (fault, added)
        if (faults->count < ALARM_LIMIT && !array_find(*faults, message, fault->message))
            *array_add(arena, faults) = *fault;
}

/* Drawing is a job by the same rule as with other drivers. */
static void judge_processes(struct holder_list processes, const struct gpu *gpu)
{
    double least_percent = gpu->displays.count ? 10 : 0;
    array_each (process, processes) {
        process->gpu = gpu->id;
        if (process->role)
            process->job = NO;
        else if (process->computes)
            process->job = YES;
        else if (process->job == UNKNOWN && process->utilization_percent.known)
            process->job = tristate_of(process->utilization_percent.value > least_percent);
    }
}

static void take_device(struct arena *arena, struct gpu_sample *entry, const struct gpu *gpu,
                        const struct gpu_sample *sample, int64_t now_ms)
{
    struct faults faults = entry->faults;
    if (sample->answered || sample->faults.count)
        array_remove_if(fault, faults, !is_alarm(fault));
    *entry = *COPY(arena, gpu_sample, sample);
    add_faults(arena, &faults, entry->faults);
    entry->id = gpu->id;
    entry->faults = faults;
    entry->taken_at = now_ms;
    if (entry->processes.count > ITEM_LIMIT)
        entry->processes.count = ITEM_LIMIT;
    judge_processes(entry->processes, gpu);
}

/* When the sampler fails, only the faults are kept. */
static void take_outcome(struct arena *arena, struct usage *usage, struct probe_outcome outcome,
                         const struct state *state)
{
    usage->last.outcome = outcome;
    usage->last.outcome.error = arena_text(arena, outcome.error);
    array_each (entry, usage->last.devices) {
        const struct gpu *gpu = state_gpu(state, entry->id);
        if (outcome.status != RUNTIME_DEFERRED && gpu && gpu_has_nvml(gpu))
            *entry = (struct gpu_sample){.id = entry->id, .faults = entry->faults};
    }
}

void usage_take(struct arena *arena, struct usage *usage, const struct sample *fact,
                const struct state *state, int64_t now_ms)
{
    usage->last.foreign_pids |= fact->foreign_pids;
    if (fact->outcome.status)
        take_outcome(arena, usage, fact->outcome, state);
    array_each (sample, fact->devices) {
        const struct gpu *gpu = find_gpu(state, sample);
        if (gpu)
            take_device(arena, entry_for(arena, usage, gpu), gpu, sample, now_ms);
    }
    array_each (alarm, fact->alarms) {
        const struct gpu *gpu = state_gpu(state, alarm->id);
        struct gpu_sample *entry = gpu ? entry_for(arena, usage, gpu) : NULL;
        if (entry && alarm->faults.count)
            add_faults(arena, &entry->faults, alarm->faults);
        else if (entry)
            array_remove_if(fault, entry->faults, is_alarm(fault));
    }
}

static bool has_same_driver(const struct gpu *before, const struct gpu *after)
{
    return before && after && text_equal(before->device_id, after->device_id) &&
           EQUAL(driver, before->driver, after->driver);
}

/* While NVML may not be asked, its list holds only as far as the table of holders agrees. */
static void expire_unconfirmed(struct gpu_sample *entry, const struct activity *activity)
{
    entry->has_context = false;
    array_remove_if(fault, entry->faults,
                    fault->code == FAULT_THERMAL || fault->code == FAULT_POWER_BRAKE);
    array_remove_if(process, entry->processes, !activity_holder(activity, entry->id, process->pid));
    array_each (process, entry->processes)
        process->memory_bytes = process->utilization_percent = (struct number){0};
    for (size_t i = 0; activity->holders && i < activity->holders->processes.count; i++) {
        const struct holder *holder = &activity->holders->processes.items[i];
        if (text_equal(holder->gpu, entry->id) && holder->since > entry->taken_at &&
            holder_is_cuda_program(holder))
            entry->processes = (struct holder_list){0};
    }
}

void usage_expire(struct usage *usage, const struct state *before, const struct state *after,
                  const struct scan *scan, const struct activity *activity)
{
    array_remove_if(entry, usage->last.devices,
                    !has_same_driver(state_gpu(before, entry->id), state_gpu(after, entry->id)));
    array_remove_if(announcement, usage->announced, !state_gpu(after, announcement->gpu));
    bool any_nvml = false;
    array_each (gpu, after->gpus)
        any_nvml |= gpu_has_nvml(gpu);
    if (!any_nvml)
        usage->last.outcome = (struct probe_outcome){0};

    array_each (entry, usage->last.devices) {
        const struct gpu *gpu = state_gpu(after, entry->id);
        if (gpu->state == STATE_ASLEEP || gpu->state == STATE_OFF) {
            entry->processes.count = 0;
            entry->has_context = false;
        }
        array_remove_if(process, entry->processes,
                        activity_has_released(activity, entry->id, process->pid, entry->taken_at));
        if (gpu_has_nvml(gpu) && usage->last.outcome.status == RUNTIME_DEFERRED)
            expire_unconfirmed(entry, activity);
        else if (!gpu_has_nvml(gpu) && !scan->rocm_in_use)
            *entry = (struct gpu_sample){.id = entry->id, .faults = entry->faults};
    }
}
