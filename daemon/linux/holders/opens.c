#include "daemon/linux/holders/opens.h"

#include "base/text.h"
#include "daemon/linux/holders/roles.h"
#include "protocol/times.h"

#define YOUNG_MS (5 * SECOND_MS) /* such a process has held its files about since it started */

static const char *gpu_id_of(const struct device_files *files, const char *path)
{
    const struct scanned_gpu *gpu = device_files_role(files, path).gpu;
    return gpu ? gpu->id : NULL;
}

/* A program opens several files of one GPU as it starts, and closes some of them at once. */
static bool are_related(const struct device_files *files, const char *a, const char *b)
{
    return (text_starts_with(a, NVIDIA_FILE_PREFIX) && text_starts_with(b, NVIDIA_FILE_PREFIX)) ||
           text_equal(gpu_id_of(files, a), gpu_id_of(files, b));
}

static bool held_before(const struct device_files *files, const struct held_process *process,
                        const char *gpu_id)
{
    array_each (descriptor, process->descriptors) {
        struct device_role role = device_files_role(files, descriptor->path.text);
        if (!descriptor->is_new && role.kind != NODE_CONTROL && role.gpu &&
            text_equal(role.gpu->id, gpu_id))
            return true;
    }
    return false;
}

/* The core starts sampling CUDA on an open of NVIDIA_UVM_FILE, so no other file stands for it. */
static bool are_alike(const struct device_open *a, const struct device_open *b)
{
    return text_equal(a->gpu, b->gpu) &&
           text_equal(a->file, NVIDIA_UVM_FILE) == text_equal(b->file, NVIDIA_UVM_FILE) &&
           text_starts_with(a->file, NVIDIA_FILE_PREFIX) ==
               text_starts_with(b->file, NVIDIA_FILE_PREFIX);
}

/* Of the opens that are found in one process at one time, one is enough for each GPU. */
static void add_open(struct opens *opens, struct device_open open, int64_t at_ms)
{
    const struct found_open *found = opens->found.items;
    for (size_t i = opens->found.count; i && found[i - 1].open.process.pid == open.process.pid; i--)
        if (are_alike(&found[i - 1].open, &open))
            return;
    *array_add(&opens->arena, &opens->found) =
        (struct found_open){*COPY(&opens->arena, device_open, &open), at_ms};
}

static void note_open(struct opens *opens, const struct device_files *files,
                      const struct held_process *process, const char *path, int64_t at_ms)
{
    const struct identity *identity = &process->identity;
    const char *name = *identity->name.text ? identity->name.text : NULL;
    const char *gpu_id = gpu_id_of(files, path);
    if (identity->is_ours)
        return;
    pid_ring_add(&opens->openers, process->pid);
    add_open(opens,
             (struct device_open){
                 .gpu = gpu_id,
                 .file = path,
                 .process = {process->pid, name, identity->uid},
                 .started_by = *identity->started_by.text ? identity->started_by.text : NULL,
                 .role = role_of_name(name),
                 .held_already = held_before(files, process, gpu_id),
             },
             at_ms);
}

/* It came from a fork, from another process, from a container's own node, or before we watched. */
static int64_t date_unannounced(const struct held_process *process, int64_t walked_ms,
                                int64_t now_ms)
{
    double age_ms = number_or(process->identity.age_ms, INFINITY);
    if (age_ms <= YOUNG_MS || (walked_ms && age_ms <= (double)(now_ms - walked_ms)))
        return wall_clock_ms() - (int64_t)age_ms;
    return walked_ms ? wall_clock_ms() : 0;
}

static void attribute(struct opens *opens, struct device_files *files,
                      const struct held_process *process, struct descriptor *descriptor,
                      int64_t walked_ms, int64_t now_ms)
{
    const char *path = descriptor->path.text;
    struct device_file *file = device_files_find(files, path);
    double age_ms = number_or(process->identity.age_ms, 0);
    bool is_young = age_ms <= YOUNG_MS;
    /* An old process may have been handed the file long ago, so it needs an open that lasts. */
    bool announced = file && file->opened_ms && (file->unexplained > 0 || is_young);
    if (!descriptor->was_held)
        descriptor->since = date_unannounced(process, walked_ms, now_ms);
    if (descriptor_is_inherited(process, descriptor))
        return;
    if (announced) {
        file->unexplained -= file->unexplained > 0;
        array_each (other, files->list)
            other->attributed |= other->opened_ms && are_related(files, other->path.text, path);
        descriptor->since = wall_clock_ms() - (now_ms - file->last_opened_ms);
        note_open(opens, files, process, path, file->last_opened_ms);
    } else if (walked_ms && !descriptor->was_held && (is_young || opens->unannounced)) {
        note_open(opens, files, process, path, is_young ? now_ms - (int64_t)age_ms : now_ms);
    }
}

void opens_attribute(struct opens *opens, struct device_files *files, struct held_process *process,
                     int64_t walked_ms, int64_t now_ms)
{
    array_each (descriptor, process->descriptors)
        if (descriptor->is_new)
            attribute(opens, files, process, descriptor, walked_ms, now_ms);
    array_each (descriptor, process->descriptors)
        descriptor->is_new = false;
}

void opens_settle(struct opens *opens, struct device_file *file)
{
    const char *gpu_id = file->role.gpu ? file->role.gpu->id : NULL;
    /* A program that was found does not account for a CUDA job that started beside it. */
    bool hides_job = file->unexplained > 0 && text_equal(file->path.text, NVIDIA_UVM_FILE);
    if (!file->attributed || hides_job)
        add_open(opens, (struct device_open){.gpu = gpu_id, .file = file->path.text},
                 file->opened_ms);
    file->opened_ms = file->unexplained = 0;
    file->attributed = false;
}

struct device_opens opens_take(struct opens *opens, struct arena *arena, int64_t now_ms)
{
    struct device_opens taken = {.known = true};
    array_each (found, opens->found) {
        found->open.ago_ms = now_ms - found->at_ms;
        *array_add(arena, &taken) = *COPY(arena, device_open, &found->open);
    }
    arena_free(&opens->arena);
    opens->found = (struct found_opens){0};
    return taken;
}
