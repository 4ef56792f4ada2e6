#include "client/arguments/gpu_operand.h"
#include "client/arguments/suggest.h"
#include "client/commands/ask_events.h"
#include "client/render/event.h"
#include "client/render/overview.h"
#include "protocol/times.h"

#include <string.h>
#include <strings.h>

#define JOBS_PERIOD_MS 500
#define FIRST_ANSWER_MS 3000 /* the first sample counts, however short the time-out is */
#define UNANNOUNCED_MS 1500  /* a change that has lasted this long will have no event */

enum test { IS_ACTIVE, IS_AWAKE, IS_ASLEEP, IS_PRESENT, IS_MODE, IS_BUSY, IS_IDLE, IS_EVENT };

struct condition {
    enum test test;
    const char *selector;
    enum mode mode;
    enum event_type type;
};

static const char *const test_names[] = {
    [IS_ACTIVE] = "active", [IS_AWAKE] = "awake", [IS_ASLEEP] = "asleep", [IS_PRESENT] = "present",
    [IS_MODE] = "mode",     [IS_BUSY] = "busy",   [IS_IDLE] = "idle",
};

static struct condition parse_condition(struct arena *arena, const char *text)
{
    char *value = arena_text(arena, text);
    const char *name = strsep(&value, "=");
    if (!value) {
        for (size_t i = 0; i < IS_MODE; i++)
            if (strcasecmp(name, test_names[i]) == 0)
                fail(EXIT_USAGE, "'%s' needs a GPU, as in %s=discrete", name, test_names[i]);
        return (struct condition){IS_EVENT, .type = event_type_parse(name)};
    }
    enum test test = (enum test)choice_parse("condition", name, test_names, COUNT(test_names));
    if (test != IS_MODE)
        return (struct condition){test, selector_checked(value),
                                  .type = test == IS_BUSY   ? EVENT_BUSY
                                          : test == IS_IDLE ? EVENT_IDLE
                                                            : EVENT_UNKNOWN};
    int index = choice_parse("mode", value, mode_schema.keywords + 1, mode_schema.count - 1);
    return (struct condition){test, .mode = (enum mode)(index + 1)};
}

static bool gpu_passes(enum test test, const struct gpu *gpu)
{
    if (test == IS_BUSY || test == IS_IDLE)
        return gpu->busy == tristate_of(test == IS_BUSY) && gpu_works(gpu);
    return test == IS_PRESENT || (test == IS_ACTIVE && gpu->active) ||
           (test == IS_AWAKE && gpu->state == STATE_AWAKE) ||
           (test == IS_ASLEEP && (gpu->state == STATE_ASLEEP || gpu->state == STATE_OFF));
}

static bool holds(const struct condition *condition, struct gpus gpus, enum mode mode)
{
    if (!condition->selector)
        return condition->test == IS_MODE && mode == condition->mode;
    struct arena arena = {0};
    struct gpus matches = selector_match(&arena, gpus, condition->selector);
    array_remove_if(gpu, matches, !gpu_passes(condition->test, gpu));
    arena_free(&arena);
    return matches.count > 0;
}

/* The event itself is checked, because the condition may be over by the time a new State comes. */
static bool is_met_by(const struct condition *condition, struct known_gpus *known,
                      struct received *received)
{
    const struct event *event = received->event;
    if (condition->test == IS_EVENT && event->type == condition->type)
        return true;
    event_warn_if_gap(received);
    known_gpus_apply(known, event);
    return holds(condition, known->gpus, event->mode);
}

static bool await(const struct condition *condition, struct subscription *subscription,
                  struct known_gpus *known, int64_t deadline_ms)
{
    enum news news = NEWS_STATE;
    for (bool first = true; news != NEWS_TIMED_OUT; first = false) {
        const struct state *state = subscription->state.state;
        if (news == NEWS_STATE)
            known_gpus_reset(known, state->gpus);
        if ((news == NEWS_STATE && holds(condition, state->gpus, state->mode)) ||
            (news == NEWS_EVENT && is_met_by(condition, known, &subscription->event)))
            return true;
        /* A probe finds names and CUDA numbers without an event. */
        if ((first || news == NEWS_EVENT) && condition->test != IS_EVENT)
            subscription_query(subscription, (struct query){.wait = true});

        /* Past events count however short the time-out is. A restart is awaited only briefly. */
        int64_t soon_ms = steady_clock_ms() + PATIENCE_MS;
        bool is_soon = state ? subscription->seq < state->seq : soon_ms < deadline_ms;
        news = ask_news(subscription, is_soon ? soon_ms : deadline_ms);
    }
    return false;
}

static bool is_about_jobs(const struct condition *condition)
{
    return condition->type == EVENT_BUSY || condition->type == EVENT_IDLE;
}

