/* What a DRM client's /proc/PID/fdinfo/FD says. The parser takes any bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* An APU's video memory is only a small part of what it uses, so its GTT memory counts too. */
struct fdinfo fdinfo_parse(const char *text, bool is_apu);
