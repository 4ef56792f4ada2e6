#include "client/choose/queue.h"

#include "client/choose/candidate.h"
#include "protocol/times.h"

#include <inttypes.h>
#include <stdlib.h>

/* A waiter keeps what it cannot use yet for this long, and then for as long does not. */
#define KEEPING_MS HOUR_MS

static size_t count_claimed_by(struct claim_list held, uid_t uid)
{
    size_t count = 0;
    array_each (claim, held) {
        if (claim->uid != uid)
            continue;
        array_each (device, claim->devices) {
            const struct claim *first = held.items;
            while (first->uid != uid || !claim_find(first, device->gpu, device->partition))
                first++;
            count += first == claim && claim_find(claim, device->gpu, device->partition) == device;
        }
    }
    return count;
}

static bool is_ahead(const struct claim *a, const struct claim *b)
{
    if (a->claimed_by_user != b->claimed_by_user)
        return a->claimed_by_user < b->claimed_by_user;
    return claim_is_earlier(a, b);
}

static int by_order(const void *left, const void *right)
{
    return is_ahead(right, left) - is_ahead(left, right);
}

void queue_sort(struct claims *claims)
{
    struct claim_list waiting = claims->waiting;
    array_each (waiter, waiting)
        waiter->claimed_by_user = waiter != waiting.items && waiter[-1].uid == waiter->uid
                                      ? waiter[-1].claimed_by_user
                                      : count_claimed_by(claims->held, waiter->uid);
    if (waiting.count)
        qsort(waiting.items, waiting.count, sizeof *waiting.items, by_order);
}

static const char *hash_cards(struct arena *arena, const struct state *state)
{
    const struct runtime *cuda = state_cuda(state);
    uint64_t hash = 2 * (uint64_t)(cuda && status_is_failing(cuda->status)) +
                    status_is_failing(state->sampler.status);
    array_each (gpu, state->gpus) {
        const struct device *device = gpu_cuda(gpu);
        uint64_t facts[] = {text_hash(gpu->id),
                            gpu->usable,
                            gpu->health == HEALTH_FAILED,
                            gpu_memory_is_faulty(gpu),
                            device ? device->compute_mode : 0,
                            device ? device->instances.count : 0,
                            gpu->rocm.count};
        for (size_t i = 0; i < COUNT(facts); i++)
            hash = 31 * hash + facts[i];
        api_each (api)
            hash = 31 * hash + gpu->supports[api];
    }
    return arena_printf(arena, "%" PRIx64, hash);
}

void sharing_update(struct arena *arena, struct sharing *sharing)
{
    struct claims *claims = &sharing->claims;
    claims_read_held(arena, claims);
    bool owners_matter = claims_of_ancestors(arena, claims).count;
    array_each (claim, claims->held)
        owners_matter |= claim->memory_bytes.known;
    array_each (waiter, claims->waiting)
        owners_matter |= waiter->ancestors.count > 0;
    claims_look_at(arena, claims, owners_matter ? sharing->holders : (struct holder_list){0});
    queue_sort(claims);
    sharing->cards = hash_cards(arena, sharing->state);
}

/* The cards have changed since it looked, so any of them may suit it now. */
static bool is_outdated(const struct sharing *sharing, const struct claim *waiter)
{
    return text_equal(waiter->stream, sharing->state->stream) &&
           !text_equal(waiter->cards, sharing->cards);
}

static bool is_in_service(const struct sharing *sharing, const struct claim *waiter,
                          const struct claimed_device *device)
{
    (void)waiter;
    const struct gpu *gpu = state_gpu(sharing->state, device->gpu);
    return gpu && gpu->usable && gpu->health != HEALTH_FAILED;
}

static bool has_room(const struct sharing *sharing, const struct claim *waiter,
                     const struct claimed_device *device)
{
    const struct gpu *gpu = state_gpu(sharing->state, device->gpu);
    if (!is_in_service(sharing, waiter, device))
        return false;
    /* Most devices are ruled out by this, which is much cheaper. */
    if (waiter->idle && !waiter->ancestors.count && !device->partition &&
        (gpu->busy != NO || number_or(claims_count(&sharing->claims, gpu->id, NULL), 0) > 0))
        return false;
    struct load load = load_of(sharing, device, waiter->ancestors);
    if ((waiter->idle || load.is_exclusive) &&
        (load.claims || number_or(load.jobs, waiter->idle) > 0))
        return false;
    return !waiter->memory_bytes.known || load.free_bytes >= waiter->memory_bytes.value;
}

