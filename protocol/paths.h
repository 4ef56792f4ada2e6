/* Where the socket and the installed files are. The caller frees every path. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <sys/un.h>

/* Where this user's daemon listens unless told otherwise. */
NEVER_NULL char *path_user_socket(void);

/*
 * What path_user_socket gives while the user has no runtime folder. A daemon that cron started
 * before the first login is still there, so clients try it too.
 */
NEVER_NULL char *path_user_socket_without_login(void);

/* The file that a daemon keeps locked while it listens at a socket of its own making. */
NEVER_NULL char *path_socket_lock(const char *socket_path);

/* False if `path` is empty or does not fit: the system would cut it short without a word. */
bool path_to_address(const char *path, struct sockaddr_un *address);

/*
 * Installed files. Each is looked for relative to this program, so that a build tree or a moved
 * prefix works, and otherwise where configure said.
 */
NEVER_NULL char *path_client(void); /* for a program in libexec */
NEVER_NULL char *path_daemon(void);
NEVER_NULL char *path_helper(const char *name);
NEVER_NULL char *path_data(const char *name);

/* For a long-running program: those above then work after an upgrade has replaced its prefix. */
void path_remember_program(void);
