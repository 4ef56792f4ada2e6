/*
 * The calls that files.c makes, answered from the snapshot that this thread uses. Each behaves as
 * its namesake does, errno included. A snapshot that is being taken first copies what is asked for.
 */
#pragma once

#include "daemon/linux/real_files.h"

#include <sys/stat.h>
#include <sys/types.h>

char *snapshot_realpath(const char *path, char resolved[PATH_MAX]);
ssize_t snapshot_readlink(const char *path, char *target, size_t size);
int snapshot_access(const char *path, int mode);

/* Only the file's type is known. */
int snapshot_stat(const char *path, struct stat *status);

/* As file_load, but the result belongs to the snapshot, and need not end at `length`. */
const char *snapshot_load(const char *path, size_t limit, size_t *length);

/* As folder_list, in any order. False on failure. */
bool snapshot_list(struct arena *arena, const char *folder, struct texts *names);
