/* Tells when the machine may have changed: uevents, firmware settings, and a resume. */
#pragma once

#include "daemon/platform.h"

struct change_monitor;

/* A source that is unavailable, as in a container, is left out. NULL if none is available. */
struct change_monitor *change_monitor_create(uv_loop_t *loop, void (*on_change)(void *),
                                             void *context);
void change_monitor_destroy(struct change_monitor *monitor);

/* `monitor` may be NULL. */
void change_monitor_listen_for_faults(struct change_monitor *monitor,
                                      struct fault_listener listener);
struct gpu_samples change_monitor_read_log(struct change_monitor *monitor, struct arena *arena);

/* These two are for the scanner's thread, and `monitor` may be NULL. */

/* Starts to listen to the firmware settings that have appeared since the last call. */
void change_monitor_find_settings(struct change_monitor *monitor);

/* Whether a power supply or a firmware setting has announced a change since the last call. */
bool change_monitor_take_firmware_event(struct change_monitor *monitor);
