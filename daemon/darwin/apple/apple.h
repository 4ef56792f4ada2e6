/*
 * What Apple's APIs say, uninterpreted. Only this folder includes their headers, and it only
 * reads: it opens no driver and never talks to the window server. The rest of daemon/darwin reads
 * the system only through this header. The caller frees each result.
 *
 * A registry entry is a JSON object of the properties asked for, and of the ENTRY_ members below.
 */
#pragma once

#include "base/json.h"

#include <sys/types.h>
#include <uv.h>

#define ENTRY_ID "entry_id"
#define ENTRY_NAME "entry_name"
#define ENTRY_PCI_ID "pci_entry_id" /* the id of the nearest PCI device above it */
#define DATA_HEX "bytes"            /* binary data is an object with this one member */

struct registry_query {
    const char *class_name;
    const char *io_name;       /* only entries with this IOName, unless NULL */
    const char *const *keys;   /* ends with NULL */
    const char *inherited_key; /* looked for on the entry and above it, unless NULL */
    bool copy_whole;           /* take the keys from one copy of all the entry's properties */
};

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The entries of a class and its subclasses; NULL if the registry did not answer. */
cJSON *apple_find_entries(const struct registry_query *query);

/* The children of one entry, without ENTRY_PCI_ID; NULL if the registry did not answer. */
cJSON *apple_child_entries(int64_t entry_id, const char *const *keys);

/* One property of one entry. */
cJSON *apple_entry_property(int64_t entry_id, const char *key);

/* "AC Power", "Battery Power" or "UPS Power". */
cJSON *apple_power_source(void);

/* The Energy Saver settings in force, as `pmset -g` shows them. */
cJSON *apple_energy_settings(void);

/* The system's build, such as "18G84". */
cJSON *apple_system_build(void);

/* The machine's memory, in bytes. */
cJSON *apple_memory_size(void);

/* A text that changes whenever the file does. Null if there is no file; NULL if that is unknown. */
cJSON *apple_file_stamp(const char *path);

/* The paths that match a shell pattern. */
cJSON *apple_find_files(const char *pattern);

/* A variable of the daemon's environment, and the name of a user. */
cJSON *apple_variable(const char *name);
cJSON *apple_user_name(uid_t uid);

/* How long the machine has been awake since it booted. */
int64_t apple_uptime_ms(void);

/* The memory that is free, or only caches files; NAN if that is unknown. */
double apple_spare_memory_bytes(void);

struct apple_process {
    bool is_ours; /* the daemon itself, or one of its helpers */
    uid_t uid;
    char short_name[17];
    char path[4096]; /* empty if unknown */
};

/* 0, or an errno value: ESRCH if the process is gone. */
int apple_describe_process(pid_t pid, struct apple_process *process);

/* In microseconds of the wall clock, which tell it from others with this pid. 0 if unknown. */
int64_t apple_process_start(pid_t pid);

/* Calls `notified` on the loop when a GPU, display, power source or setting may have changed. */
struct apple_listener *apple_listen(uv_loop_t *loop, void (*notified)(void *), void *context);
void apple_stop_listening(struct apple_listener *listener);
