/*
 * All that the daemon asks of an operating system. The build picks daemon/linux or daemon/darwin.
 * Nothing but platform_live may wake a GPU or keep one awake.
 */
#pragma once

#include "protocol/inspection.h"
#include "protocol/sample.h"
#include "protocol/sleep_facts.h"

#include <uv.h>

struct platform;

/*
 * Starts listening for device, power and resume notifications, and calls `look_again` on the
 * loop whenever one hints at a change. Without notifications it still works: polling backs them.
 */
struct platform *platform_create(uv_loop_t *loop, void (*look_again)(void *), void *context);

/* Called once scanning has ended. The loop runs afterwards, so that handles can close. */
void platform_destroy(struct platform *platform);

/* The first reading of a scan has one of the first three. */
enum read_depth {
    READ_ROUTINE,
    READ_HINTED,   /* after a notification: forget which devices were found before */
    READ_THOROUGH, /* forget everything, even what is slow to read */
    READ_AGAIN,
    READ_CONFIRM, /* the last one showed a change: also read what may have caused it */
};

struct machine_reading {
    const struct scan *scan; /* NULL if the machine could not be read */
    const char *error;
    unsigned gpus_in_transit; /* whose power state may be one that they are only passing through */
    bool switching;           /* a Mac is moving its display to another GPU */
    int64_t switching_ms;     /* and has been for this long */
};

/*
 * Reads the machine once, and may catch it halfway through a change. An unchanged machine gives an
 * equal scan. Called from one thread, which is not the loop's.
 */
struct machine_reading platform_read(struct platform *platform, struct arena *arena,
                                     enum read_depth depth);

/*
 * A scan that knows nothing of earlier ones, on any thread. It reads through the snapshot that the
 * thread must be using. The second is for a Mac's snapshot, and every system has it.
 */
const struct scan *platform_scan_anew(struct arena *arena, const char **error);
const struct scan *platform_replay_mac(struct arena *arena, const char **error);

/* This system, as a bug report names it. */
extern const char platform_os[];
#define MAC_OS "macos"

/* How fast the batteries drain together. It may call into the firmware. On the scans' thread. */
struct number platform_battery_watts(struct platform *platform);

struct holder_table;

struct holder_request {
    const struct scan *scan; /* NULL unless there is a new one */
    bool asked;              /* somebody wants the table as it is now */
    bool changed;            /* a GPU woke, slept or took the display */
};

struct holder_progress {
    struct holder_update *fact; /* NULL if nothing has changed */
    bool complete;              /* the table answers every request so far */
    bool explained;             /* every open so far is in a fact */
    bool listening;             /* look again when the table's descriptor is readable */
    int64_t wait_ms;            /* and after this time, unless it is negative */
};

/* These three are called from one thread. `fd` becomes -1 where opens are not announced. */
struct holder_table *platform_holders_create(int *fd);
void platform_holders_destroy(struct holder_table *table);

/* Does a short part of whatever is needed to keep the table up to date. */
struct holder_progress platform_holders_look(struct holder_table *table, struct arena *arena,
                                             struct holder_request request);

/*
 * These may be slow, and run on any thread, several at once. Without `wake`, the first gives NULL
 * for a GPU that has fallen asleep since the scan.
 */
struct live *platform_live(struct arena *arena, const struct scanned_gpu *gpu, bool wake);
const struct inspection *platform_inspect(struct arena *arena, const struct scan *scan);
void platform_add_sleep_facts(struct arena *arena, struct sleep_facts *facts,
                              const struct scan *scan);

/*
 * These three may hang, and run on a worker thread. The first gives the jobs that the kernel lists.
 * The second tells whether drivers may list pids of another namespace than ours, as in a container.
 * The third fills in who the process with this pid is, as far as that can be seen. It remembers
 * nothing about a pid, and costs three small reads, so repeat it: a pid may get a new process.
 */
struct gpu_samples platform_jobs(struct arena *arena, const struct scan *scan);
bool platform_has_foreign_pids(void);
void platform_identify(struct arena *arena, struct holder *process);

/* A count that rises with each file of NVIDIA's driver that anybody opens; or NAN. Wakes nothing.
 */
double platform_nvidia_open_files(void);

struct fault_listener {
    /* On the loop. `device` is at or below a GPU's `syspath`. A `fault` of NULL: it has recovered.
     */
    void (*heard)(void *context, const char *device, const struct fault *fault);
    void (*logged)(void *context); /* platform_read_log has more */
    void *context;
};
void platform_listen_for_faults(struct platform *platform, struct fault_listener listener);

/*
 * The alarms for NVIDIA's cards in the kernel's log since the last call; at first, all that it has.
 * One without an id is for every card. There are none if the log may not be read. On the loop.
 */
struct gpu_samples platform_read_log(struct platform *platform, struct arena *arena);

/* Differs after each boot. NULL if unknown. */
const char *platform_boot_id(struct arena *arena);

/* What the client on this socket could do by itself: use this GPU, and list others' processes. */
bool platform_peer_may_open(int socket_fd, const struct gpu *gpu);
bool platform_peer_sees_processes(int socket_fd);

/* How long the machine has been suspended since it booted. */
int64_t platform_slept_ms(void);
#define SLEPT_MS 1000 /* a smaller change is rounding between two clocks */

/* A clock that nobody can set, and that runs on while the machine is suspended. */
int64_t platform_boot_clock_ms(void);

/* The default state folder; a user's is one per machine. NULL if the user has no home. */
char *platform_state_dir(bool system);

/* As root: sets up the trace of wakes for the system's daemon. NULL, or why it cannot. */
const char *platform_prepare_trace(void);

/* The listening socket that the service manager passed, or -1. Call it once, before any thread. */
int platform_inherited_socket(void);

/* Tells the service manager, if there is one, that the daemon answers. */
void platform_announce_ready(void);
