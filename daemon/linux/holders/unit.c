#include "daemon/linux/holders/unit.h"

#include "base/text.h"
#include "protocol/limits.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONTAINER_ID_LENGTH 64
#define SHORT_ID_LENGTH 12

/* What says most about a job comes last: a container may run in a Slurm job, or have services. */
enum unit_kind { UNIT_NONE, UNIT_SERVICE, UNIT_CONTAINER, UNIT_SLURM_JOB };

struct unit {
    enum unit_kind kind;
    struct short_text name;
};

static PRINTF(2, 3) struct unit unit_of(enum unit_kind kind, const char *format, ...)
{
    struct unit unit = {.kind = kind};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(unit.name.text, sizeof unit.name.text, format, arguments);
    va_end(arguments);
    return unit;
}

/* A group such as docker-ID.scope, or just the id where systemd does not manage the groups. */
static const char *container_id(const char *group)
{
    const char *dash = strrchr(group, '-');
    const char *id = dash ? dash + 1 : group;
    return strspn(id, "0123456789abcdef") == CONTAINER_ID_LENGTH ? id : NULL;
}

static bool is_like(const char *pattern, const char *group)
{
    return fnmatch(pattern, group, 0) == 0;
}

static struct unit unit_of_group(const char *parent, const char *group, bool under_slurm)
{
    const char *id = container_id(group);
    if (under_slurm && is_like("job_[0-9]*", group))
        return unit_of(UNIT_SLURM_JOB, "slurm:%s", group + strlen("job_"));
    if (id) {
        bool is_docker = is_like("docker-*", group) || text_equal(parent, "docker");
        const char *engine = is_docker                    ? "docker"
                             : is_like("libpod-*", group) ? "podman"
                                                          : "container";
        return unit_of(UNIT_CONTAINER, "%s:%.*s", engine, SHORT_ID_LENGTH, id);
    }
    if (is_like("lxc.payload.*", group))
        return unit_of(UNIT_CONTAINER, "lxc:%s", group + strlen("lxc.payload."));
    if (is_like("*.service", group) && !is_like("user@*", group))
        return unit_of(UNIT_SERVICE, "%s", group);
    return (struct unit){0};
}

/* Each line ends in a path, and with cgroup v1 there are several. */
struct short_text unit_read(int64_t pid)
{
    char *text = file_load(path_of("/proc/%" PRId64 "/cgroup", pid).text, 16 * KIB, NULL);
    struct unit best = {0};
    for (char *lines = text; lines;) {
        bool under_slurm = false;
        char *path = strsep(&lines, "\n");
        for (const char *parent = strsep(&path, "/"); path;) {
            const char *group = strsep(&path, "/");
            struct unit unit = unit_of_group(parent, group, under_slurm);
            best = unit.kind > best.kind ? unit : best;
            under_slurm |= is_like("*slurm*", group);
            parent = group;
        }
    }
    free(text);
    return best.name;
}
