/* Events for clients: as they happen, and from the history. Each once, or a `gap` in its place. */
#pragma once

#include "daemon/pipeline.h"
#include "daemon/server/rpc.h"

struct subscriptions {
    const struct pipeline *pipeline;
    struct archive archive;
    struct list list;
    size_t count;
};

void subscriptions_init(struct subscriptions *all, const struct pipeline *pipeline);

/* The method `subscribe`. */
void subscriptions_add(struct subscriptions *all, struct call *call);

void subscriptions_publish(struct subscriptions *all, struct events events);
