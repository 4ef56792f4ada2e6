/* The processes that have a GPU's device file open, with those descriptors. */
#pragma once

#include "daemon/linux/holders/device_files.h"
#include "daemon/linux/holders/fdinfo.h"
#include "daemon/linux/holders/identity.h"

struct descriptor {
    int number;
    struct device_path path;
    uint64_t link_hash;
    bool is_new;   /* the last examination found it, and it has not been dated yet */
    bool was_held; /* it is new, but another had the same file open, and gave it its `since` */
    int64_t since; /* on the wall clock; 0 if unknown */
    struct meter *meter; /* NULL unless its fdinfo was read last time */
};
struct descriptors ARRAY_OF(struct descriptor);

struct held_process {
    int64_t pid;
    uint64_t folder_stamp;    /* of /proc/PID; it changes at least whenever the process does */
    struct identity identity; /* zeroed while it cannot be read */
    bool identified;          /* since the stamp last changed */
    char *command;
    struct arena arena;
    struct descriptors descriptors; /* ascending */
};
struct held_processes ARRAY_OF(struct held_process *);

/* Zeroed, it has none. */
struct processes {
    struct arena arena;
    struct held_processes list; /* in pid order */
    bool changed;               /* for the caller to clear, like the next two */
    bool refused;               /* this user may not examine some process */
    int error;                  /* why something else could not be read, or 0 */
};

void processes_free(struct processes *processes);

/* Reads all of a process's descriptors. True if it must now be identified, and those be dated. */
bool processes_examine(struct processes *processes, const struct device_files *files, int64_t pid);

/* Reads who these are. Returns those that are still there, which last until the next examination.
 */
struct held_processes processes_identify(struct processes *processes, struct arena *arena,
                                         const int64_t *pids, size_t count);

/* Whether it is the same process, and every descriptor that is known of it is still open. */
bool process_is_unchanged(const struct held_process *process);

/* Reads each one's name and command again, since a process can change them, and account names. */
void processes_describe(struct processes *processes);

/* Reads each fdinfo that can be read without waking a GPU or keeping it awake. */
void processes_measure(struct processes *processes, const struct device_files *files,
                       int64_t now_ms);

/* Whether this GPU's driver tells of each client's load, and asking it would wake nothing. */
bool gpu_load_is_measurable(const struct scanned_gpu *gpu);

/* Whether its parent has the same file open under the same number. */
bool descriptor_is_inherited(const struct held_process *process,
                             const struct descriptor *descriptor);
