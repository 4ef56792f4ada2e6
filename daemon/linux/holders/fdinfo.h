/* What a DRM client's /proc/PID/fdinfo/FD says of its memory and load. No I/O and no clock. */
#pragma once

#include "daemon/load.h"

#define NO_CLIENT (-1)

struct engine {
    uint64_t name_hash;
    double busy; /* in nanoseconds, or in cycles */
    double total_cycles, capacity;
    bool counts_cycles;
};

struct fdinfo {
    int64_t client;      /* the same in every copy of a descriptor, or NO_CLIENT */
    double memory_bytes; /* NAN if it does not say */
    bool has_engines;    /* it tells of work, though it may list no engine yet */
    size_t engine_count;
    struct engine engines[16];
};

/* Takes any bytes. An APU's video memory is a small part of what it has, so GTT memory counts. */
struct fdinfo fdinfo_parse(const char *text, bool is_apu);

/* The readings of one client. Zeroed, it has none. */
struct meter {
    struct fdinfo last;
    struct load_history load; /* of its busiest engine */
};

void meter_take(struct meter *meter, const struct fdinfo *reading, int64_t now_ms);
