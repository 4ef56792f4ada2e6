/* Checks the candidates against what others do with them now. Such a refusal is temporary. */
#include "client/choose/comparison.h"

#include "client/terminal/units.h"

static const struct partition *sampled_partition(const struct candidate *candidate)
{
    const struct live *live = candidate->gpu->live;
    return live ? array_find(live->partitions, uuid, candidate->logical.uuid) : NULL;
}

static struct number count_jobs(const struct candidate *candidate)
{
    const struct gpu *gpu = candidate->gpu;
    const struct partition *partition = sampled_partition(candidate);
    if (partition && partition->jobs.known)
        return partition->jobs;
    if (gpu->busy == UNKNOWN)
        return (struct number){0};
    return number_of(gpu->busy == YES ? number_or(gpu->jobs, 1) : 0);
}

static size_t count_claims(struct arena *arena, const struct candidate *candidate,
                           const struct claims *claims)
{
    double most = 0;
    array_each (part, candidate->parts) {
        const char *partition = logical_partition_name(arena, part);
        double count = number_or(claims_count(claims, part->gpu->id, partition), 0);
        most = count > most ? count : most;
    }
    return (size_t)most;
}

/* A GPU that may sleep is not sampled while nothing uses it. */
static double free_memory(const struct candidate *candidate)
{
    const struct gpu *gpu = candidate->gpu;
    const struct partition *partition = sampled_partition(candidate);
    double total = candidate_memory(candidate, API_UNKNOWN);
    if (partition && partition->memory_free_bytes.known)
        return partition->memory_free_bytes.value;
    if (!candidate->logical.partition && gpu->live && gpu->live->memory_free_bytes.known)
        return gpu->live->memory_free_bytes.value;
    bool is_unused = candidate->jobs.known && candidate->jobs.value == 0;
    bool has_own_memory = kind_is_discrete(gpu->kind) || gpu->shared_memory_bytes.known;
    return is_unused && gpu->may_sleep == YES && has_own_memory && total > 0 ? total : NAN;
}

static const char *describe_use(struct arena *arena, const struct candidate *candidate)
{
    size_t jobs = (size_t)number_or(candidate->jobs, 0);
    const char *of_jobs = arena_printf(arena, "%zu job%s", jobs, jobs == 1 ? "" : "s");
    const char *of_claims =
        arena_printf(arena, "%zu claim%s", candidate->claims, candidate->claims == 1 ? "" : "s");
    if (jobs && candidate->claims)
        return arena_printf(arena, "it has %s and %s", of_jobs, of_claims);
    return jobs || candidate->claims ? arena_printf(arena, "it has %s", jobs ? of_jobs : of_claims)
                                     : NULL;
}

/* MPS's server holds an exclusive card in order to share it. */
static bool is_exclusive(const struct candidate *candidate, struct holder_list holders)
{
    array_each (holder, holders)
        if (text_equal(holder->gpu, candidate->gpu->id) &&
            text_starts_with(holder->name, MPS_SERVER))
            return false;
    return gpu_is_exclusive(candidate->gpu);
}

static const char *check_use(const struct comparison *comparison, struct candidate *candidate,
                             struct holder_list holders)
{
    struct arena *arena = comparison->allocation.arena;
    const struct needs *needs = &comparison->needs;
    const char *use = describe_use(arena, candidate);
    if (use && needs->idle)
        return use;
    if (use && candidate->computes && is_exclusive(candidate, holders))
        return arena_printf(arena, "its compute mode is exclusive, and %s", use);
    if (candidate->free_bytes < needs->free_bytes)
        return arena_printf(arena, "it has %s of memory free, %s too little",
                            human_bytes(candidate->free_bytes).text,
                            human_bytes(needs->free_bytes - candidate->free_bytes).text);

    bool lacks_jobs = needs->idle && !candidate->jobs.known;
    candidate->undecided = lacks_jobs || (needs->free_bytes > 0 && isnan(candidate->free_bytes));
    if (!candidate->undecided)
        return NULL;
    return lacks_jobs ? "it is not known whether it has a job" : "its free memory is not known";
}

/* Whether waiting may tell what is not known now. */
static bool may_become_known(const struct comparison *comparison, const struct candidate *candidate)
{
    if (candidate->gpu->withheld)
        return false;
    if (gpu_has_nvml(candidate->gpu))
        return comparison->allocation.state->sampler.status != RUNTIME_ABSENT;
    return candidate->gpu->driver && number_or(candidate->jobs, 1) > 0;
}

void comparison_refuse_busy(struct comparison *comparison, const struct claims *claims,
                            struct holder_list holders)
{
    array_each (candidate, comparison->candidates) {
        if (candidate->refusal)
            continue;
        candidate->jobs = count_jobs(candidate);
        bool may_be_old = comparison->is_unsampled && candidate->gpu->state == STATE_AWAKE;
        if (may_be_old && number_or(candidate->jobs, 0) == 0)
            candidate->jobs = (struct number){0};
        candidate->claims = count_claims(comparison->allocation.arena, candidate, claims);
        candidate->free_bytes = free_memory(candidate);
        array_each (holder, holders)
            candidate->holders += text_equal(holder->gpu, candidate->gpu->id);
        candidate->refusal = check_use(comparison, candidate, holders);
        candidate->temporary = candidate->refusal &&
                               (!candidate->undecided || may_become_known(comparison, candidate));
    }
}
