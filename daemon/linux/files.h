/*
 * The Linux code's only way to read sysfs, procfs and small files. Nothing stays open.
 *
 * A file that is absent and a file that could not be read both give an unknown result. The second
 * is also recorded as a failure, since it says nothing about the machine. While a thread uses a
 * snapshot, all of these read through it.
 */
#pragma once

#include "daemon/linux/real_files.h"

#include <stdint.h>
#include <sys/stat.h>

/* Like a path, it is passed by value, and empty is unknown. */
struct short_text {
    char text[128];
};

struct path path_resolved(const char *path);

/* The first line of a file. The kernel always ends that line, so an empty file is a failure. */
struct short_text file_line(const char *folder, const char *name);
bool file_is(const char *folder, const char *name, const char *line);

/* Decimal or 0x; NAN if unknown. */
double file_number(const char *folder, const char *name);

/* A link's whole target, and its last part. */
struct path file_link_target(const char *folder, const char *name);
struct short_text file_link(const char *folder, const char *name);

/* These open nothing, and so wake nothing. They follow links. */
bool file_exists(const char *folder, const char *name);
bool file_is_denied(const char *folder, const char *name);
int file_access_error(const char *path); /* 0 if it may be read and written, else an errno */
bool file_status(const char *path, struct stat *status);

/* Up to `limit` bytes, then a NUL; NULL if unknown. `length` is optional. Free the result. */
char *file_load(const char *path, size_t limit, size_t *length);

/* Sorted, and without hidden files. */
struct texts folder_list(struct arena *arena, const char *folder);

/* Calls `visit` for each link in a folder, in any order. Stops at the first that it cannot read.
 * It is for processes, and so reads through no snapshot. */
void folder_each_link(const char *folder,
                      void (*visit)(void *context, const char *name, const char *target),
                      void *context);

/* Changes whenever an entry comes, goes or is replaced; 0 if unknown. Cheaper than a list. */
uint64_t folder_hash(const char *folder);

/* The folder of a device's sensors. */
struct path hwmon_folder(const char *device);