/* Outsiders cannot use what an ancestor of `command` has claimed, or else it would wait for that.
 */
static bool is_outsider(const struct sharing *sharing, const struct claim *waiter,
                        const struct claim *command, const struct claimed_device *device)
{
    array_each (id, command->ancestors) {
        const struct claim *ancestor = array_find(sharing->claims.held, id, *id);
        if (ancestor && claim_find(ancestor, device->gpu, device->partition) &&
            !texts_contain(waiter->ancestors, *id))
            return true;
    }
    return false;
}

/* Whether a stream of commands like this one, each beside the last, could keep the waiter out. */
static bool would_delay(const struct sharing *sharing, const struct claim *waiter,
                        const struct claim *command, const struct claimed_device *device)
{
    bool is_shared = false;
    double bytes = number_or(waiter->memory_bytes, 0) + number_or(command->memory_bytes, 0);
    array_each (claim, sharing->claims.held) {
        if (!claim->memory_bytes.known || !claim_find(claim, device->gpu, device->partition))
            continue;
        is_shared = true;
        bytes += claim->since > waiter->since ? claim->memory_bytes.value : 0;
    }
    return is_shared && (waiter->idle || bytes > number_or(device->memory_bytes, 0));
}

typedef bool device_test(const struct sharing *sharing, const struct claim *waiter,
                         const struct claimed_device *device);

static bool has_enough(const struct sharing *sharing, const struct claim *waiter, device_test *test)
{
    bool takes_any = is_outdated(sharing, waiter);
    int64_t count = 0;
    array_each (gpu, sharing->state->gpus) {
        struct claimed_device whole = {gpu->id, .memory_bytes = gpu->memory_bytes};
        bool fits = takes_any && test(sharing, waiter, &whole);
        array_each (device, waiter->devices)
            fits = fits || (text_equal(device->gpu, gpu->id) && test(sharing, waiter, device));
        count += fits;
    }
    return count >= waiter->count;
}

static bool keeps(const struct sharing *sharing, const struct claim *waiter,
                  const struct claim *command, const struct claimed_device *device)
{
    if ((!claim_find(waiter, device->gpu, device->partition) && !is_outdated(sharing, waiter)) ||
        is_outsider(sharing, waiter, command, device))
        return false;
    /* One that has too few cards left waits for a repair, and others may as well use the rest. */
    bool lets_pass = (wall_clock_ms() - waiter->since) / KEEPING_MS % 2 ||
                     (text_equal(waiter->stream, sharing->state->stream) &&
                      !has_enough(sharing, waiter, is_in_service));
    if (has_room(sharing, waiter, device))
        return !lets_pass || has_enough(sharing, waiter, has_room);
    return !lets_pass && would_delay(sharing, waiter, command, device);
}

static const struct claim *find_ahead(const struct sharing *sharing, const struct claim *command,
                                      const struct claimed_device *device)
{
    if (!command->idle && !command->memory_bytes.known)
        return NULL;
    array_each (waiter, sharing->claims.waiting) {
        if (!is_ahead(waiter, command))
            break;
        if (waiter->responsive != NO && keeps(sharing, waiter, command, device) &&
            claims_is_responsive(waiter))
            return waiter;
    }
    return NULL;
}

const struct claim *queue_find_ahead(const struct sharing *sharing, const struct claim *command,
                                     const struct claimed_device *device)
{
    struct claim ranked = *command;
    ranked.claimed_by_user = count_claimed_by(sharing->claims.held, command->uid);
    return find_ahead(sharing, &ranked, device);
}

static bool may_take(const struct sharing *sharing, const struct claim *waiter,
                     const struct claimed_device *device)
{
    return has_room(sharing, waiter, device) && !find_ahead(sharing, waiter, device);
}

bool queue_may_start(const struct sharing *sharing, struct claim *waiter)
{
    return has_enough(sharing, waiter, may_take) && claims_is_responsive(waiter);
}
