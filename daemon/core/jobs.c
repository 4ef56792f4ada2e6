/* docs/contributing/rules.md has these rules in a table. */
#include "base/text.h"
#include "daemon/core/internal.h"
#include "protocol/limits.h"

#include <inttypes.h>
#include <stdlib.h>

#define MUCH_MEMORY_BYTES (1024.0 * MIB)
#define MUCH_MEMORY_SHARE 0.1
#define START_MS 7000    /* for which NVML shows the little work of making a Vulkan device */
#define LOAD_LAG_MS 2000 /* a card's load is a mean, which outlasts the job that made it */

static const struct gpu_sample *sample_of(const struct core *core, const char *gpu_id)
{
    static const struct gpu_sample none;
    const struct gpu_sample *sample = array_find(core->account.samples.devices, id, gpu_id);
    return sample ? sample : &none;
}

/* One list of processes */

/* Its entry in the table for this GPU; else one for an unknown GPU; else a new one. */
static struct holder *entry_for(struct arena *arena, struct holder_list *all, size_t table_count,
                                const struct holder *listed)
{
    size_t first = 0;
    for (size_t end = table_count; first < end;) {
        size_t middle = (first + end) / 2;
        if (all->items[middle].pid < listed->pid)
            first = middle + 1;
        else
            end = middle;
    }
    struct holder new = *listed;
    for (size_t i = first; listed->pid && i < table_count && all->items[i].pid == listed->pid;
         i++) {
        if (!all->items[i].gpu || text_equal(all->items[i].gpu, listed->gpu))
            return &all->items[i];
        holder_take_identity(&new, &all->items[i]);
    }
    struct holder *added = array_add(arena, all);
    *added = new;
    return added;
}

static void merge(struct holder *holder, const struct holder *listed)
{
    holder->gpu = listed->gpu;
    holder->partition = listed->partition;
    holder->computes = listed->computes;
    holder->draws = listed->draws;
    holder->job = listed->job;
    if (!holder->user && number_or(holder->uid, -1) == number_or(listed->uid, -2))
        holder->user = listed->user;
    if (number_or(listed->memory_bytes, -1) > number_or(holder->memory_bytes, -1))
        holder->memory_bytes = listed->memory_bytes;
    if (listed->utilization_percent.known)
        holder->utilization_percent = listed->utilization_percent;
    if (listed->recent_percent.known || listed->utilization_percent.known)
        holder->recent_percent =
            listed->recent_percent.known ? listed->recent_percent : listed->utilization_percent;
}

static struct holder_list merge_lists(struct core *core)
{
    const struct account *account = &core->account;
    struct holder_list all = {.known = true};
    if (account->table)
        array_extend(&core->arena, &all, account->table->processes);
    size_t table_count = all.count;
    array_each (sample, account->samples.devices)
        array_each (listed, sample->processes)
            merge(entry_for(&core->arena, &all, table_count, listed), listed);
    if (all.count > table_count)
        qsort(all.items, all.count, sizeof *all.items, holders_compare);
    return all;
}

/* What is a job */

/* NVIDIA's driver does not tell the kernel which displays X11 has turned on. */
static bool shows_desktop(const struct core *core, const struct gpu *gpu)
{
    const struct scanned_gpu *scanned = scan_gpu(core->cache.scan, gpu->id);
    if (scanned && scanned_gpu_lights_display(scanned))
        return true;
    bool may_have_one = gpu->displays.known ? gpu->displays.count > 0 : gpu->active;
    const struct holders *table = core->account.table;
    if (!driver_is(gpu->driver, "nvidia") || !may_have_one || !table)
        return false;
    array_each (holder, table->processes)
        if (holder->role == ROLE_DISPLAY_SERVER && text_equal(holder->gpu, gpu->id))
            return true;
    return table->hidden && gpu->displays.known;
}

static bool is_much_memory(const struct core *core, const struct gpu *gpu, double bytes)
{
    const struct live *live = sample_of(core, gpu->id)->live;
    double total = number_or(gpu->memory_bytes, NAN);
    total = live ? number_or(live->memory_total_bytes, total) : total;
    return bytes > MUCH_MEMORY_BYTES && bytes > MUCH_MEMORY_SHARE * total &&
           kind_is_discrete(gpu->kind) && !shows_desktop(core, gpu);
}

bool jobs_is_working(const struct core *core, const struct holder *holder)
{
    const struct gpu *gpu = state_gpu(core->state, holder->gpu);
    double percent = number_or(holder->recent_percent, 0);
    bool is_starting = holder->draws && holder->since && core->now_ms - holder->since < START_MS;
    return gpu && !holder->role &&
           (percent > JOB_PERCENT || (percent > 0 && !is_starting && !shows_desktop(core, gpu)));
}

