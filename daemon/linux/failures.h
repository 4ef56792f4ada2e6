/* Which reads of files.h failed. Each thread has its own record. An absent file is no failure. */
#pragma once

#include "base/array.h"

struct file_failure {
    const char *path;
    int error;
};

/* Zeroed, it is empty. Free its arena. */
struct failure_log {
    struct arena arena;
    struct file_failures ARRAY_OF(struct file_failure) failures;
};

/* Adds this thread's failures to `log` from now on, or to none. */
void files_log_to(struct failure_log *log);

/* The first error in the log that is a shortage, or 0. */
int failure_log_shortage(const struct failure_log *log);

/* Why this thread's last read failed, or 0. */
int file_last_error(void);

/* Takes the last read's failure, if any, out of the log: its caller has dealt with it. */
void file_excuse_last_error(void);

/* Records how a read ended: with 0, or with an errno. Returns whether that was 0. */
bool file_note_outcome(const char *path, int error);

/* There is no such file, or no such process any more. */
bool error_is_absence(int error);

/* The process or the kernel ran out of something, which says nothing about the file. */
bool error_is_shortage(int error);

/* This user may not read the file. EPERM is also a device cgroup's answer, as in a batch job. */
bool error_is_refusal(int error);