static bool is_announced(const struct condition *condition, struct known_gpus *known,
                         struct received *received)
{
    const struct event *event = received->event;
    event_warn_if_gap(received);
    known_gpus_learn(known, event);
    if (event->type != condition->type || !condition->selector)
        return event->type == condition->type;
    struct arena arena = {0};
    struct gpus matches = selector_match(&arena, known->gpus, condition->selector);
    const struct gpu *gpu = array_find(matches, id, event->gpu);
    bool found = gpu && gpu->health != HEALTH_FAILED;
    arena_free(&arena);
    return found;
}

/*
 * Asking again and again keeps the sampler up. After the first answer the events decide, since a
 * short job or pause makes none.
 */
static bool await_jobs(const struct condition *condition, struct subscription *subscription,
                       struct known_gpus *known, int64_t deadline_ms)
{
    int64_t now_ms = steady_clock_ms();
    int64_t patient_ms = now_ms + FIRST_ANSWER_MS;
    int64_t ask_ms = now_ms, held_since_ms = 0, connected_ms = now_ms;
    known_gpus_reset(known, subscription->state.state->gpus);
    for (bool answered = false; now_ms < deadline_ms || (!answered && now_ms < patient_ms);) {
        if (now_ms >= ask_ms) {
            subscription_query(
                subscription,
                (struct query){BIT(PART_JOBS), .must_know = condition->type == EVENT_IDLE});
            ask_ms = now_ms + JOBS_PERIOD_MS;
        }
        enum news news =
            ask_news(subscription, answered && deadline_ms < ask_ms ? deadline_ms : ask_ms);
        now_ms = steady_clock_ms();
        connected_ms = subscription->connection ? now_ms : connected_ms;
        if (now_ms - connected_ms >= PATIENCE_MS)
            return false;
        if (news == NEWS_EVENT && is_announced(condition, known, &subscription->event))
            return true;
        if (news != NEWS_STATE)
            continue;

        const struct state *state = subscription->state.state;
        known_gpus_reset(known, state->gpus);
        bool held = holds(condition, state->gpus, state->mode);
        held_since_ms = !held ? 0 : held_since_ms ? held_since_ms : now_ms;
        if (held && (!answered || now_ms - held_since_ms >= UNANNOUNCED_MS))
            return true;
        answered |= subscription->seq >= state->seq;
    }
    return false;
}

static void explain_unknown_jobs(struct arena *arena, const struct condition *condition,
                                 const struct state *state)
{
    overview_warn_if_unsampled(state);
    if (!condition->selector || status_is_failing(state->sampler.status))
        return;
    struct gpus matches = selector_match(arena, state->gpus, condition->selector);
    array_each (gpu, matches)
        if (gpu->busy == UNKNOWN)
            complain("it is not known whether %s has a job", gpu->id);
}

static int run(const struct arguments *arguments)
{
    struct condition condition = parse_condition(arguments->arena, arguments->operands[0]);
    int64_t timeout_ms = flag_duration_ms(arguments, "--timeout", -1);
    int64_t deadline_ms = timeout_ms < 0 ? NO_DEADLINE : steady_clock_ms() + timeout_ms;

    struct subscription subscription = {.detects_freeze = true};
    struct known_gpus known = {0};
    ask_subscribe(arguments, &subscription);
    condition.selector =
        ask_card_of_partition(arguments->arena, subscription.connection, condition.selector);
    if (condition.selector)
        condition.selector =
            selector_in_job(arguments->arena, subscription.state.state, condition.selector);
    bool met = (is_about_jobs(&condition) ? await_jobs : await)(&condition, &subscription, &known,
                                                                deadline_ms);
    if (!subscription.connection)
        fail(EXIT_DAEMON, "the daemon went away while waiting for %s", arguments->operands[0]);
    if (!met) {
        /* A time-out means "no" only if the daemon still answers. */
        cJSON_Delete(ask_json(subscription.connection, "status", NULL));
        if (is_about_jobs(&condition))
            explain_unknown_jobs(arguments->arena, &condition, subscription.state.state);
        complain("timed out waiting for %s", arguments->operands[0]);
    } else if (arguments->json) {
        print_json_and_free(ask_json(subscription.connection, "state", NULL));
    }
    subscription_close(&subscription);
    arena_free(&known.arena);
    return met ? EXIT_YES : EXIT_NO;
}

static const struct flag flags[] = {
    {"--timeout", "TIME", "give up after this time, with exit status 1"},
    {"--since", "SEQ", "also count past events after this sequence number"},
    {0},
};

const struct command wait_command = {
    .name = "wait",
    .summary = "Wait for an event, or until a condition is true",
    .operands = "CONDITION",
    .details = "CONDITION is an event type, such as switch or wake, or one of active=GPU,\n"
               "awake=GPU, asleep=GPU, busy=GPU, idle=GPU, present=GPU and mode=MODE. If\n"
               "it is already true, this returns at once. The GPU need not exist yet.\n",
    .flags = {flags},
    .run = run,
};
