#include "daemon/linux/failures.h"

#include <errno.h>

static _Thread_local struct failure_log *current_log;
static _Thread_local int last_error;

void files_log_to(struct failure_log *log)
{
    current_log = log;
    last_error = 0;
}

int failure_log_shortage(const struct failure_log *log)
{
    array_each (failure, log->failures)
        if (error_is_shortage(failure->error))
            return failure->error;
    return 0;
}

int file_last_error(void)
{
    return last_error;
}

void file_excuse_last_error(void)
{
    if (last_error && current_log)
        current_log->failures.count--;
    last_error = 0;
}

bool error_is_absence(int error)
{
    return error == ENOENT || error == ENOTDIR || error == EISDIR || error == ELOOP ||
           error == ENAMETOOLONG || error == ESRCH;
}

bool file_note_outcome(const char *path, int error)
{
    last_error = error_is_absence(error) ? 0 : error;
    if (last_error && current_log)
        *array_add(&current_log->arena, &current_log->failures) =
            (struct file_failure){arena_text(&current_log->arena, path), error};
    return !error;
}

bool error_is_shortage(int error)
{
    return error == EMFILE || error == ENFILE || error == ENOMEM || error == ENOBUFS;
}

bool error_is_refusal(int error)
{
    return error == EACCES || error == EPERM;
}
