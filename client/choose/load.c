#include "client/choose/load.h"

#include "client/choose/candidate.h"

#include <unistd.h>

struct view {
    const struct sharing *sharing;
    const struct claimed_device *device;
    const struct gpu *gpu;
    const struct partition *partition; /* NULL unless it is a MIG partition that was sampled */
};

/* What some processes have of the device. */
struct share {
    size_t holders, jobs, cuda_programs;
    double bytes; /* as far as is known */
};

static const struct seen_process *find_seen(const struct view *view, const struct holder *holder)
{
    array_each (process, view->sharing->claims.seen)
        if (process->pid == holder->pid)
            return process;
    return NULL;
}

/* Of the processes that were started under a claim; with NULL, of all that can be seen. */
static struct share share_of(const struct view *view, const char *claim_id)
{
    struct share share = {0};
    array_each (holder, view->sharing->holders) {
        bool is_here = text_equal(holder->gpu, view->gpu->id) &&
                       (!view->partition || !holder->partition ||
                        text_equal(holder->partition, view->partition->uuid));
        const struct seen_process *process = is_here ? find_seen(view, holder) : NULL;
        if (!process || (claim_id && !text_equal(process->claim, claim_id)))
            continue;
        share.holders++;
        share.jobs += holder->job == YES;
        share.cuda_programs += holder_is_cuda_program(holder);
        share.bytes += number_or(holder->memory_bytes, 0);
    }
    return share;
}

static const struct claimed_device *find_in(const struct view *view, const struct claim *claim)
{
    return claim_find(claim, view->gpu->id, view->device->partition);
}

static struct number count_jobs(const struct view *view)
{
    if (view->partition && view->partition->jobs.known)
        return view->partition->jobs;
    if (view->gpu->busy == UNKNOWN)
        return (struct number){0};
    return number_of(view->gpu->busy == YES ? number_or(view->gpu->jobs, 1) : 0);
}

/* In a container the driver may list a job under the host's pid, which matches no process. */
static double count_unseen_jobs(const struct view *view)
{
    return number_or(count_jobs(view), 0) - (double)share_of(view, NULL).jobs;
}

static struct number count_jobs_outside(const struct view *view, struct texts ancestors)
{
    struct number jobs = count_jobs(view);
    array_each (id, ancestors) {
        struct share share = share_of(view, *id);
        double unseen = share.jobs ? 0 : count_unseen_jobs(view);
        double programs = (double)share.cuda_programs;
        jobs.value -= (double)share.jobs + (unseen < programs ? unseen : programs);
    }
    jobs.value = jobs.value > 0 ? jobs.value : 0;
    return jobs;
}

/* MPS's server holds an exclusive card in order to share it. */
static bool is_exclusive(const struct view *view)
{
    array_each (holder, view->sharing->holders)
        if (text_equal(holder->gpu, view->gpu->id) && text_starts_with(holder->name, MPS_SERVER))
            return false;
    return gpu_is_exclusive(view->gpu);
}

/* A GPU that may sleep is not sampled while nothing uses it. */
static double free_memory(const struct view *view)
{
    const struct gpu *gpu = view->gpu;
    bool is_mig = text_starts_with(view->device->partition, "MIG-");
    if (view->partition && view->partition->memory_free_bytes.known)
        return view->partition->memory_free_bytes.value;
    if (!is_mig && gpu->live && gpu->live->memory_free_bytes.known)
        return gpu->live->memory_free_bytes.value;
    bool has_own_memory = kind_is_discrete(gpu->kind) || gpu->shared_memory_bytes.known;
    return number_or(count_jobs(view), 1) == 0 && gpu->may_sleep == YES && has_own_memory
               ? number_or(view->device->memory_bytes, NAN)
               : NAN;
}

static double used_memory(const struct view *view)
{
    if (view->partition)
        return number_or(view->partition->memory_used_bytes, NAN);
    return view->gpu->live ? number_or(view->gpu->live->memory_used_bytes, NAN) : NAN;
}

static double at_least_0(double value)
{
    return value < 0 ? 0 : value;
}

/* The claims that were started under this one take their memory out of it. */
static double unused_part(const struct view *view, const struct claim *claim, double used_bytes)
{
    array_each (other, view->sharing->claims.held)
        if (texts_contain(other->ancestors, claim->id) && find_in(view, other))
            used_bytes += number_or(other->memory_bytes, 0);
    return at_least_0(claim->memory_bytes.value - used_bytes);
}

/* Whether its job may have memory here that is not listed under its pid, as another user's has. */
static bool may_use_unlisted(const struct view *view, const struct claim *claim, struct share share)
{
    bool may_be_hidden = claim->uid != geteuid() || !claim->is_visible;
    return share.bytes == 0 && (share.holders || (may_be_hidden && count_unseen_jobs(view) > 0));
}

/* Memory of unknown owner is put down to the claims only if it came after they were taken. */
static void count_claimed_memory(const struct view *view, struct texts ancestors, struct load *load)
{
    double listed = 0;
    double earlier = 0;
    double unlisted_limit = 0;
    double ancestors_limit = 0;
    array_each (claim, view->sharing->claims.held) {
        const struct claimed_device *device = find_in(view, claim);
        if (!device || !claim->memory_bytes.known)
            continue;
        struct share share = share_of(view, claim->id);
        double unused = unused_part(view, claim, share.bytes);
        bool is_ancestor = texts_contain(ancestors, claim->id);
        listed += share.bytes;
        load->claimed_bytes += is_ancestor ? 0 : unused;
        if (!may_use_unlisted(view, claim, share))
            continue;
        *(is_ancestor ? &ancestors_limit : &unlisted_limit) += unused;
        double others = number_or(device->others_bytes, 0);
        earlier = others > earlier ? others : earlier;
    }
    double known_others = share_of(view, NULL).bytes - listed;
    double used = used_memory(view);
    double growth = used - listed - (known_others > earlier ? known_others : earlier);
    growth = isnan(growth) ? 0 : at_least_0(growth - ancestors_limit);
    double unlisted = growth < unlisted_limit ? growth : unlisted_limit;
    load->claimed_bytes -= unlisted;
    load->others_bytes = at_least_0(used - listed - unlisted);
}

struct load load_of(const struct sharing *sharing, const struct claimed_device *device,
                    struct texts ancestors)
{
    struct view view = {sharing, device, .gpu = state_gpu(sharing->state, device->gpu)};
    if (view.gpu && view.gpu->live)
        view.partition = array_find(view.gpu->live->partitions, uuid, device->partition);
    if (!view.gpu)
        return (struct load){.free_bytes = NAN, .others_bytes = NAN};

    struct load load = {.is_exclusive = is_exclusive(&view), .free_bytes = free_memory(&view)};
    load.jobs = count_jobs_outside(&view, load.is_exclusive ? (struct texts){0} : ancestors);
    count_claimed_memory(&view, ancestors, &load);
    array_each (claim, sharing->claims.held) {
        if (!find_in(&view, claim) || texts_contain(ancestors, claim->id))
            continue;
        load.claims++;
        /* It asked for a card to itself, and has yet to show how much of that it needs. */
        if (claim->idle && !claim->memory_bytes.known && number_or(load.jobs, 0) == 0)
            load.claimed_bytes = load.free_bytes;
    }
    load.free_bytes = at_least_0(load.free_bytes - load.claimed_bytes);
    return load;
}
