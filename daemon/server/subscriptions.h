/* Events for clients: as they happen, and from the history. Each once, or a `gap` in its place. */
#pragma once

#include "daemon/pipeline.h"
#include "daemon/server/rpc.h"

struct feed {
    const struct pipeline *pipeline;
    struct archive archive;
    struct list subscriptions;
    size_t subscriber_count;
};

void feed_init(struct feed *feed, const struct pipeline *pipeline);

/* The method `subscribe`. */
void feed_subscribe(struct feed *feed, struct call *call);

void feed_publish(struct feed *feed, struct events events);