/* In a container, a job that matches no process may be one of ours under the host's pid. */
static bool is_known_to_be_unlisted(const struct core *core, const struct holder *holder)
{
    const struct gpu_sample *sample = sample_of(core, holder->gpu);
    const struct gpu_account *own = array_find(core->account.gpus, gpu, holder->gpu);
    if (!sample->processes.known || (own && own->stale && holder->since > sample->taken_at))
        return false;
    const struct holders *table = core->account.table;
    array_each (listed, sample->processes)
        if (listed->pid == holder->pid ||
            (core->account.samples.foreign_pids && (listed->computes || listed->job == YES) &&
             !(table && holders_find(table->processes, listed->pid))))
            return false;
    return true;
}

static enum tristate is_job(const struct core *core, const struct holder *holder)
{
    const struct gpu *gpu = state_gpu(core->state, holder->gpu);
    if (gpu && (gpu->state == STATE_ASLEEP || gpu->state == STATE_OFF))
        return NO;
    if (holder_only_computes(holder) ||
        (gpu && is_much_memory(core, gpu, number_or(holder->memory_bytes, 0))))
        return YES;
    if (holder->role)
        return NO;
    if (holder->job) /* a recording or a bug report may have the verdict without its grounds */
        return holder->job;
    if (gpu && holder->recent_percent.known)
        return tristate_of(jobs_is_working(core, holder));
    return gpu && is_known_to_be_unlisted(core, holder) ? NO : UNKNOWN;
}

void jobs_judge(struct core *core)
{
    core->account.processes = merge_lists(core);
    array_each (holder, core->account.processes)
        holder->job = is_job(core, holder);
}

/* When a GPU is busy */

struct tally {
    size_t jobs;
    const struct holder *first; /* NULL for a job whose owner is unknown */
    double memory_bytes, percent;
    bool any_unjudged, any_timed;
};

static struct tally take_tally(const struct core *core, const struct gpu *gpu)
{
    struct tally tally = {0};
    array_each (holder, core->account.processes) {
        if (!text_equal(holder->gpu, gpu->id))
            continue;
        tally.memory_bytes += number_or(holder->memory_bytes, 0);
        tally.percent += number_or(holder->recent_percent, 0);
        tally.any_unjudged |= holder->job == UNKNOWN;
        tally.any_timed |= holder->gpu_time_ms.known;
        tally.jobs += holder->job == YES;
        if (holder->job == YES && (!tally.first || (!tally.first->name && holder->name)))
            tally.first = holder;
    }
    return tally;
}

void jobs_note_figures(struct core *core)
{
    array_each (gpu, core->state->gpus) {
        struct gpu_account *own = account_of(core, gpu->id);
        const struct live *live = sample_of(core, gpu->id)->live;
        struct tally tally = take_tally(core, gpu);
        if (tally.jobs)
            own->job_seen_at = core->now_ms;
        if (!live || gpu->state != STATE_AWAKE || (own->stale && gpu->may_sleep == YES)) {
            own->unowned_memory = false;
            own->unowned_load_since = 0;
        } else if (own->sampled_at == core->now_ms) {
            own->unowned_memory = is_much_memory(
                core, gpu, number_or(live->memory_used_bytes, 0) - tally.memory_bytes);
            bool unowned = number_or(live->utilization_percent, 0) - tally.percent > JOB_PERCENT &&
                           core->now_ms - own->job_seen_at > LOAD_LAG_MS &&
                           !shows_desktop(core, gpu);
            if (!unowned || !own->unowned_load_since)
                own->unowned_load_since = unowned ? core->now_ms : 0;
        }
    }
}

bool jobs_has_unowned_load(const struct gpu_account *own)
{
    return own->unowned_load_since && own->sampled_at - own->unowned_load_since >= JOB_WINDOW_MS;
}

/* The driver's list is the only source for some jobs. */
static bool lacks_list(const struct core *core, const struct gpu *gpu)
{
    bool has_one =
        gpu_has_nvml(gpu) || (driver_is(gpu->driver, "amdgpu") && core->cache.scan->rocm_in_use);
    return has_one && gpu->state != STATE_ASLEEP && gpu->state != STATE_OFF &&
           !sample_of(core, gpu->id)->processes.known;
}

/* No waiting brings NVML's list: it is not installed, or it would wake another card. */
static bool cannot_be_listed(const struct core *core, const struct gpu *gpu)
{
    enum runtime_status status = core->account.samples.outcome.status;
    bool any_asleep = false;
    array_each (other, core->state->gpus)
        any_asleep |= gpu_has_nvml(other) && other->state == STATE_ASLEEP;
    return gpu_has_nvml(gpu) &&
           (status == RUNTIME_ABSENT || (status == RUNTIME_DEFERRED && any_asleep));
}

