/* Turns events into few notifications, however fast they come. */
#pragma once

#include "client/connection/subscription.h"
#include "client/events/filter.h"
#include "client/events/lingering.h"

/* Events that wait to be shown as one notification. */
struct held_events {
    const char *title; /* NULL if there are none */
    char *body;
    int importance, count;
    char *woken_gpu; /* if it is about a wake */
    int64_t waker_pid;
    int64_t due_ms;
};

/* Set the first two members. Times are on the steady clock. */
struct notifier {
    void (*show)(const char *title, const char *body);
    const struct filter *filter; /* without types, the usual notifications are shown */

    struct held_events held;
    int64_t quiet_until_ms; /* no event is shown before this */
    int64_t quiet_ms;       /* how long the last quiet time was */
    int64_t last_event_ms;
    struct lingering lingering;
};

/* Takes all news, whatever the filter. */
void notifier_note(struct notifier *notifier, enum news news, const struct event *event);

/* Takes an event that has passed the filter, and what happened in words. */
void notifier_add(struct notifier *notifier, const struct event *event, bool initial,
                  const char *words);

/* When notifier_show_due should be called; NO_DEADLINE if nothing is waiting. */
int64_t notifier_deadline(const struct notifier *notifier);

/* Both ask the daemon what keeps a GPU awake, unless `connection` is NULL. */
void notifier_show_due(struct notifier *notifier, struct connection *connection);
void notifier_finish(struct notifier *notifier, struct connection *connection);
