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

static bool is_sysfs(const struct device_files *files, const char *path)
{
    return device_files_role(files, path).kind == NODE_SYSFS;
}

/* A program opens several files of one GPU as it starts, and closes some of them at once. */
static bool are_related(const struct device_files *files, const char *a, const char *b)
{
    if (is_sysfs(files, a) != is_sysfs(files, b))
        return false;
    return (text_starts_with(a, NVIDIA_FILE_PREFIX) && text_starts_with(b, NVIDIA_FILE_PREFIX)) ||
           text_equal(gpu_id_of(files, a), gpu_id_of(files, b));
}

static bool held_before(const struct device_files *files, const struct held_process *process,
                        const char *gpu_id)
{
    array_each (descriptor, process->descriptors) {
        struct device_role role = device_files_role(files, descriptor->path.text);
        if (!descriptor->is_new && role.kind != NODE_CONTROL && role.kind != NODE_SYSFS &&
            role.gpu && text_equal(role.gpu->id, gpu_id))
            return true;
    }
    return false;
}

/* The core starts sampling CUDA on an open of NVIDIA_UVM_FILE, so no other file stands for it. */
static bool are_alike(const struct device_open *a, const struct device_open *b)
{
    return text_equal(a->gpu, b->gpu) && !a->traced && !b->traced &&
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

static struct device_open open_by(int64_t pid, const struct identity *identity, const char *gpu_id,
                                  const char *path)
{
    const char *name = *identity->name.text ? identity->name.text : NULL;
    return (struct device_open){
        .gpu = gpu_id,
        .file = path,
        .process = {pid, name, identity->uid},
        .started_by = *identity->started_by.text ? identity->started_by.text : NULL,
        .role = role_of_name(name),
    };
}

static void note_open(struct opens *opens, const struct device_files *files,
                      const struct held_process *process, const char *path, int64_t at_ms)
{
    if (process->identity.is_ours)
        return;
    pid_ring_add(&opens->openers, process->pid);
    struct device_open open =
        open_by(process->pid, &process->identity, gpu_id_of(files, path), path);
    open.held_already = held_before(files, process, open.gpu);
    add_open(opens, open, at_ms);
}

/* `reader` may be NULL. Kernels after 6.12 refuse most reads of a GPU that sleeps, at once. */
static void note_read(struct opens *opens, const struct device_file *file,
                      const struct held_process *reader)
{
    const struct scanned_gpu *gpu = file->role.gpu;
    if (!gpu || (reader && reader->identity.is_ours) ||
        (!file->round.reading && file_is(gpu->syspath, "power/runtime_status", "suspended")))
        return;
    struct path path = path_of("%s/%s", gpu->syspath, file->round.name.text);
    struct device_open open = {gpu->id, .file = path.text};
    if (reader) {
        pid_ring_add(&opens->openers, reader->pid);
        open = open_by(reader->pid, &reader->identity, gpu->id, path.text);
        /* One such as `cat` only reads for the program that started it. */
        if (!open.role && number_or(reader->identity.age_ms, INFINITY) <= YOUNG_MS)
            open.role = ROLE_MONITOR;
    }
    add_open(opens, open, file->opened_ms);
}

/* NULL unless exactly one process has the file open. */
static const struct held_process *only_holder(const struct processes *processes, const char *path)
{
    const struct held_process *only = NULL;
    array_each (process, processes->list) {
        array_each (descriptor, (*process)->descriptors) {
            if (*process == only || !text_equal(descriptor->path.text, path) ||
                !process_is_unchanged(*process))
                continue;
            if (only)
                return NULL;
            only = *process;
        }
    }
    return only;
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
        if (file->role.kind == NODE_SYSFS)
            note_read(opens, file, process);
        else
            note_open(opens, files, process, path, file->last_opened_ms);
    } else if (walked_ms && !descriptor->was_held && !is_sysfs(files, path) &&
               (is_young || opens->unannounced)) {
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

void opens_settle(struct opens *opens, const struct processes *processes, struct device_file *file)
{
    const char *gpu_id = file->role.gpu ? file->role.gpu->id : NULL;
    /* A program that was found does not account for a CUDA job that started beside it. */
    bool hides_job = file->unexplained > 0 && text_equal(file->path.text, NVIDIA_UVM_FILE);
    if (!file->attributed && file->role.kind == NODE_SYSFS)
        note_read(opens, file,
                  file->round.kept_open ? only_holder(processes, file->path.text) : NULL);
    else if (!file->attributed || hides_job)
        add_open(opens, (struct device_open){.gpu = gpu_id, .file = file->path.text},
                 file->opened_ms);
    file->opened_ms = file->unexplained = 0;
    file->attributed = false;
}

void opens_note_wake(struct opens *opens, const struct traced_wake *wake)
{
    struct device_open open = {.gpu = wake->gpu->id};
    if (wake->pid) {
        pid_ring_add(&opens->openers, wake->pid);
        open = open_by(wake->pid, &wake->identity, wake->gpu->id, NULL);
    }
    open.traced = true;
    add_open(opens, open, wake->at_ms);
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
