/* Plays a recording at its own pace, or a bug report, in place of the machine. */
#pragma once

#include "daemon/capture/recording.h"
#include "daemon/core/core.h"

#include <uv.h>

struct replay {
    /* Called with the facts that are due. */
    void (*played)(void *context, struct facts facts);
    void *context;

    bool is_report;
    struct core *core; /* in the state that the report describes, until it is taken */

    struct buffer text;
    struct recording_reader reader;
    struct arena arena;
    const struct recorded *next; /* NULL once all have been played */
    uv_timer_t timer;
    int64_t started_ms;
};

/* Reads and checks all of it. NULL, or why it cannot be played, which the caller frees. */
char *replay_load(struct replay *replay, const char *path);

/* Of a report, which has nothing to play after that. */
struct core *replay_take_core(struct replay *replay);

/* Set the first two members before. */
void replay_start(struct replay *replay, uv_loop_t *loop);
void replay_stop(struct replay *replay);
void replay_free(struct replay *replay);
