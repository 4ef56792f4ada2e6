#include "client/commands/choice.h"

#include "client/connection/locate.h"
#include "protocol/times.h"

#include <stdlib.h>
#include <unistd.h>

/* While waiting: the end of a claim is seen here, and the end of a job by asking the daemon. */
#define CLAIM_POLL_US 50000
#define ASKING_INTERVAL_MS 500

/* However short the time-out, the daemon has this long to answer. */
#define ANSWER_GRACE_MS 2000

const struct flag choice_flags[] = {
    {"--gpu", "GPU", "use this GPU, or these: A,B"},
    {"--only", NULL, "hide the other GPUs from the program"},
    {"--index", NULL, "numbers, not UUIDs, in CUDA_VISIBLE_DEVICES"},
    {0},
};

const struct flag waiting_flags[] = {
    {"--wait", NULL, "wait until the needs can be met"},
    {"--timeout", "TIME", "wait for at most this long"},
    {0},
};

static void list_refusals(const struct comparison *comparison, bool only_undecided)
{
    array_each (candidate, comparison->candidates) {
        const struct mig_instance *partition = candidate->logical.partition;
        if (candidate->refusal && (candidate->undecided || !only_undecided))
            complain_more("%s %s%s%s: %s", candidate->gpu->id, candidate->gpu->name,
                          partition ? " " : "", partition ? partition->uuid : "",
                          candidate->refusal);
    }
}

void explain_refusals(const struct comparison *comparison, bool warn)
{
    size_t fitting = comparison_count_fitting(comparison);
    bool too_few = fitting < comparison->wanted;
    bool any_undecided = false;
    array_each (candidate, comparison->candidates)
        any_undecided |= candidate->undecided;
    if (!comparison->candidates.count)
        complain("this machine has no GPU");
    else if (!fitting)
        complain("no GPU fits:");
    else if (too_few)
        complain("%zu GPUs are needed, and only %zu fit%s", comparison->wanted, fitting,
                 fitting == 1 ? "s" : "");
    else if (warn && any_undecided)
        complain("left out:");
    else
        return;

    list_refusals(comparison, !too_few);
    if (comparison_needs_wake(comparison))
        complain(WAKE_ADVICE);
    else if (any_undecided)
        complain("`whichgpu doctor` may say why that is not known");
    if (too_few)
        quit(EXIT_NO);
}

static void warn_about(const struct state *state, const struct candidate *chosen)
{
    const struct gpu *gpu = chosen->gpu;
    const struct runtime *cuda = state_cuda(state);
    if (cuda && status_is_failing(cuda->status) && driver_is(gpu->driver, "nvidia"))
        complain("CUDA is failing, so what is known of %s could not be confirmed; see `whichgpu "
                 "doctor`",
                 gpu->name);
    else if (gpu->stale && gpu->state == STATE_AWAKE) /* old facts are normal while a GPU sleeps */
        complain("what is known of %s could not be confirmed; see `whichgpu doctor`", gpu->name);
    if (gpu->health == HEALTH_DEGRADED && gpu->health_reason)
        complain("%s needs attention: %s", gpu->id, gpu->health_reason);
    if (!chosen->computes && gpu_is_exclusive(gpu) && number_or(chosen->jobs, 0) > 0)
        complain("%s has a job and its compute mode is exclusive, so CUDA will refuse it", gpu->id);
}

/* The user must be told if the choice was made without knowing the jobs and faults. */
static void warn_if_blind(const struct attempt *attempt, struct candidates chosen)
{
    bool any_nvml = false;
    array_each (candidate, chosen)
        any_nvml |= gpu_has_nvml(candidate->gpu) && candidate->gpu->state == STATE_AWAKE;
    if ((chosen.count && attempt->sample_is_overdue) ||
        (any_nvml && status_is_failing(attempt->state->sampler.status)))
        complain("jobs and health could not be checked, so the GPU may be in use; see `whichgpu "
                 "doctor`");
}

/* Counts the claims, chooses and claims, with no other process in between. */
static struct candidates choose_and_claim(struct attempt *attempt, enum purpose purpose)
{
    struct comparison *comparison = &attempt->comparison;
    struct claims claims = claims_open(purpose == TO_RUN ? CLAIMS_TAKE : CLAIMS_READ);
    if (purpose == TO_RUN)
        claims_begin(&claims);
    comparison_refuse_busy(comparison, &claims, attempt->holders);
    struct candidates chosen = {0};
    if (comparison_count_fitting(comparison) >= comparison->wanted)
        chosen = ranking_choose(comparison);
    array_each (candidate, chosen)
        array_each (part, candidate->parts)
            if (purpose == TO_RUN)
                claims_take(&claims, part->gpu->id, logical_partition_name(attempt->arena, part));
    claims_end(&claims);

    if (chosen.count && claims.error && (purpose == TO_RUN || attempt->needs.idle))
        complain("claims do not work, so another job may get the same GPU: %s", claims.error);
    if (purpose == TO_RUN && chosen.count)
        free(claims.error);
    else
        claims_close(&claims);
    return chosen;
}

