/*
 * Claims on GPUs, and the commands that wait for one. Each is a file in a folder that all users
 * share, and counts only while it has a write lock. So it ends however its process ends, and only
 * the file's owner can make, keep or remove it. docs/contributing/claims.md has the format.
 */
#pragma once

#include "protocol/holders.h"

#include <sys/types.h>

struct claimed_device {
    const char *gpu, *partition; /* `partition` is NULL for the whole GPU */
    struct number memory_bytes;
    struct number others_bytes; /* what was in use, outside any claim, when it was claimed */
};
struct claimed_devices ARRAY_OF(struct claimed_device);

struct claim {
    int64_t version;
    const char *id, *name;
    int64_t pid, pid_namespace, since;
    bool waiting, idle;
    struct number memory_bytes;
    struct claimed_devices devices; /* of one that waits: all that would suit it if empty */
    struct texts ancestors;         /* the ids of the claims that it was started under */

    /* Only of one that waits. */
    int64_t count;              /* of the GPUs that it needs */
    const char *stream, *cards; /* which daemon it asks, and a hash of the cards that it saw */

    /* Not in the file. */
    uid_t uid;
    bool is_visible;          /* `pid` is valid in our namespace */
    size_t claimed_by_user;   /* devices; see queue_sort */
    enum tristate responsive; /* see claims_is_responsive */
};
struct claim_list ARRAY_OF(struct claim);

/* A holder that this process can look at, and the claim that it was started under, or NULL. */
struct seen_process {
    int64_t pid;
    const char *claim;
};

struct claims {
    struct claim_list held, waiting;
    struct ARRAY_OF(struct seen_process) seen;
    const char *error; /* why the lists may be incomplete */
};

/* Each replaces one list. The second includes this process's own. */
void claims_read_held(struct arena *arena, struct claims *claims);
void claims_read_waiting(struct arena *arena, struct claims *claims);

/* Fills `seen`. */
void claims_look_at(struct arena *arena, struct claims *claims, struct holder_list holders);

/* The ids of the claims that this process was started under. */
struct texts claims_of_ancestors(struct arena *arena, const struct claims *claims);

/* Its entry for a device, or NULL. A whole GPU and any of its partitions overlap. */
const struct claimed_device *claim_find(const struct claim *claim, const char *gpu_id,
                                        const char *partition);

/* Unknown if the claims could not be read. */
struct number claims_count(const struct claims *claims, const char *gpu_id, const char *partition);

bool claim_is_earlier(const struct claim *a, const struct claim *b);

/* Whether a waiter lives and is not suspended. It keeps the answer in `responsive`. */
bool claims_is_responsive(struct claim *waiter);

void claims_wake(const struct claim *waiter);

/*
 * Wakes the earliest responsive waiter, which watches for the others, of the daemon with that
 * stream; with NULL, of each daemon. It sorts the list.
 */
void claims_wake_watchers(struct claim_list waiting, const char *stream);

/*
 * Launches take turns at choosing, so that they seldom choose alike. This waits only so long,
 * since anybody can keep the turn. Closing the result, unless that is -1, ends the turn.
 */
int claims_take_turn(void);

/* A file of this process. Zeroed, it is not published. */
struct claim_file {
    char *path;
    char id[16];
    int fd;
    int wake_fd; /* of a waiter: readable once it has been woken */
};

/* Makes or rewrites the file, and sets the claim's identity. Gives NULL, or why it failed. */
const char *claim_publish(struct arena *arena, struct claim_file *file, struct claim *claim);
void claim_withdraw(struct claim_file *file);

/* A waiter is responsive until the time that it gives here. False if the file has been removed. */
bool claim_renew(const struct claim_file *file, int64_t until_ms);

/* Who holds a lock, which is on the byte at that offset. */
enum claim_lock {
    LOCK_OF_COMMAND,
    LOCK_OF_KEEPER,
    LOCK_OF_LEFT_BEHIND, /* the keeper's too, once the command has ended and left a process */
};
bool claim_lock(int fd, enum claim_lock which);
