#include "client/platform/lineage.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

void lineage_set_mark(const char *id)
{
    setenv(CLAIM_VARIABLE, id, true);
}

bool lineage_read_mark(struct arena *arena, pid_t pid, const char **id)
{
    (void)arena;
    *id = NULL;
    return lineage_is_running(pid);
}

uint64_t lineage_start_time(pid_t pid)
{
    (void)pid;
    return 0;
}

pid_t lineage_find_marked(const char *id, uint64_t start_time)
{
    (void)id;
    (void)start_time;
    return 0;
}

int lineage_watch(pid_t pid)
{
    (void)pid;
    return -1;
}

bool lineage_is_running(pid_t pid)
{
    return pid > 0 && (kill(pid, 0) == 0 || errno == EPERM);
}

bool lineage_is_suspended(pid_t pid)
{
    (void)pid;
    return false;
}

int64_t lineage_pid_namespace(void)
{
    return 1;
}
