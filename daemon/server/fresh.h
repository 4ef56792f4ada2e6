/* Calls that need jobs and health as they are now: each waits for a sample, and then goes on. */
#pragma once

#include "daemon/pipeline.h"
#include "daemon/server/rpc.h"
#include "daemon/sources/sources.h"

enum fresh_purpose { FRESH_JOBS, FRESH_WHO, FRESH_WHO_BRIEF, FRESH_LIVE, FRESH_LIVE_WAKING };

struct fresh_calls {
    const struct pipeline *pipeline;
    struct sources *sources;
    void (*proceed)(struct daemon *daemon, struct call *call, enum fresh_purpose purpose);
    struct daemon *daemon;

    struct list calls;
    bool reviewing, changed;
};

/* Set the first four members before. */
void fresh_init(struct fresh_calls *fresh);

/* With the parameter `wait`, the probes that are due come first. */
void fresh_add(struct fresh_calls *fresh, struct call *call, enum fresh_purpose purpose);

/* Call it after each scan, look at the holders, sample and publication. */
void fresh_review(struct fresh_calls *fresh);
