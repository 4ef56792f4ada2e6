#include "daemon/linux/holders/pids.h"

#include "base/text.h"
#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"
#include "daemon/platform.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIRST_PID_NAMESPACE "pid:[4026531836]" /* the kernel's PROC_PID_INIT_INO */
#define CROWD 1000 /* with fewer processes, listing them takes under a millisecond */

void pid_ring_add(struct pid_ring *ring, int64_t pid)
{
    for (size_t i = 0; i < COUNT(ring->pids); i++)
        if (ring->pids[i] == pid)
            return;
    ring->pids[ring->next] = pid;
    ring->next = (ring->next + 1) % COUNT(ring->pids);
}

void pid_ring_push(struct arena *arena, struct pid_list *list, const struct pid_ring *ring)
{
    for (size_t i = 0; i < COUNT(ring->pids); i++) {
        int64_t pid = ring->pids[(ring->next + i) % COUNT(ring->pids)];
        if (pid)
            *array_add(arena, list) = pid;
    }
}

static int64_t read_last_made(void)
{
    struct short_text line = file_line("/proc", "loadavg");
    const char *space = strrchr(line.text, ' ');
    return space ? strtoll(space, NULL, 10) : 0;
}

static struct pid_list list_ascending(struct arena *arena)
{
    struct arena scratch = {0};
    struct texts names = folder_list(&scratch, "/proc");
    struct pid_list list = {arena_alloc(arena, names.count * sizeof *list.items),
                            .capacity = names.count, .known = names.count > 0};
    array_each (name, names)
        if (parse_number(*name) >= 1)
            list.items[list.count++] = strtoll(*name, NULL, 10);
    arena_free(&scratch);
    return list;
}

/* Pids wrap around, so those above the most recent one are the oldest. */
static void push_by_age(struct arena *arena, struct pid_list *list, struct pid_list ascending,
                        int64_t last_made)
{
    array_each (pid, ascending)
        if (*pid > last_made)
            *array_add(arena, list) = *pid;
    array_each (pid, ascending)
        if (*pid <= last_made)
            *array_add(arena, list) = *pid;
}

struct pid_list pids_list_all(struct arena *arena)
{
    int64_t last_made = read_last_made();
    struct pid_list ascending = list_ascending(arena);
    struct pid_list list = {.known = ascending.known};
    push_by_age(arena, &list, ascending, last_made);
    return list;
}

static bool push_unseen(struct pids *pids, struct arena *arena, struct pid_list *list,
                        int64_t last_made)
{
    struct arena next = {0};
    struct pid_list all = list_ascending(&next);
    if (!all.known) {
        arena_free(&next);
        return false;
    }
    struct pid_list unseen = {0};
    size_t at = 0;
    array_each (pid, all) {
        while (at < pids->seen.count && pids->seen.items[at] < *pid)
            at++;
        if (at == pids->seen.count || pids->seen.items[at] != *pid)
            *array_add(&pids->arena, &unseen) = *pid;
    }
    push_by_age(arena, list, unseen, last_made);
    arena_free(&pids->arena);
    pids->arena = next;
    pids->seen = all;
    return true;
}

/* Threads take their ids from the same range. A signal of 0 is not sent, only checked. */
static bool is_process(int64_t pid)
{
    return syscall(SYS_tgkill, (pid_t)pid, (pid_t)pid, 0) == 0 || errno != ESRCH;
}

bool pids_push_new(struct pids *pids, struct arena *arena, struct pid_list *list)
{
    size_t first = list->count;
    int64_t last_made = read_last_made();
    int64_t made = last_made - pids->last_made;
    if (pids->seen.count > CROWD && pids->last_made && made >= 0 &&
        made < (int64_t)pids->seen.count) {
        for (int64_t pid = pids->last_made + 1; pid <= last_made; pid++)
            if (is_process(pid))
                *array_add(arena, list) = pid;
    } else if (!push_unseen(pids, arena, list, last_made)) {
        return false;
    }
    pids->last_made = last_made;
    for (size_t i = first; i < list->count; i++)
        pid_ring_add(&pids->youngest, list->items[i]);
    return true;
}

bool pids_are_the_hosts(void)
{
    struct short_text namespace = file_link("/proc/self/ns", "pid");
    return !*namespace.text || text_equal(namespace.text, FIRST_PID_NAMESPACE);
}

bool platform_has_foreign_pids(void)
{
    return !pids_are_the_hosts();
}

bool pids_show_every_process(void)
{
    return pids_are_the_hosts() && file_exists("/proc", "1");
}
