/* Paths, and reads of the machine itself that only set errno. Both files.h and snapshots use them.
 */
#pragma once

#include "base/array.h"

#include <fcntl.h>
#include <limits.h>

/* O_NONBLOCK, since a FIFO where a file should be must not stall the scan. */
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

/* It is passed by value, so that a scan allocates next to nothing. Empty is unknown. */
struct path {
    char text[PATH_MAX];
};

PRINTF(1, 2) struct path path_of(const char *format, ...);
struct path path_parent(const char *path);

/* Up to `limit` bytes, then a NUL; NULL on failure. Free the result. */
char *real_load(const char *path, size_t limit, size_t *length);

/* Without hidden files, and in any order. False on failure. */
bool real_list(struct arena *arena, const char *folder, struct texts *names);

void file_names_sort(struct texts names);
