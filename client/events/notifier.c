#include "client/events/delivery.h"

#include "base/buffer.h"
#include "client/platform/desktop.h"
#include "client/terminal/fail.h"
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

void notifier_add(struct notifier *notifier, const struct event *event, bool initial,
                  const char *body)
{
    int64_t now_ms = steady_clock_ms();
    if (now_ms - notifier->last_event_ms >= RESET_MS)
        notifier->quiet_ms = notifier->quiet_until_ms = 0;
    notifier->last_event_ms = now_ms;
    if (notifier->held_count++ == 0)
        notifier->due_ms = now_ms + GATHER_MS;

    if (notifier->holds_switch && event->type != EVENT_SWITCH)
        return;
    free(notifier->body);
    notifier->body = xstrdup(body);
    free(notifier->woken_gpu);
    notifier->woken_gpu = event->type == EVENT_WAKE ? xstrdup(event->gpu) : NULL;
    notifier->waker_pid = event->process ? event->process->pid : 0;
    notifier->title = initial ? (text_equal(event->gpu, event->active) ? "Active GPU" : "GPU state")
                      : titles[event->type] ? titles[event->type]
                                            : "GPU change";
    notifier->holds_switch = event->type == EVENT_SWITCH;
}

int64_t notifier_deadline(const struct notifier *notifier)
{
    if (!notifier->title)
        return NO_DEADLINE;
    return notifier->due_ms > notifier->quiet_until_ms ? notifier->due_ms
                                                       : notifier->quiet_until_ms;
}

/* Adds the first reason, unless the cause of the wake has said it already. */
static void add_reason(struct buffer *body, const struct notifier *notifier,
                       struct connection *connection)
{
    struct arena arena = {0};
    struct query_result result;
    query_try(&arena, connection, (struct query){.parts = SLEEP_PARTS}, NO_DEADLINE, &result);
    struct sleep_evidence evidence = sleep_evidence_of(&result);
    const struct gpu *gpu = result.stuck ? NULL : state_gpu(&evidence.state, notifier->woken_gpu);
    if (gpu && gpu->state == STATE_AWAKE) {
        const struct reason *reason = explain_gpu(&arena, &evidence, gpu).reasons.items;
        bool is_waker =
            reason->code == REASON_PROCESS && reason->process->pid == notifier->waker_pid;
        if (reason->code != REASON_UNKNOWN && !is_waker &&
            !text_contains(body->data, reason->summary))
            buffer_printf(body, ". It stays awake because %s", reason->summary);
    }
    arena_free(&arena);
}

void notifier_flush(struct notifier *notifier, struct connection *connection)
{
    if (!notifier->title)
        return;
    struct buffer body = {0};
    int others = notifier->held_count - 1;
    buffer_add_text(&body, notifier->body);
    if (others)
        buffer_printf(&body, ", and %d other change%s", others, others == 1 ? "" : "s");
    if (notifier->woken_gpu && connection)
        add_reason(&body, notifier, connection);
    if (!desktop_notify(notifier->title, body.data))
        complain("%s could not show a notification", desktop_notifier);
    buffer_free(&body);
    free(notifier->body);
    free(notifier->woken_gpu);

    int64_t quiet_ms = notifier->quiet_ms ? 2 * notifier->quiet_ms : FIRST_QUIET_MS;
    if (quiet_ms > LONGEST_QUIET_MS)
        quiet_ms = LONGEST_QUIET_MS;
    *notifier = (struct notifier){
        .quiet_ms = quiet_ms,
        .quiet_until_ms = steady_clock_ms() + quiet_ms,
        .last_event_ms = notifier->last_event_ms,
    };
}
