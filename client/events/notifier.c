#include "client/events/notifier.h"

#include "base/buffer.h"
#include "client/terminal/units.h"
#include "protocol/times.h"

#include <stdlib.h>

#define GATHER_MS 200 /* a switch comes with a wake or a sleep: show them as one */
#define FIRST_QUIET_MS (3 * SECOND_MS)
#define LONGEST_QUIET_MS (5 * MINUTE_MS)
#define RESET_MS (2 * MINUTE_MS) /* after so long without events, the quiet time is reset */

/* Fixed texts, because some desktops read a title as markup. */
static const char *const titles[EVENT_TYPE_COUNT] = {
    [EVENT_SWITCH] = "GPU switched",     [EVENT_WAKE] = "GPU woke up",
    [EVENT_SLEEP] = "GPU went to sleep", [EVENT_ADDED] = "GPU added",
    [EVENT_REMOVED] = "GPU removed",
};

static bool is_failure(const struct event *event)
{
    return event->type == EVENT_HEALTH && event->to.health == HEALTH_FAILED;
}

/* Only those above 0 are shown without --type. */
static int importance_of(const struct event *event)
{
    return is_failure(event) ? 2 : event->type == EVENT_SWITCH;
}

static const char *title_of(const struct event *event, bool initial)
{
    if (initial)
        return text_equal(event->gpu, event->active) ? "Active GPU" : "GPU state";
    return is_failure(event)     ? "GPU failed"
           : titles[event->type] ? titles[event->type]
                                 : "GPU change";
}

void notifier_note(struct notifier *notifier, enum news news, const struct event *event)
{
    if (news == NEWS_EVENT)
        lingering_note(&notifier->lingering, event);
    else if (news == NEWS_STATE)
        notifier->lingering.review_at = 0;
}

void notifier_add(struct notifier *notifier, const struct event *event, bool initial,
                  const char *words)
{
    struct held_events *held = &notifier->held;
    int importance = importance_of(event);
    if (!importance && !initial && !notifier->filter->types)
        return;
    int64_t now_ms = steady_clock_ms();
    if (now_ms - notifier->last_event_ms >= RESET_MS || is_failure(event))
        notifier->quiet_ms = notifier->quiet_until_ms = 0;
    notifier->last_event_ms = now_ms;
    if (held->count++ == 0)
        held->due_ms = now_ms + GATHER_MS;

    if (importance < held->importance)
        return;
    held->importance = importance;
    held->title = title_of(event, initial);
    free(held->body);
    held->body = is_failure(event) && event->name && event->cause
                     ? xasprintf("%s: %s", event->name, event->cause)
                     : xstrdup(words);
    free(held->woken_gpu);
    held->woken_gpu = event->type == EVENT_WAKE ? xstrdup(event->gpu) : NULL;
    held->waker_pid = event->process ? event->process->pid : 0;
}

static int64_t held_deadline(const struct notifier *notifier)
{
    if (!notifier->held.title)
        return NO_DEADLINE;
    return notifier->held.due_ms > notifier->quiet_until_ms ? notifier->held.due_ms
                                                            : notifier->quiet_until_ms;
}

static int64_t review_deadline(const struct notifier *notifier)
{
    int64_t review_at = notifier->lingering.review_at;
    if (notifier->filter->types || review_at == INT64_MAX)
        return NO_DEADLINE;
    return steady_clock_ms() + (review_at - wall_clock_ms());
}

int64_t notifier_deadline(const struct notifier *notifier)
{
    int64_t held_ms = held_deadline(notifier), review_ms = review_deadline(notifier);
    return held_ms < review_ms ? held_ms : review_ms;
}