static double count_all_claims(void)
{
    struct claims claims = claims_open(CLAIMS_READ);
    double count = number_or(claims_count(&claims, NULL, NULL), 0);
    claims_close(&claims);
    return count;
}

static void await_change(int64_t deadline_ms)
{
    int64_t end_ms = steady_clock_ms() + ASKING_INTERVAL_MS;
    double before = count_all_claims();
    do
        usleep(CLAIM_POLL_US);
    while (steady_clock_ms() < end_ms && steady_clock_ms() < deadline_ms &&
           count_all_claims() >= before);
}

/*
 * Gives the connection for the next attempt, or NULL. A job that waits outlasts a restart of the
 * daemon, but does not start one that was stopped.
 */
static struct connection *make_attempt(const struct arguments *arguments, struct attempt *attempt,
                                       bool is_first)
{
    struct failure failure = {0};
    if (!attempt->connection)
        attempt->connection = is_first ? daemon_connect(arguments)
                                       : locate_running(flag_text(arguments, "--socket"), &failure);
    free(failure.message);
    if (!attempt->connection) {
        attempt->outcome = DISCONNECTED;
        return NULL;
    }
    attempt_make(attempt);
    connection_retry_with(attempt->connection, NULL, NULL);
    if (attempt->outcome == ARRIVED)
        return attempt->connection;
    if ((is_first && attempt->outcome != TIMED_OUT) || attempt->outcome == OTHER_PROTOCOL)
        connection_fail(attempt->connection, attempt->outcome);
    connection_close(attempt->connection);
    return NULL;
}

static void say_waiting(const struct attempt *attempt, bool timed_out)
{
    const char *start = timed_out ? "timed out waiting" : "waiting";
    if (attempt->outcome != ARRIVED) {
        complain("%s for the daemon's answer", start);
        return;
    }
    if (attempt->comparison.wanted == 1)
        complain("%s for a GPU:", start);
    else
        complain("%s for %zu GPUs:", start, attempt->comparison.wanted);
    list_refusals(&attempt->comparison, false);
}

struct choice choice_make(const struct arguments *arguments, enum purpose purpose)
{
    int64_t timeout_ms = flag_duration_ms(arguments, "--timeout", -1);
    int64_t deadline_ms = timeout_ms < 0 ? NO_DEADLINE : steady_clock_ms() + timeout_ms;
    bool waits = timeout_ms >= 0 || flag_given(arguments, "--wait");
    struct choice choice = {.arena = arena_new(arguments->arena, struct arena)};
    const struct attempt blank = {.arena = choice.arena,
                                  .needs = needs_parse(arguments),
                                  .selector = flag_text(arguments, "--gpu"),
                                  .may_wake = purpose == TO_RUN,
                                  .deadline_ms =
                                      timeout_ms < 0 ? NO_DEADLINE : deadline_ms + ANSWER_GRACE_MS};
    selectors_split(choice.arena, blank.selector);

    struct connection *connection = NULL;
    bool was_answered = false;
    for (bool is_first = true;; is_first = false) {
        struct attempt attempt = blank;
        attempt.may_wake &= is_first;
        attempt.connection = connection;
        connection = make_attempt(arguments, &attempt, is_first);
        bool is_answered = attempt.outcome == ARRIVED;
        if (is_answered) {
            warn_if_replay(is_first && attempt.state->replay);
            choice.chosen = choose_and_claim(&attempt, purpose);
            choice.comparison = attempt.comparison;
            warn_if_blind(&attempt, choice.chosen);
            if (choice.chosen.count || !waits ||
                comparison_count_possible(&choice.comparison) < choice.comparison.wanted)
                break;
        }
        bool timed_out = steady_clock_ms() >= deadline_ms;
        if (timed_out || is_answered != was_answered)
            say_waiting(&attempt, timed_out);
        if (timed_out)
            quit(EXIT_NO);
        was_answered = is_answered;
        arena_free(choice.arena);
        await_change(deadline_ms);
    }
    connection_close(connection);
    explain_refusals(&choice.comparison, is_worth_waking(&choice.comparison));
    array_each (chosen, choice.chosen)
        warn_about(choice.comparison.allocation.state, chosen);
    return choice;
}

void choice_free(struct choice *choice)
{
    arena_free(choice->arena);
}

struct variables choice_variables(const struct arguments *arguments, const struct choice *choice)
{
    struct logical_devices devices = {0};
    array_each (chosen, choice->chosen)
        array_extend(choice->arena, &devices, chosen->parts);
    struct environment_options options = {.only = flag_given(arguments, "--only"),
                                          .by_index = flag_given(arguments, "--index"),
                                          .command = arguments->operands,
                                          .for_vulkan = choice->comparison.needs.api == API_VULKAN};
    struct environment environment =
        environment_for(&choice->comparison.allocation, devices, options);
    array_each (warning, environment.warnings)
        complain("%s", *warning);
    return environment.changes;
}
