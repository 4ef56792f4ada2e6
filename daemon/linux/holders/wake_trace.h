/* The kernel's trace of runtime power management, which says who made a GPU resume. */
#pragma once

#include "daemon/linux/holders/identity.h"
#include "protocol/scan.h"

struct wake_trace {
    bool tried;
    int pipe;                   /* -1 unless it is being read */
    struct short_text instance; /* the name of the one that we made; empty if it was prepared */
};

struct traced_wake {
    const struct scanned_gpu *gpu;
    int64_t pid; /* 0 for a thread of the kernel */
    struct identity identity;
    int64_t at_ms; /* on the steady clock */
};
struct traced_wakes ARRAY_OF(struct traced_wake);

/* Starts it when a GPU could first be asleep, if this user may. `epoll` then tells of each wake. */
void wake_trace_follow(struct wake_trace *trace, const struct scan *scan, int epoll);
void wake_trace_stop(struct wake_trace *trace);

/* Those since the last call. It does not wait. */
struct traced_wakes wake_trace_take(struct wake_trace *trace, struct arena *arena,
                                    const struct scan *scan);
