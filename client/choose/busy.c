/* Checks the candidates against what others do with them now. Such a refusal is temporary. */
#include "client/choose/comparison.h"

#include "client/choose/queue.h"
#include "client/terminal/units.h"

#include <inttypes.h>

struct claimed_devices candidate_devices(struct arena *arena, const struct candidate *candidate)
{
    struct claimed_devices devices = {0};
    double bytes = candidate_memory(candidate, API_UNKNOWN);
    array_each (part, candidate->parts)
        *array_add(arena, &devices) = (struct claimed_device){
            part->gpu->id, logical_partition_name(arena, part), number_of(bytes > 0 ? bytes : NAN),
            .others_bytes = number_of(candidate->load.others_bytes)};
    return devices;
}

static const char *describe_use(struct arena *arena, const struct load *load)
{
    size_t jobs = (size_t)number_or(load->jobs, 0);
    const char *of_jobs = arena_printf(arena, "%zu job%s", jobs, jobs == 1 ? "" : "s");
    const char *of_claims =
        arena_printf(arena, "%zu claim%s", load->claims, load->claims == 1 ? "" : "s");
    if (jobs && load->claims)
        return arena_printf(arena, "it has %s and %s", of_jobs, of_claims);
    return jobs || load->claims ? arena_printf(arena, "it has %s", jobs ? of_jobs : of_claims)
                                : NULL;
}

static const char *check_use(const struct comparison *comparison, struct candidate *candidate)
{
    struct arena *arena = comparison->allocation.arena;
    const struct needs *needs = &comparison->needs;
    const struct load *load = &candidate->load;
    const char *use = describe_use(arena, load);
    if (use && needs->idle)
        return use;
    if (use && candidate->computes && load->is_exclusive)
        return arena_printf(arena, "its compute mode is exclusive, and %s", use);
    if (load->free_bytes < needs->free_bytes)
        return arena_printf(arena, "it has %s of memory free%s, %s too little",
                            human_bytes(load->free_bytes).text,
                            load->claimed_bytes > 0 ? " and unclaimed" : "",
                            human_bytes(needs->free_bytes - load->free_bytes).text);

    bool lacks_jobs = needs->idle && !load->jobs.known;
    candidate->undecided = lacks_jobs || (needs->free_bytes > 0 && isnan(load->free_bytes));
    if (!candidate->undecided)
        return NULL;
    return lacks_jobs ? "it is not known whether it has a job" : "its free memory is not known";
}

static const char *check_queue(struct arena *arena, const struct sharing *sharing,
                               const struct claim *command, struct claimed_devices devices)
{
    array_each (device, devices) {
        const struct claim *ahead = queue_find_ahead(sharing, command, device);
        if (ahead)
            return arena_printf(arena, "it is kept for %s (pid %" PRId64 "), which waits ahead",
                                or_unknown(ahead->name), ahead->pid);
    }
    return NULL;
}

/* Whether waiting may tell what is not known now. */
static bool may_become_known(const struct comparison *comparison, const struct candidate *candidate)
{
    if (candidate->gpu->withheld)
        return false;
    if (gpu_has_nvml(candidate->gpu))
        return comparison->allocation.state->sampler.status != RUNTIME_ABSENT;
    return candidate->gpu->driver && number_or(candidate->load.jobs, 1) > 0;
}

/* Of ROCm's partitions, the most claimed one counts. A device that is no GPU has no jobs. */
static struct load find_load(const struct sharing *sharing, const struct claim *command,
                             const struct candidate *candidate, struct claimed_devices devices)
{
    struct load most = {number_of(0), .free_bytes = NAN, .others_bytes = NAN};
    array_each (device, devices) {
        struct load load = load_of(sharing, device, command->ancestors);
        if (!candidate->other && (device == devices.items || load.claims > most.claims))
            most = load;
    }
    return most;
}

void comparison_refuse_busy(struct comparison *comparison, const struct sharing *sharing,
                            const struct claim *command)
{
    struct arena *arena = comparison->allocation.arena;
    array_each (candidate, comparison->candidates) {
        if (candidate->refusal)
            continue;
        struct claimed_devices devices = candidate_devices(arena, candidate);
        candidate->load = find_load(sharing, command, candidate, devices);
        bool may_be_old = comparison->is_unsampled && candidate->gpu->state == STATE_AWAKE;
        if (may_be_old && number_or(candidate->load.jobs, 0) == 0)
            candidate->load.jobs = (struct number){0};
        array_each (holder, sharing->holders)
            candidate->holders += text_equal(holder->gpu, candidate->gpu->id);
        candidate->refusal = check_use(comparison, candidate);
        if (!candidate->refusal)
            candidate->refusal = check_queue(arena, sharing, command, devices);
        candidate->temporary = candidate->refusal &&
                               (!candidate->undecided || may_become_known(comparison, candidate));
    }
}
