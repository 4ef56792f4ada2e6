#include "client/commands/attempt.h"

#include "client/arguments/gpu_operand.h"
#include "client/choose/awaited.h"
#include "client/platform/lineage.h"
#include "protocol/times.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DRIVER_POLL_US 10000
#define DRIVER_PATIENCE_MS MINUTE_MS
#define SAMPLE_PATIENCE_MS (3 * SECOND_MS) /* for a sample that no need depends on */

const struct state *ask_after_wake(struct arena *arena, struct connection *connection,
                                   const struct state *state)
{
    struct state *fresh = TRY_ASK(arena, connection, state, "refresh", params_with("wake", true));
    return fresh ? fresh : state;
}

struct texts selectors_split(struct arena *arena, const char *text)
{
    struct texts selectors = {0};
    for (char *rest = arena_text(arena, text); rest;) {
        const char *selector = text_trim(strsep(&rest, ","));
        if (*selector || (!rest && !selectors.count))
            *array_add(arena, &selectors) = selector_checked(selector);
    }
    return selectors;
}

bool is_worth_waking(const struct comparison *comparison)
{
    return comparison_needs_wake(comparison) && !comparison_prefers_awake(comparison);
}

/* A refusal only leaves the last State in place. After any other failure no more calls are made. */
static bool may_call(const struct attempt *attempt)
{
    return attempt->outcome == ARRIVED || attempt->outcome == REFUSED;
}

/* False if the daemon gave no answer, or one that lacks something. */
static bool update(struct attempt *attempt, struct query query)
{
    struct query_result *result = arena_new(attempt->arena, struct query_result);
    if (may_call(attempt))
        attempt->outcome =
            query_try(attempt->arena, attempt->connection, query, attempt->deadline_ms, result);
    if (attempt->outcome != ARRIVED)
        return false;
    attempt->state = &result->state;
    attempt->is_systems |= result->status && result->status->system;
    attempt->holders = result->who ? result->who->processes : attempt->holders;
    return !result->stuck;
}

/* Calls `state` or `refresh` for some APIs. */
static void update_apis(struct attempt *attempt, const char *method, const char *option,
                        unsigned wanted)
{
    if (!may_call(attempt))
        return;
    cJSON *params = params_with(option, true);
    cJSON *names = json_set(params, "apis", cJSON_CreateArray());
    api_each (api)
        if (wanted & BIT(api))
            json_append(names, json_new_string(KEYWORD(api, api)));
    cJSON *result = NULL;
    attempt->outcome =
        connection_try_call(attempt->connection, method, params, attempt->deadline_ms, &result);
    if (result)
        attempt->state = DECODE(attempt->arena, state, result);
    cJSON_Delete(result);
}

/* A GPU's name may itself have a comma. */
static struct texts selectors_of(const struct attempt *attempt)
{
    struct texts selectors = {0};
    if (attempt->selector && strchr(attempt->selector, ',')) {
        array_each (gpu, attempt->state->gpus)
            if (!selectors.count && text_contains(gpu->name, attempt->selector))
                *array_add(attempt->arena, &selectors) = attempt->selector;
    }
    return selectors.count ? selectors : selectors_split(attempt->arena, attempt->selector);
}

static struct awaited find_awaited(const struct attempt *attempt)
{
    struct allocation allocation = allocation_read(attempt->arena, attempt->state, getenv);
    return awaited_by(&allocation, &attempt->needs, selectors_of(attempt));
}

/* The daemon can wait for an API, but not for one driver of it, so that is done by asking again. */
static void await_probes(struct attempt *attempt)
{
    struct awaited awaited = find_awaited(attempt);
    if (awaited.driver && !attempt->state->replay) {
        int64_t give_up_ms = steady_clock_ms() + DRIVER_PATIENCE_MS;
        struct arena scratch = {0};
        struct attempt look = *attempt;
        look.arena = &scratch;
        do {
            usleep(DRIVER_POLL_US);
            arena_free(&scratch);
        } while (update(&look, (struct query){0}) && find_awaited(&look).driver &&
                 steady_clock_ms() < give_up_ms);
        arena_free(&scratch);
        attempt->outcome = look.outcome;
        update(attempt, (struct query){0});
        awaited = find_awaited(attempt);
    }
    update_apis(attempt, "state", "wait", awaited.apis);
}

static bool names_partition(const struct attempt *attempt)
{
    return text_contains(attempt->selector, "MIG-") ||
           text_contains(getenv("CUDA_VISIBLE_DEVICES"), "MIG-");
}

static bool has_partitions(const struct attempt *attempt)
{
    array_each (gpu, attempt->state->gpus)
        if (gpu_cuda(gpu) && gpu_cuda(gpu)->instances.count)
            return true;
    return names_partition(attempt);
}

