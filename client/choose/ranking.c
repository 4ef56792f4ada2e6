/* Finds the best of the candidates that fit. Each criterion leaves fewer for the next. */
#include "client/choose/comparison.h"

#include "protocol/vendors.h"

#include <stdlib.h>

/* Two runs of the benchmark on one GPU differ by less. */
#define NEARLY 0.95
#define EXACTLY 1.0

enum criterion {
    REQUESTED,
    INTEGRATED,
    AWAKE,
    CONFIRMED,
    KIND,
    MEMORY,
    SPEED,
    SPEED_OR_ZERO,
    FEW_JOBS,
    HEALTHY,
    NEAR,
    FEW_HOLDERS,
    FREE_MEMORY,
};

static double count_uses(const struct candidate *candidate)
{
    return number_or(candidate->load.jobs, 0) + (double)candidate->load.claims;
}

/* Higher is better. */
static double score(const struct candidate *candidate, enum criterion criterion)
{
    const struct gpu *gpu = candidate->gpu;
    const double scores[] = {
        [REQUESTED] = candidate->logical.requested,
        [INTEGRATED] = gpu->kind == KIND_INTEGRATED,
        [AWAKE] = gpu->state == STATE_AWAKE,
        [CONFIRMED] = !gpu->stale,
        [KIND] = kind_is_discrete(gpu->kind) ? 2 : gpu->kind == KIND_INTEGRATED,
        [MEMORY] = candidate_memory(candidate, API_UNKNOWN),
        [SPEED] = candidate->speed,
        [SPEED_OR_ZERO] = isnan(candidate->speed) ? 0 : candidate->speed,
        [FEW_JOBS] = 1 / (1 + count_uses(candidate)),
        [HEALTHY] = gpu->health != HEALTH_DEGRADED,
        [NEAR] = candidate->is_near,
        [FEW_HOLDERS] = 1 / (1 + (double)candidate->holders),
        [FREE_MEMORY] = candidate->load.free_bytes,
    };
    return scores[criterion];
}

static bool remains(const struct candidate *candidate)
{
    return !candidate->refusal && !candidate->outranked;
}

/* Keeps those with at least this fraction of the highest score, or with NAN. */
static void keep(struct candidates candidates, enum criterion criterion, double fraction)
{
    double highest = 0;
    array_each (candidate, candidates)
        if (remains(candidate) && score(candidate, criterion) > highest)
            highest = score(candidate, criterion);
    array_each (candidate, candidates)
        candidate->outranked |=
            remains(candidate) && score(candidate, criterion) < highest * fraction;
}

static bool are_speeds_known(struct candidates candidates)
{
    array_each (candidate, candidates)
        if (remains(candidate) && isnan(candidate->speed))
            return false;
    return true;
}

/* CUDA leaves out a card that a container was not given, or that a laptop has disabled. */
static void drop_those_cuda_omits(struct candidates candidates)
{
    bool offers_one = false;
    array_each (candidate, candidates)
        offers_one |= remains(candidate) && gpu_cuda(candidate->gpu);
    array_each (candidate, candidates)
        candidate->outranked |= offers_one && candidate->gpu->supports[API_CUDA] == NO &&
                                !candidate->logical.partition &&
                                text_equal(candidate->gpu->vendor_id, VENDOR_NVIDIA);
}

/* Only among discrete GPUs and among the others, so that a busy card still beats an integrated one.
 */
static void keep_least_used(struct candidates candidates, double memory_fraction)
{
    array_each (candidate, candidates) {
        array_each (other, candidates) {
            if (!remains(other) ||
                kind_is_discrete(other->gpu->kind) != kind_is_discrete(candidate->gpu->kind))
                continue;
            double uses = count_uses(candidate);
            candidate->outranked |=
                count_uses(other) < uses ||
                (uses > 0 && count_uses(other) == uses &&
                 candidate->load.free_bytes < other->load.free_bytes * memory_fraction);
        }
    }
}

