/* Where `watch` can send events, other than a terminal: --notify, --exec and --waybar. */
#pragma once

#include "client/connection/query.h"
#include "protocol/event.h"

/* Turns events into few notifications, however fast they come. */
struct notifier {
    const char *title; /* of the notification that is waiting; NULL if none is */
    char *body;
    char *woken_gpu; /* if it is about a wake */
    int64_t waker_pid;
    bool holds_switch;
    int held_count;
    int64_t due_ms;         /* when to show it, on the steady clock */
    int64_t quiet_until_ms; /* nothing is shown before this */
    int64_t quiet_ms;       /* how long the last quiet time was */
    int64_t last_event_ms;
};

void notifier_add(struct notifier *notifier, const struct event *event, bool initial,
                  const char *body);

/* When notifier_flush should be called; NO_DEADLINE if nothing is waiting. */
int64_t notifier_deadline(const struct notifier *notifier);

/* It asks the daemon what keeps a woken GPU awake, unless `connection` is NULL. */
void notifier_flush(struct notifier *notifier, struct connection *connection);

/*
 * Runs `command` with sh, with the event on standard input and in WHICHGPU_* variables. Returns its
 * exit status. SIGPIPE must be ignored, because the command need not read its input.
 */
int hook_run(const char *command, const cJSON *event);

/* Waybar's JSON, which the caller deletes. `evidence` is NULL while there is no daemon. */
cJSON *waybar_module(const struct sleep_evidence *evidence, const char *template);

/* Whether it shows reasons that can change without an event, and so must be renewed. */
bool waybar_needs_renewing(const struct state *state);
