/* Events in words. `gpus` gives the names behind ids. */
#pragma once

#include "client/connection/received.h"

/* What happened, and why. It may hold control characters. It lives as long as the event. */
NEVER_NULL const char *event_describe(struct received *received, struct gpus gpus);

/* One line: as JSON, by `template`, or else for people. */
void event_print(struct received *received, struct gpus gpus, bool json, const char *template);

/* An indented line, without the time or the cause that it shares with its headline. */
void event_print_side_effect(struct received *received, struct gpus gpus,
                             const struct event *headline);

/* If the event is a gap, says so on standard error. */
void event_warn_if_gap(struct received *received);

/* Where there is no display, nothing switches when a failed card stops being the active one. */
bool event_is_switch(const struct event *event);
