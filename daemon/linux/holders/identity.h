/* Who a process is, according to /proc and the user database. */
#pragma once

#include "daemon/linux/files.h"
#include "protocol/schema.h"

struct identity {
    struct short_text name;
    struct short_text started_by; /* its nearest ancestor that is not a shell */
    struct short_text unit;
    int64_t parent;
    struct number uid, age_ms;
    struct number start_ticks; /* a later process with the same pid has another */
    bool is_ours;              /* a helper of this daemon or of another whichgpud */
};

/* These four can hang, and are readers for slow_reads.h. The first gives a struct identity. */
void *identity_read(const char *pid);

/* The name of the process with this folder in /proc. */
void *process_name_read(const char *folder);

/* A process's cmdline or fdinfo, as text. Arguments are separated by spaces. */
void *process_file_read(const char *path);

/* Looks up the names that account_name has lacked. It gives NULL. */
void *account_names_read(const char *unused);

/* Does not wait: NULL until the name has been looked up. The text lasts for ever. */
const char *account_name(struct number uid);
