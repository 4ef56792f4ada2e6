/* How long a fault lasts. The faults are in the samples, and the cache has a copy of them. */
#include "daemon/core/internal.h"

#define FAULT_LIMIT 64 /* per GPU; more than there are kinds */

/* These are announced once, and stay true until the card is reset. */
static bool is_alarm(const struct fault *fault)
{
    return fault->code == FAULT_XID || fault->code == FAULT_WEDGED;
}

static void add_faults(struct arena *arena, struct faults *faults, struct faults added)
{
    array_each (fault, added)
        if (faults->count < FAULT_LIMIT && !array_find(*faults, message, fault->message))
            *array_add(arena, faults) = *COPY(arena, fault, fault);
}

struct faults faults_after_sample(struct arena *arena, struct faults faults,
                                  const struct gpu_sample *sample)
{
    bool was_reset = sample->needs_no_recovery && faults_find(faults, FAULT_RESET_REQUIRED);
    if (sample->answered || sample->faults.count)
        array_remove_if(fault, faults, was_reset || !is_alarm(fault));
    add_faults(arena, &faults, sample->faults);
    return faults;
}

void faults_drop_if_outdated(struct core *core, struct gpu_sample *entry)
{
    struct gpu_account *own = account_of(core, entry->id);
    if (own->faults_outdated)
        entry->faults.count = 0;
    own->faults_outdated = false;
}

static void take_alarm(struct core *core, const struct gpu *gpu, struct faults faults)
{
    struct gpu_sample *entry = samples_entry(core, gpu->id);
    if (faults.count) {
        faults_drop_if_outdated(core, entry);
        add_faults(&core->arena, &entry->faults, faults);
    } else if (!account_of(core, gpu->id)->faults_outdated) {
        array_remove_if(fault, entry->faults, is_alarm(fault));
    }
}

/* Each run of the daemon reads the kernel's log from its start. */
void faults_take_alarms(struct core *core, struct gpu_samples alarms)
{
    array_each (alarm, alarms) {
        if (alarm->log_seq.known && alarm->log_seq.value <= number_or(core->cache.log_seq, -1))
            continue;
        if (alarm->log_seq.known)
            core->cache.log_seq = alarm->log_seq;
        array_each (gpu, core->state->gpus)
            if ((!alarm->log_seq.known || gpu_has_nvml(gpu)) &&
                (alarm->id ? text_equal(alarm->id, gpu->id) : alarm->log_seq.known))
                take_alarm(core, gpu, alarm->faults);
    }
}

void faults_clear(struct core *core, const char *gpu_id)
{
    struct gpu_sample *entry = array_find(core->account.samples.devices, id, gpu_id);
    if (!entry)
        return;
    array_remove_if(fault, entry->faults, is_alarm(fault));
    account_of(core, gpu_id)->faults_outdated = entry->faults.count > 0;
}

void faults_note_boot(struct core *core, const char *boot_id)
{
    if (!boot_id || text_equal(boot_id, core->cache.boot_id))
        return;
    core->cache.boot_id = boot_id;
    core->cache.log_seq = (struct number){0};
    core->unsaved = true;
    array_each (entry, core->account.samples.devices)
        account_of(core, entry->id)->faults_outdated = true;
    faults_remember(core);
}

void faults_remember(struct core *core)
{
    struct cache before = core->cache;
    core->cache.faults = (struct kept_faults_list){.known = true};
    array_each (entry, core->account.samples.devices)
        if (entry->faults.count)
            *array_add(&core->arena, &core->cache.faults) = (struct kept_faults){
                entry->id, entry->faults, account_of(core, entry->id)->faults_outdated};

    core->unsaved |= before.faults.count != core->cache.faults.count;
    array_each (kept, core->cache.faults)
        core->unsaved |= !EQUAL(kept_faults, kept, array_find(before.faults, gpu, kept->gpu));
}

void faults_recall(struct core *core, struct kept_faults_list saved)
{
    array_each (kept, saved) {
        const char *id = arena_text(&core->arena, kept->gpu);
        add_faults(&core->arena, &samples_entry(core, id)->faults, kept->faults);
        account_of(core, id)->faults_outdated = kept->outdated;
    }
}
