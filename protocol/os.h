/* What both programs need that Linux and macOS spell differently. The build picks os_NAME.c. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Where the daemon for all users listens. */
extern const char os_system_socket[];

/* Where claims may be kept, best first, and NULL. Root owns each, and every user may write there.
 */
extern const char *const os_claim_folders[];

/* The folder that the system keeps private for this user, or NULL. The caller frees it. */
char *os_runtime_dir(void);

/* This program's own file, with links resolved, or NULL. It may be gone. The caller frees it. */
char *os_program_path(void);

/* Who is at the other end of a connected Unix socket. */
bool os_peer_uid(int socket_fd, uid_t *uid);

/* Whether it stands for every user that this user namespace has no number for. */
bool os_uid_may_be_anyone(uid_t uid);

/* Closes every descriptor from `first` up. Safe between fork and exec. */
void os_close_from(int first);

/* From now on, a descendant whose parent dies becomes our child. False if that cannot be done. */
bool os_adopt_orphans(void);

/*
 * Kills our children, except those for which `spare` holds, and reaps the dead. Returns whether to
 * call it again later: there were some, or they could not be listed.
 */
bool os_kill_children(bool (*spare)(pid_t pid));

/*
 * From now on, this thread and its descendants cannot open for writing the files for which
 * `is_closed` holds, in `folder` or a folder above it. It cannot be undone.
 */
bool os_keep_closed(const char *folder, bool (*is_closed)(const char *name));
bool os_can_keep_closed(void);
