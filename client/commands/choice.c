#include "client/commands/choice.h"

#include "client/commands/claiming.h"
#include "client/commands/waiter.h"
#include "client/platform/keeper.h"
#include "protocol/times.h"

#define NO_CLAIM_MESSAGE "claims do not work, and --idle and --min-free depend on them: %s"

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
    if (!chosen->computes && gpu_is_exclusive(gpu) && number_or(chosen->load.jobs, 0) > 0)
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

static void make_attempt(struct waiter *waiter, struct attempt *attempt, bool is_first)
{
    if (is_first)
        waiter->connection = daemon_connect(waiter->arguments);
    else if (!waiter->connection)
        waiter_reconnect(waiter);
    attempt->connection = waiter->connection;
    attempt->outcome = attempt->connection ? ARRIVED : DISCONNECTED;
    if (!attempt->connection)
        return;
    attempt_make(attempt);
    connection_retry_with(attempt->connection, NULL, NULL);
    waiter->is_systems |= attempt->is_systems;
    if (attempt->outcome == ARRIVED)
        return;
    bool may_return = attempt->waits && attempt->outcome == DISCONNECTED;
    if (is_first && attempt->outcome != TIMED_OUT && !may_return)
        connection_fail(attempt->connection, attempt->outcome);
    waiter_disconnect(waiter, attempt->outcome);
}

enum obstacle { NO_OBSTACLE, NO_DAEMON, CARDS_IN_USE, CARDS_UNFIT, NO_CLAIM };

static void say_waiting(const struct decision *decision, enum obstacle obstacle, bool timed_out)
{
    const struct comparison *comparison = &decision->comparison;
    const char *start = timed_out ? "timed out waiting" : "waiting";
    if (obstacle == NO_DAEMON)
        complain("%s for the daemon's answer", start);
    else if (obstacle == NO_CLAIM)
        complain("%s until a claim can be taken: %s", start, decision->error);
    else if (comparison->wanted == 1)
        complain("%s for a GPU:", start);
    else
        complain("%s for %zu GPUs:", start, comparison->wanted);
    if (obstacle == CARDS_IN_USE || obstacle == CARDS_UNFIT)
        list_refusals(comparison, false);
}

static enum obstacle decide(struct decision *decision, enum purpose purpose,
                            struct claim_file *file)
{
    const struct attempt *attempt = decision->attempt;
    const struct comparison *comparison = &decision->comparison;
    if (attempt->outcome != ARRIVED)
        return NO_DAEMON;
    decision->sharing = (struct sharing){attempt->state, .holders = attempt->holders};
    /* One that will only wait leaves the turn to the others. */
    bool is_worth_a_turn = purpose == TO_RUN && !attempt->waits;
    if ((is_worth_a_turn || decision_choose(decision)) && purpose == TO_RUN)
        decision_claim(decision, file);
    warn_if_blind(attempt, decision->chosen);
    if (decision->error && needs_room(&attempt->needs))
        return NO_CLAIM;
    if (decision->chosen.count)
        return NO_OBSTACLE;
    return comparison_count_possible(comparison) < comparison->wanted ? CARDS_UNFIT : CARDS_IN_USE;
}

static void keep_claim(struct claim_file *file, const char *error, const struct needs *needs)
{
    if (!error && !keeper_start(file))
        error = "the process that keeps the claim could not be started";
    if (error && needs_room(needs))
        fail(EXIT_NO, NO_CLAIM_MESSAGE, error);
    if (error)
        complain("claims do not work, so another job may get the same GPU: %s", error);
}

/* Once it waits, it outlasts whatever would have made it fail at first. */
struct choice choice_make(const struct arguments *arguments, enum purpose purpose)
{
    static struct claim_file file; /* it lasts as long as the process */
    struct waiter waiter = waiter_create(arguments);
    struct choice choice = {.arena = arena_new(arguments->arena, struct arena)};
    struct attempt blank = {.arena = choice.arena,
                            .needs = needs_parse(arguments),
                            .selector = flag_text(arguments, "--gpu"),
                            .waits = waiter.deadline_ms != NO_DEADLINE ||
                                     flag_given(arguments, "--wait"),
                            .may_wake = purpose == TO_RUN,
                            .deadline_ms = waiter.answer_deadline_ms};
    struct claim command = command_describe(arguments, &blank.needs);
    command.since = waiter.since;
    selectors_split(choice.arena, blank.selector);

    struct decision decision;
    enum obstacle told = NO_OBSTACLE;
    for (;; blank.has_waited = true, blank.may_wake = false) {
        struct attempt attempt = blank;
        command.id = waiter.file.path ? waiter.file.id : command.id;
        decision = (struct decision){&attempt, .command = command};
        make_attempt(&waiter, &attempt, !blank.has_waited);
        warn_if_replay(!blank.has_waited && attempt.outcome == ARRIVED && attempt.state->replay);
        enum obstacle obstacle = decide(&decision, purpose, &file);
        if (obstacle == NO_CLAIM && !blank.has_waited)
            fail(EXIT_NO, NO_CLAIM_MESSAGE, decision.error);
        if (!obstacle || (obstacle != NO_DAEMON && !blank.waits) ||
            (obstacle == CARDS_UNFIT && !blank.has_waited))
            break;

        bool timed_out = steady_clock_ms() >= waiter.deadline_ms;
        const char *error = obstacle == NO_DAEMON || timed_out
                                ? NULL
                                : waiter_enlist(choice.arena, &waiter, decision_place(&decision));
        if (error && !blank.has_waited && purpose == TO_RUN && needs_room(&blank.needs))
            fail(EXIT_NO, NO_CLAIM_MESSAGE, error);
        if (timed_out || obstacle != told)
            say_waiting(&decision, obstacle, timed_out);
        if (timed_out) {
            waiter_leave(&waiter, decision.sharing.claims.waiting);
            quit(EXIT_NO);
        }
        told = obstacle;
        arena_free(choice.arena);
        if (waiter.connection)
            waiter_sleep(&waiter);
    }
    waiter_leave(&waiter, decision.sharing.claims.waiting);
    choice.comparison = decision.comparison;
    choice.chosen = decision.chosen;
    explain_refusals(&choice.comparison, is_worth_waking(&choice.comparison));
    if (purpose == TO_RUN)
        keep_claim(&file, decision.error, &blank.needs);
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
