/*
 * A new glance after each change. It asks the daemon after an event, and from time to time while a
 * card is awake. It outlasts any trouble with the daemon, and never starts it.
 */
#pragma once

#include "client/events/notifier.h"
#include "client/glance/glance.h"

/* Open `subscription`, or set only its options and call feed_connect. */
struct feed {
    struct subscription subscription;
    struct notifier *notifier; /* or NULL */
    int64_t due_ms;            /* of the next glance, on the steady clock */
    int64_t reasons_from_ms;   /* no reasons are asked for before this */
};

void feed_connect(struct feed *feed);

/* The caller frees it. It may equal the last. NULL once nobody reads standard output. */
struct glance *feed_next(struct feed *feed);
