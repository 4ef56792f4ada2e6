#include "daemon/history/spare.h"

#include "base/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The socket may be in a folder that other users can write in. */
static bool is_ours(const char *path)
{
    struct stat status;
    return path && lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_uid == geteuid();
}

/* Making the draft first ensures that it is not another user's file. */
static bool replace(const char *path, const char *change)
{
    char *draft = xasprintf("%s.new", path);
    unlink(draft);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    free(draft);
    return fd >= 0 && close(fd) == 0 && file_replace(path, change);
}

static void write_or_remove(void *context)
{
    struct spare *spare = context;
    if (!spare->change && is_ours(spare->path))
        unlink(spare->path);
    spare->written = spare->change && spare->path && replace(spare->path, spare->change);
    free(spare->change);
    spare->change = NULL;
}

static void tell(void *context)
{
    const struct spare *spare = context;
    spare->changed(spare->context);
}

void spare_init(struct spare *spare, uv_loop_t *loop, void (*changed)(void *), void *context)
{
    *spare = (struct spare){.job = {write_or_remove, tell, tell, .context = spare},
                            .changed = changed,
                            .context = context};
    disk_job_init(&spare->job, loop);
}

void spare_place(struct spare *spare, const char *socket, const char *state_folder)
{
    if (socket)
        spare->path = xasprintf("%s.change-%016" PRIx64, socket, text_hash(state_folder));
}

struct cache_file spare_load(const struct spare *spare, struct arena *arena)
{
    return is_ours(spare->path) ? cache_load(arena, spare->path, true) : (struct cache_file){0};
}

void spare_write(struct spare *spare, char *change, int64_t seq)
{
    spare->change = change;
    spare->seq = seq;
    spare->may_exist = true;
    disk_job_start(&spare->job);
}

void spare_remove(struct spare *spare)
{
    if (spare->may_exist && !spare->job.running) {
        spare->may_exist = false;
        disk_job_start(&spare->job);
    }
}
