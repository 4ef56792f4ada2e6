/* Notices, on the loop, that the scanner's thread has not had a scan succeed for too long. */
#pragma once

#include "daemon/sources/observer.h"

struct watchdog {
    const struct observer *observer;
    void (*late)(void *context, const struct fact *fact);
    void *context;

    uv_timer_t timer; /* runs only while someone may be waiting for a scan */
    bool is_late;
    uv_mutex_t mutex; /* guards the error */
    char *error;
};

/* Set the first three members before. */
void watchdog_start(struct watchdog *watchdog, uv_loop_t *loop);
void watchdog_stop(struct watchdog *watchdog);

/* For the scanner's thread: why its last scan failed, or NULL. */
void watchdog_note_error(struct watchdog *watchdog, const char *error);

/* Has `late` called if it is time, or else when it is, unless the scan under way succeeds. */
void watchdog_check(struct watchdog *watchdog);

/* A scan was asked for; and reports have reached the loop, perhaps with more to come. */
void watchdog_expect_scan(struct watchdog *watchdog);
void watchdog_note_delivery(struct watchdog *watchdog, struct facts facts, bool more_expected);

/* The `resume` for scans that are late now. Without a type if they are not. */
struct fact watchdog_blind_time(struct watchdog *watchdog, struct arena *arena);