/* False if a sample is needed and the daemon could not take it. */
static bool sample(struct attempt *attempt)
{
    struct awaited awaited = find_awaited(attempt);
    /* Only a sample tells which card has a partition that CUDA does not list. */
    if (!awaited.sample && !awaited.holders && !names_partition(attempt))
        return true;
    if (attempt->sample_is_overdue)
        return false;
    bool needs_figures = attempt->needs.free_bytes > 0 || has_partitions(attempt);
    /* Among cards in use, free memory decides. Whose a job is tells what is left of a claim. */
    bool needs_holders = awaited.holders || attempt->needs.free_bytes > 0 ||
                         (attempt->needs.idle && getenv(CLAIM_VARIABLE));
    bool compares_memory = awaited.holders && !attempt->needs.idle;
    struct query query = {BIT(needs_figures || compares_memory ? PART_LIVE : PART_JOBS) |
                              (needs_holders ? BIT(PART_WHO) : 0),
                          .must_know = needs_room(&attempt->needs)};
    /* A driver that hangs must not hold up a job that would run whatever the sample says. */
    if (!needs_figures && !query.must_know)
        query.timeout_ms = SAMPLE_PATIENCE_MS;
    bool is_sampled = update(attempt, query);
    attempt->sample_is_overdue = !is_sampled && attempt->outcome == ARRIVED;
    return is_sampled;
}

static bool any_selector_needs_wake(const struct attempt *attempt)
{
    struct texts selectors = selectors_of(attempt);
    array_each (selector, selectors)
        if (selector_needs_wake(attempt->arena, attempt->state, *selector))
            return true;
    return false;
}

/* With a count, a selector may name several GPUs to choose among. */
static struct named resolve(const struct allocation *allocation, const char *selector, bool counts)
{
    struct named named = {.devices = allocation_match(allocation, selector)};
    if (named.devices.count > 1 && !counts)
        fail(EXIT_USAGE, "several UUIDs begin with '%s'; give more of one", selector);
    if (named.devices.count)
        return named;
    if (counts)
        named.gpus = gpus_select(allocation->arena, allocation->state, selector);
    else
        *array_add(allocation->arena, &named.gpus) =
            *gpus_select_one(allocation->arena, allocation->state, selector);
    return named;
}

static void compare(struct attempt *attempt)
{
    struct allocation allocation = allocation_read(attempt->arena, attempt->state, getenv);
    struct texts selectors = selectors_of(attempt);
    struct named_list named = {0};
    /* A GPU that was there when the wait began may come back, as after a reset. */
    array_each (selector, selectors) {
        if (attempt->has_waited && !allocation_match(&allocation, *selector).count &&
            !selector_match(attempt->arena, attempt->state->gpus, *selector).count) {
            attempt->comparison = (struct comparison){allocation, attempt->needs, .wanted = 1};
            return;
        }
    }
    if (any_selector_needs_wake(attempt))
        fail(EXIT_NO, "which GPU is '%s' is not known: " WAKE_ADVICE, attempt->selector);
    array_each (selector, selectors)
        *array_add(attempt->arena, &named) = resolve(&allocation, *selector, attempt->needs.count);
    attempt->comparison = named.count ? compare_named(allocation, attempt->needs, named)
                                      : compare_all(allocation, attempt->needs, EACH_PARTITION);
}

/* False once the daemon has stopped answering. */
static bool sample_and_compare(struct attempt *attempt)
{
    bool is_sampled = sample(attempt);
    if (!may_call(attempt))
        return false;
    compare(attempt);
    attempt->comparison.is_unsampled = !is_sampled;
    return true;
}

/* Whether probes that were not waited for could still make enough GPUs fit. */
static bool may_gain_by_waiting(const struct comparison *comparison)
{
    array_each (candidate, comparison->candidates)
        if (candidate->undecided)
            return comparison_count_fitting(comparison) < comparison->wanted;
    return false;
}

/* No GPU need be woken if one that is awake fits, also with its present jobs. */
static bool wants_wake(const struct attempt *attempt)
{
    struct comparison trial = comparison_copy(&attempt->comparison);
    comparison_refuse_busy(&trial, &(struct sharing){attempt->state, .holders = attempt->holders},
                           &(struct claim){0});
    return attempt->may_wake && is_worth_waking(&trial);
}

static bool judge(struct attempt *attempt)
{
    unsigned needed = attempt->needs.api ? BIT(attempt->needs.api) | BIT(API_CUDA) : EVERY_API;
    if (attempt->may_wake && any_selector_needs_wake(attempt))
        update_apis(attempt, "refresh", "wake", BIT(API_CUDA));
    if (!sample_and_compare(attempt))
        return false;
    if (wants_wake(attempt))
        update_apis(attempt, "refresh", "wake", needed);
    else if (may_gain_by_waiting(&attempt->comparison))
        update_apis(attempt, "state", "wait", needed);
    else
        return true;
    return sample_and_compare(attempt);
}

void attempt_make(struct attempt *attempt)
{
    /* Usually no probe is running, and then there is no need to work out which ones matter. */
    bool is_probed = update(attempt, (struct query){attempt->waits ? BIT(PART_STATUS) : 0,
                                                    .wait = true, .timeout_ms = 1});
    if (attempt->outcome == ARRIVED && (!is_probed || find_awaited(attempt).driver))
        await_probes(attempt);
    if (attempt->outcome == ARRIVED && judge(attempt))
        attempt->outcome = ARRIVED;
}
