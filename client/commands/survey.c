#include "client/commands/survey.h"

#include "client/arguments/gpu_operand.h"
#include "client/choose/dependence.h"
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

/* NULL if the call is refused. After any other failure no more calls are made. Owns `params`. */
static void *call(struct survey *survey, const struct schema *schema, const char *method,
                  cJSON *params)
{
    cJSON *result = NULL;
    if (survey->outcome != ARRIVED && survey->outcome != REFUSED) {
        cJSON_Delete(params);
        return NULL;
    }
    survey->outcome =
        connection_try_call(survey->connection, method, params, survey->deadline_ms, &result);
    void *value = result ? codec_decode(survey->arena, schema, result) : NULL;
    cJSON_Delete(result);
    return value;
}

static bool update(struct survey *survey, const char *method, cJSON *params)
{
    const struct state *state = call(survey, &state_schema, method, params);
    survey->state = state ? state : survey->state;
    return state;
}

/* Calls `state` or `refresh` for some APIs. */
static bool update_apis(struct survey *survey, const char *method, const char *option,
                        unsigned wanted)
{
    cJSON *params = params_with(option, true);
    cJSON *names = json_set(params, "apis", cJSON_CreateArray());
    api_each (api)
        if (wanted & BIT(api))
            json_append(names, json_new_string(KEYWORD(api, api)));
    return update(survey, method, params);
}

/* A GPU's name may itself have a comma. */
static struct texts selectors_of(const struct survey *survey)
{
    struct texts selectors = {0};
    if (survey->selector && strchr(survey->selector, ',')) {
        array_each (gpu, survey->state->gpus)
            if (!selectors.count && text_contains(gpu->name, survey->selector))
                *array_add(survey->arena, &selectors) = survey->selector;
    }
    return selectors.count ? selectors : selectors_split(survey->arena, survey->selector);
}

static struct dependence find_dependence(const struct survey *survey)
{
    struct allocation allocation = allocation_read(survey->arena, survey->state, getenv);
    return dependence_of(&allocation, &survey->needs, selectors_of(survey));
}

/* The daemon can wait for an API, but not for one driver of it, so that is done by asking again. */
static void await_probes(struct survey *survey)
{
    struct dependence dependence = find_dependence(survey);
    if (dependence.awaits_driver && !survey->state->replay) {
        int64_t give_up_ms = steady_clock_ms() + DRIVER_PATIENCE_MS;
        struct arena scratch = {0};
        struct survey look = *survey;
        look.arena = &scratch;
        do {
            usleep(DRIVER_POLL_US);
            arena_free(&scratch);
        } while (update(&look, "state", NULL) && find_dependence(&look).awaits_driver &&
                 steady_clock_ms() < give_up_ms);
        arena_free(&scratch);
        survey->outcome = look.outcome;
        update(survey, "state", NULL);
        dependence = find_dependence(survey);
    }
    if (dependence.apis)
        update_apis(survey, "state", "wait", dependence.apis);
}

static bool names_partition(const struct survey *survey)
{
    return text_contains(survey->selector, "MIG-") ||
           text_contains(getenv("CUDA_VISIBLE_DEVICES"), "MIG-");
}

static bool has_partitions(const struct survey *survey)
{
    array_each (gpu, survey->state->gpus)
        if (gpu_cuda(gpu) && gpu_cuda(gpu)->instances.count)
            return true;
    return names_partition(survey);
}

/* A driver that hangs must not hold up a job that would run whatever the sample says. */
static bool sample_briefly(struct survey *survey)
{
    int64_t give_up_ms = steady_clock_ms() + SAMPLE_PATIENCE_MS;
    if (survey->sample_is_overdue)
        return false;
    if (give_up_ms >= survey->deadline_ms ||
        (survey->outcome != ARRIVED && survey->outcome != REFUSED))
        return update(survey, "jobs", NULL);
    cJSON *result = NULL;
    enum outcome outcome = connection_try_optional(survey->connection, "jobs", give_up_ms, &result);
    survey->sample_is_overdue = outcome == TIMED_OUT;
    survey->outcome = survey->sample_is_overdue ? REFUSED : outcome;
    if (outcome == ARRIVED)
        survey->state = DECODE(survey->arena, state, result);
    cJSON_Delete(result);
    return outcome == ARRIVED;
}