/* NULL if none is known, or if the GPU is no longer awake. */
static const struct reason *ask_reason(struct arena *arena, struct connection *connection,
                                       const char *id)
{
    struct query_result result;
    query_try(arena, connection, (struct query){.parts = SLEEP_PARTS}, NO_DEADLINE, &result);
    struct sleep_evidence evidence = sleep_evidence_of(&result);
    const struct gpu *gpu = result.stuck ? NULL : state_gpu(&evidence.state, id);
    if (!gpu || gpu->state != STATE_AWAKE)
        return NULL;
    const struct reason *reason = first_reasons(arena, &evidence, gpu).items;
    return reason->code == REASON_UNKNOWN ? NULL : reason;
}

static const char *because(const struct reason *reason)
{
    return reason->certain ? " because" : ", likely because";
}

/* Adds the first reason, unless the cause of the wake has said it already. */
static void add_reason(struct buffer *body, const struct held_events *held,
                       struct connection *connection)
{
    struct arena arena = {0};
    const struct reason *reason = ask_reason(&arena, connection, held->woken_gpu);
    bool is_waker = reason && reason->code == REASON_PROCESS && reason->process &&
                    reason->process->pid == held->waker_pid;
    if (reason && !is_waker && !text_contains(body->data, reason->summary))
        buffer_printf(body, ". It stays awake%s %s", because(reason), reason->summary);
    arena_free(&arena);
}

static void show_held(struct notifier *notifier, struct connection *connection)
{
    struct held_events *held = &notifier->held;
    struct buffer body = {0};
    int others = held->count - 1;
    buffer_add_text(&body, held->body);
    if (others)
        buffer_printf(&body, ", and %d other change%s", others, others == 1 ? "" : "s");
    if (held->woken_gpu && connection)
        add_reason(&body, held, connection);
    notifier->show(held->title, body.data);
    buffer_free(&body);
    free(held->body);
    free(held->woken_gpu);
    *held = (struct held_events){0};

    int64_t quiet_ms = notifier->quiet_ms ? 2 * notifier->quiet_ms : FIRST_QUIET_MS;
    notifier->quiet_ms = quiet_ms < LONGEST_QUIET_MS ? quiet_ms : LONGEST_QUIET_MS;
    notifier->quiet_until_ms = steady_clock_ms() + notifier->quiet_ms;
}

static const char *lingering_words(struct arena *arena, const struct gpu_brief *gpu, int64_t since,
                                   const struct reason *reason)
{
    const char *awake =
        arena_printf(arena, "%s has been awake for %s%s", gpu->name, gpu->since ? "" : "at least ",
                     human_duration(wall_clock_ms() - since).text);
    if (!reason)
        return arena_printf(arena, "%s. See 'whichgpu why'.", awake);
    return arena_printf(arena, "%s%s %s.", awake, because(reason), reason->summary);
}

/* Without an answer, the next news of the daemon brings another review. */
static void show_lingering(struct notifier *notifier, struct connection *connection)
{
    cJSON *json;
    notifier->lingering.review_at = INT64_MAX;
    if (!connection ||
        connection_try_call(connection, "awake", NULL, NO_DEADLINE, &json) != ARRIVED)
        return;
    struct arena arena = {0};
    const struct awake_result *now = DECODE(&arena, awake_result, json);
    cJSON_Delete(json);
    lingering_review(&notifier->lingering, now, wall_clock_ms());
    array_each (gpu, now->gpus) {
        const struct lingering_card *card = array_find(notifier->lingering.cards, gpu, gpu->gpu);
        if (!card || !card->is_overdue || !filter_includes_gpu(notifier->filter, gpu->gpu))
            continue;
        const struct reason *reason = ask_reason(&arena, connection, gpu->gpu);
        notifier->show("GPU awake on battery", lingering_words(&arena, gpu, card->since, reason));
    }
    arena_free(&arena);
}

void notifier_show_due(struct notifier *notifier, struct connection *connection)
{
    if (review_deadline(notifier) <= steady_clock_ms())
        show_lingering(notifier, connection);
    if (held_deadline(notifier) <= steady_clock_ms())
        show_held(notifier, connection);
}

void notifier_finish(struct notifier *notifier, struct connection *connection)
{
    if (notifier->held.title)
        show_held(notifier, connection);
    arena_free(&notifier->lingering.arena);
}
