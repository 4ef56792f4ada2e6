/* Finds the likely cause of a change among the other things that have just happened. */
#pragma once

#include "daemon/core/account.h"
#include "protocol/fact.h"

enum cause {
    CAUSE_NONE,
    /* Of each of these, the latest is remembered. */
    CAUSE_ADDED,
    CAUSE_REMOVED,
    CAUSE_DRIVER,
    CAUSE_DISPLAY,
    CAUSE_ON_OR_OFF,
    CAUSE_SETTING,
    CAUSE_PROFILE,
    CAUSE_SOURCE,
    CAUSE_SWITCH,
    CAUSE_REFRESH,
    CAUSE_RESUME,
    /* These are looked up in the scans. */
    CAUSE_NEW_HOLDER,
    CAUSE_LAST_HOLDER,
    CAUSE_DEMAND,
    CAUSE_LIGHTING,
    CAUSE_MUX,
    CAUSE_COUNT,
};

struct happening {
    const char *words;
    const char *gpu; /* NULL if it concerns the whole machine */
    int64_t at_ms;
};

struct causes {
    struct happening latest[CAUSE_COUNT];
};

/* Copies all that `causes` points to into `arena`. */
void causes_move(struct arena *arena, struct causes *causes);

/* Gives each event of one scan its cause. `before` may be NULL. */
void causes_explain_scan(struct arena *arena, struct causes *causes, struct events events,
                         const struct scan *before, const struct scan *after,
                         const struct suspects *suspects, int64_t now_ms);

/* Why a probe that this scan calls for may find something new; NULL if nothing suggests why. */
const char *causes_for_probe(const struct causes *causes, int64_t now_ms);

/* Gives each event of one probe its cause. `before` and `after` are its runtime's answers. */
void causes_explain_probe(struct arena *arena, struct events events,
                          const struct probe_outcome *before, const struct probe_outcome *after,
                          const char *expected_cause);

/* phrases.c: puts a change into the words of a cause. Each gives NULL if there is none such. */

/* "driver updated from 1.0 to 1.1" */
const char *phrase_update(struct arena *arena, const char *from, const char *to);
const char *phrase_driver(struct arena *arena, const struct driver *from, const struct driver *to);

/* A built-in panel is never plugged in, so it does not count. */
const char *phrase_displays(struct arena *arena, struct displays from, struct displays to);

/* "power profile changed to performance" */
const char *phrase_setting(struct arena *arena, const char *name, const char *from, const char *to);

/* A switch because a display that stays connected was turned on or off, as a lid does. */
const char *phrase_lighting(struct arena *arena, const struct scan *before,
                            const struct scan *after, const struct event *event);