/* Whether having found no job means that there is none. */
static bool is_idle(const struct core *core, const struct gpu *gpu, const struct gpu_account *own,
                    const struct tally *tally)
{
    const struct scanned_gpu *scanned = scan_gpu(core->cache.scan, gpu->id);
    const struct holders *table = core->account.table;
    const struct live *live = sample_of(core, gpu->id)->live;
    if (gpu->state == STATE_ASLEEP || gpu->state == STATE_OFF)
        return true;
    if (!gpu_works(gpu) || own->unowned_load_since)
        return false;
    bool sees_enough = table && (!table->hidden || shows_desktop(core, gpu));
    if (cannot_be_listed(core, gpu) && sees_enough && !tally->any_unjudged)
        return true;
    if (lacks_list(core, gpu))
        return false;

    bool has_figures = live && own->has_figures && !own->stale;
    double load = has_figures ? number_or(live->utilization_percent, 0) : 0;
    if (gpu_has_nvml(gpu))
        return !own->stale && !(tally->any_unjudged && load > JOB_PERCENT);
    if (has_figures && !shows_desktop(core, gpu))
        return true;
    /* amdgpu leaves out the engine time of a process that has had none. */
    return sees_enough && !(scanned && scanned->use_unknown && !tally->any_timed) &&
           (!tally->any_unjudged || driver_is(gpu->driver, "amdgpu"));
}

void jobs_count(struct core *core, struct gpu *gpu)
{
    const struct gpu_account *own = account_of(core, gpu->id);
    struct tally tally = take_tally(core, gpu);
    bool unowned = gpu->state == STATE_AWAKE && (own->unowned_memory || jobs_has_unowned_load(own));
    size_t count = tally.jobs ? tally.jobs : unowned;
    bool known = count || is_idle(core, gpu, own, &tally);
    gpu->busy = known ? tristate_of(count > 0) : UNKNOWN;
    gpu->jobs = number_of(known ? (double)count : NAN);
}

/* The events */

static struct event event_for(struct core *core, const struct gpu *gpu)
{
    bool busy = gpu->busy == YES;
    const struct holder *job = take_tally(core, gpu).first;
    struct event event = {.type = busy ? EVENT_BUSY : EVENT_IDLE,
                          .gpu = gpu->id,
                          .name = gpu->name,
                          .from.busy = tristate_of(!busy),
                          .to.busy = tristate_of(busy)};
    if (job && job->pid) {
        struct process process = holder_process(job);
        event.process = COPY(&core->arena, process, &process);
        event.cause = arena_printf(&core->arena, "%s (pid %" PRId64 ") started using it",
                                   job->name ? job->name : "a process", job->pid);
    } else if (!busy && gpu->health == HEALTH_FAILED) {
        event.cause = "it has failed";
    }
    event.certain = YES;
    return event;
}

/* A driver's list that is being repeated tells of the time when it was taken. */
static int64_t confirmed_ms(const struct core *core, const struct gpu *gpu)
{
    const struct gpu_sample *sample = sample_of(core, gpu->id);
    bool is_repeated =
        sample->processes.known && gpu->state == STATE_AWAKE &&
        !(gpu_has_nvml(gpu) && core->account.samples.outcome.status == RUNTIME_DEFERRED);
    return is_repeated ? sample->taken_at : core->now_ms;
}

/* Not looking ends no job, unless the card's failure is why we cannot. */
static bool is_unseen(const struct core *core, const struct gpu *gpu, const struct gpu_account *own)
{
    bool only_figures_told = own->has_figures && own->job_seen_at < own->sampled_at;
    return gpu->busy == UNKNOWN && gpu->health != HEALTH_FAILED &&
           (lacks_list(core, gpu) || gpu_has_nvml(gpu) || own->unowned_load_since ||
            !core->account.table || (own->stale && only_figures_told));
}

static void announce(struct core *core, struct events *events, const struct gpu *gpu)
{
    struct gpu_account *own = account_of(core, gpu->id);
    enum tristate busy = tristate_of(gpu->busy == YES);
    if (own->announced == UNKNOWN) { /* the jobs that are found at the start make no event */
        if (!lacks_list(core, gpu) || (gpu_has_nvml(gpu) && core->account.samples.outcome.status))
            own->announced = busy;
        return;
    }

    /* The restart has already lasted, so NVML's first list settles it. */
    bool overdue = own->recalled && gpu_has_nvml(gpu);
    own->recalled &= busy == NO;
    if (busy == own->announced || is_unseen(core, gpu, own)) {
        own->wrong_since = 0;
    } else if (!overdue && (!own->wrong_since || own->wrong_since > core->now_ms)) {
        own->wrong_since = core->now_ms;
    } else if (overdue || confirmed_ms(core, gpu) - own->wrong_since >= SHORTEST_JOB_MS) {
        own->announced = busy;
        own->wrong_since = 0;
        own->recalled = false;
        *array_add(&core->arena, events) = event_for(core, gpu);
    }
}

void jobs_announce(struct core *core, struct events *events)
{
    array_each (gpu, core->state->gpus)
        announce(core, events, gpu);
}
