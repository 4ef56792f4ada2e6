/*
 * The mark is a variable, and also the soft RLIMIT_LOCKS, which has limited nothing since Linux
 * 2.4. Unlike the variable, every user can read that, and it survives `env -i` and setproctitle.
 */
#define _FILE_OFFSET_BITS 64

#include "client/platform/lineage.h"

#include "base/files.h"
#include "base/text.h"
#include "protocol/limits.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LIMIT_TITLE "Max file locks"
#define MARK_SHIFT 48       /* of its leading 1 */
#define START_TIME_FIELD 19 /* in /proc/PID/stat, counted from the state */

struct progress {
    char state; /* 0 if the process cannot be seen */
    uint64_t start_time;
};

static bool read_proc_file(pid_t pid, const char *name, struct buffer *text)
{
    char *path = xasprintf("/proc/%d/%s", (int)pid, name);
    buffer_free(text);
    bool is_read = file_read(path, 4 * MIB, text) && text->length;
    free(path);
    return is_read;
}

static struct progress read_progress(pid_t pid)
{
    struct buffer text = {0};
    struct progress progress = {0};
    const char *field = read_proc_file(pid, "stat", &text) ? strrchr(text.data, ')') : NULL;
    for (int i = 0; field && (field = strchr(field, ' ')) && i <= START_TIME_FIELD; i++) {
        field++;
        if (i == 0)
            progress.state = *field;
        if (i == START_TIME_FIELD)
            progress.start_time = strtoull(field, NULL, 10);
    }
    buffer_free(&text);
    return progress;
}

static bool is_running(struct progress progress)
{
    return progress.state && progress.state != 'Z' && progress.state != 'X';
}

void lineage_set_mark(const char *id)
{
    struct rlimit limit;
    setenv(CLAIM_VARIABLE, id, true);
    if (getrlimit(RLIMIT_LOCKS, &limit) == 0)
        setrlimit(RLIMIT_LOCKS, &(struct rlimit){strtoull(id, NULL, 16), limit.rlim_max});
}

bool lineage_read_mark(struct arena *arena, pid_t pid, const char **id)
{
    struct buffer text = {0};
    bool is_seen = read_proc_file(pid, "limits", &text);
    const char *line = is_seen ? strstr(text.data, LIMIT_TITLE) : NULL;
    unsigned long long mark = line ? strtoull(line + strlen(LIMIT_TITLE), NULL, 10) : 0;
    *id = mark >> MARK_SHIFT == 1 ? arena_printf(arena, "%llx", mark) : NULL;
    if (!*id && read_proc_file(pid, "environ", &text)) {
        is_seen = true;
        for (size_t at = 0; at < text.length; at += strlen(text.data + at) + 1)
            if (text_starts_with(text.data + at, CLAIM_VARIABLE "="))
                *id = arena_text(arena, text.data + at + sizeof CLAIM_VARIABLE);
    }
    buffer_free(&text);
    return is_seen;
}

uint64_t lineage_start_time(pid_t pid)
{
    return read_progress(pid).start_time;
}

pid_t lineage_find_marked(const char *id, uint64_t start_time)
{
    struct arena arena = {0};
    pid_t found = 0;
    DIR *proc = opendir("/proc");
    for (const struct dirent *entry; proc && !found && (entry = readdir(proc));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        struct progress progress = pid > 0 ? read_progress(pid) : (struct progress){0};
        const char *mark;
        if (is_running(progress) && progress.start_time >= start_time &&
            lineage_read_mark(&arena, pid, &mark) && text_equal(mark, id))
            found = pid;
    }
    if (proc)
        closedir(proc);
    arena_free(&arena);
    return found;
}

int lineage_watch(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

bool lineage_is_running(pid_t pid)
{
    return is_running(read_progress(pid));
}

bool lineage_is_suspended(pid_t pid)
{
    return read_progress(pid).state == 'T';
}

int64_t lineage_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 ? (int64_t)status.st_ino : 1;
}