/* `jobs` costs less than `live`, but has neither free memory nor MIG partitions. */
static bool sample(struct survey *survey)
{
    /* Only a sample tells which card has a partition that CUDA does not list. */
    if (!find_dependence(survey).needs_sample && !names_partition(survey))
        return true;
    if (survey->needs.free_bytes > 0 || has_partitions(survey))
        return update(survey, "live", NULL);
    return survey->needs.idle ? update(survey, "jobs", NULL) : sample_briefly(survey);
}

static bool any_selector_needs_wake(const struct survey *survey)
{
    struct texts selectors = selectors_of(survey);
    array_each (selector, selectors)
        if (selector_needs_wake(survey->arena, survey->state, *selector))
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

static void compare(struct survey *survey)
{
    struct allocation allocation = allocation_read(survey->arena, survey->state, getenv);
    struct texts selectors = selectors_of(survey);
    struct named_list named = {0};
    if (any_selector_needs_wake(survey))
        fail(EXIT_NO, "which GPU is '%s' is not known: " WAKE_ADVICE, survey->selector);
    array_each (selector, selectors)
        *array_add(survey->arena, &named) = resolve(&allocation, *selector, survey->needs.count);
    survey->comparison = named.count ? compare_named(allocation, survey->needs, named)
                                     : compare_all(allocation, survey->needs, EACH_PARTITION);
}

/* False once the daemon has stopped answering. A refusal only leaves the last State in place. */
static bool sample_and_compare(struct survey *survey)
{
    bool is_sampled = sample(survey);
    if (survey->outcome != ARRIVED && survey->outcome != REFUSED)
        return false;
    compare(survey);
    survey->comparison.is_unsampled = !is_sampled;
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

static bool needs_holders(const struct comparison *comparison)
{
    size_t fitting = 0;
    array_each (candidate, comparison->candidates) {
        if (!candidate->refusal && gpu_is_exclusive(candidate->gpu))
            return true;
        array_each (other, comparison->candidates)
            fitting += other < candidate && !other->refusal && !candidate->refusal &&
                       other->gpu->kind == candidate->gpu->kind;
    }
    return fitting;
}

/* No GPU need be woken if one that is awake fits, also with its present jobs. */
static bool wants_wake(const struct survey *survey)
{
    struct comparison trial = survey->comparison;
    trial.candidates = (struct candidates){0};
    array_extend(survey->arena, &trial.candidates, survey->comparison.candidates);
    usage_judge(&trial, &(struct claims){.fd = -1}, survey->holders);
    return survey->may_wake && is_worth_waking(&trial);
}

static bool judge(struct survey *survey)
{
    unsigned needed = survey->needs.api ? BIT(survey->needs.api) | BIT(API_CUDA) : EVERY_API;
    if (survey->may_wake && any_selector_needs_wake(survey))
        update_apis(survey, "refresh", "wake", BIT(API_CUDA));
    if (!sample_and_compare(survey))
        return false;
    if (wants_wake(survey))
        update_apis(survey, "refresh", "wake", needed);
    else if (may_gain_by_waiting(&survey->comparison))
        update_apis(survey, "state", "wait", needed);
    else
        return true;
    return sample_and_compare(survey);
}

void survey_take(struct survey *survey)
{
    if (!update_apis(survey, "state", "wait", 0))
        return;
    await_probes(survey);
    if (survey->outcome != ARRIVED || !judge(survey))
        return;
    if (!survey->sample_is_overdue && needs_holders(&survey->comparison)) {
        const struct holders *holders = call(survey, &holders_schema, "who", NULL);
        survey->holders = holders ? holders->processes : survey->holders;
    }
    if (survey->outcome == REFUSED)
        survey->outcome = ARRIVED;
}