static void keep_fastest(struct candidates candidates)
{
    keep(candidates, SPEED, NEARLY);
    /* A card of unknown speed is not assumed to be slower than an integrated GPU of known speed. */
    if (!are_speeds_known(candidates))
        keep(candidates, KIND, EXACTLY);
    if (!are_speeds_known(candidates))
        keep(candidates, MEMORY, NEARLY);
    /* A partition that CUDA does not list has no known speed, and must not lose for that. */
    array_each (candidate, candidates)
        if (remains(candidate) && candidate->logical.partition && isnan(candidate->speed))
            return;
    keep(candidates, SPEED_OR_ZERO, NEARLY);
}

static const struct candidate *find_best(struct comparison *comparison)
{
    static const enum criterion tie_breakers[] = {CONFIRMED, FEW_JOBS, HEALTHY, NEAR, FEW_HOLDERS};
    struct candidates candidates = comparison->candidates;
    keep(candidates, REQUESTED, EXACTLY);
    if (comparison->needs.preference == PREFER_BATTERY)
        keep(candidates, INTEGRATED, EXACTLY);
    if (comparison_prefers_awake(comparison))
        keep(candidates, AWAKE, EXACTLY);
    drop_those_cuda_omits(candidates);
    /* Several GPUs had better share a NUMA node than have a little more room. */
    keep_least_used(candidates, comparison->wanted > 1 ? NEARLY : EXACTLY);
    keep_fastest(candidates);
    for (size_t i = 0; i < COUNT(tie_breakers); i++)
        keep(candidates, tie_breakers[i], EXACTLY);
    keep(candidates, FREE_MEMORY, NEARLY);
    keep(candidates, SPEED_OR_ZERO, EXACTLY);
    keep(candidates, MEMORY, EXACTLY);
    keep(candidates, AWAKE, EXACTLY);
    array_each (candidate, candidates)
        if (remains(candidate))
            return candidate;
    return NULL;
}

static bool share_node(const struct candidate *a, const struct candidate *b)
{
    return a && a->gpu->numa_node.known && b->gpu->numa_node.known &&
           a->gpu->numa_node.value == b->gpu->numa_node.value;
}

/* Takes the best one after another. A tie goes to the node of `anchor`, or of one already taken. */
static struct candidates choose_near(struct comparison *comparison, const struct candidate *anchor)
{
    struct candidates chosen = {0};
    while (chosen.count < comparison->wanted) {
        array_each (candidate, comparison->candidates) {
            candidate->outranked = false;
            candidate->is_near = share_node(anchor, candidate);
            array_each (taken, chosen) {
                candidate->outranked |= taken->place == candidate->place;
                candidate->is_near |= share_node(taken, candidate);
            }
        }
        const struct candidate *best = find_best(comparison);
        if (!best)
            break;
        *array_add(comparison->allocation.arena, &chosen) = *best;
    }
    return chosen;
}

static bool is_first_on_node(struct candidates candidates, const struct candidate *candidate)
{
    for (const struct candidate *earlier = candidates.items; earlier < candidate; earlier++)
        if (share_node(earlier, candidate))
            return false;
    return true;
}

static size_t count_nodes(struct candidates candidates)
{
    size_t count = 0;
    array_each (candidate, candidates)
        count += is_first_on_node(candidates, candidate);
    return count;
}

static int by_place(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return (a->place > b->place) - (a->place < b->place);
}

struct candidates ranking_choose(struct comparison *comparison)
{
    struct candidates best = choose_near(comparison, NULL);
    array_each (anchor, comparison->candidates) {
        if (count_nodes(best) < 2 || !anchor->gpu->numa_node.known ||
            !is_first_on_node(comparison->candidates, anchor))
            continue;
        struct candidates other = choose_near(comparison, anchor);
        if (count_nodes(other) < count_nodes(best))
            best = other;
    }
    if (comparison->in_order && best.count)
        qsort(best.items, best.count, sizeof *best.items, by_place);
    return best;
}
