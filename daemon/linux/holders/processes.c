#include "daemon/linux/holders/processes.h"

#include "base/text.h"
#include "daemon/linux/failures.h"
#include "daemon/linux/holders/slow_reads.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void free_descriptors(struct held_process *process)
{
    array_each (descriptor, process->descriptors)
        free(descriptor->meter);
    arena_free(&process->arena);
    process->descriptors = (struct descriptors){0};
}

static void free_process(struct held_process *process)
{
    free_descriptors(process);
    free(process->command);
    free(process);
}

void processes_free(struct processes *processes)
{
    array_each (process, processes->list)
        free_process(*process);
    arena_free(&processes->arena);
}

/* Notes why the last read failed. True if that says nothing about the process. */
static bool could_not_look(struct processes *processes)
{
    int error = file_last_error();
    processes->refused |= error_is_refusal(error);
    bool failed = error && !error_is_refusal(error);
    if (failed)
        processes->error = error;
    return failed;
}

/* A read that hangs is the fault of one process, and only leaves its value unknown. */
static void run_reads(struct processes *processes, struct slow_reads reads)
{
    slow_reads_run(reads);
    array_each (read, reads)
        if (read->error && read->error != ETIMEDOUT)
            processes->error = read->error;
}

struct reading {
    const struct device_files *files;
    struct held_process *process;
    const char *folder;
};

static void add_descriptor(void *context, const char *number, const char *link)
{
    const struct reading *reading = context;
    struct device_path path = device_files_identify(reading->files, reading->folder, number, link);
    if (*path.text && device_files_role(reading->files, path.text).kind)
        *array_add(&reading->process->arena, &reading->process->descriptors) = (struct descriptor){
            (int)strtol(number, NULL, 10), path, text_hash(link), .is_new = true};
}

static int compare_numbers(const void *a, const void *b)
{
    return ((const struct descriptor *)a)->number - ((const struct descriptor *)b)->number;
}

/* False if they could not be read. */
static bool read_descriptors(struct processes *processes, const struct device_files *files,
                             struct held_process *process)
{
    char folder[48];
    snprintf(folder, sizeof folder, "/proc/%" PRId64 "/fd", process->pid);
    folder_each_link(folder, add_descriptor, &(struct reading){files, process, folder});
    struct descriptors found = process->descriptors;
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, compare_numbers);
    return !could_not_look(processes);
}

static void take_date(struct descriptor *descriptor, struct descriptors old)
{
    for (size_t i = 0; i < old.count && !descriptor->was_held; i++) {
        descriptor->was_held = old.items[i].link_hash == descriptor->link_hash;
        descriptor->since = old.items[i].since;
    }
}

/* Moves what is known of each descriptor that is still open. Returns how many are. */
static size_t carry_over(struct descriptors old, struct descriptors new)
{
    size_t carried = 0;
    size_t at = 0;
    array_each (descriptor, new) {
        while (at < old.count && old.items[at].number < descriptor->number)
            at++;
        if (at < old.count && old.items[at].number == descriptor->number &&
            old.items[at].link_hash == descriptor->link_hash) {
            *descriptor = old.items[at];
            old.items[at].meter = NULL;
            carried++;
        } else {
            take_date(descriptor, old);
        }
    }
    return carried;
}

/* Where this pid is in the list, or belongs. */
static size_t position_of(const struct processes *processes, int64_t pid)
{
    size_t low = 0;
    for (size_t high = processes->list.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (processes->list.items[middle]->pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NULL unless it is in the list or `add` is set. */
static struct held_process *find(struct processes *processes, int64_t pid, bool add)
{
    struct held_processes *list = &processes->list;
    size_t at = position_of(processes, pid);
    if (at < list->count && list->items[at]->pid == pid)
        return list->items[at];
    if (!add)
        return NULL;
    array_add(&processes->arena, list);
    memmove(&list->items[at + 1], &list->items[at], (list->count - at - 1) * sizeof(void *));
    list->items[at] = xcalloc(1, sizeof **list->items);
    list->items[at]->pid = pid;
    return list->items[at];
}

static void remove_process(struct processes *processes, struct held_process *process)
{
    struct held_processes *list = &processes->list;
    size_t at = position_of(processes, process->pid);
    memmove(&list->items[at], &list->items[at + 1], (--list->count - at) * sizeof(void *));
    free_process(process);
    processes->changed = true;
}

/*
 * The kernel makes a new inode for a new process's folder, and may at other times. Unlike the
 * start time in /proc/PID/stat, this takes none of the process's locks.
 */
static uint64_t read_folder_stamp(int64_t pid)
{
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%" PRId64, pid);
    struct stat status;
    if (!file_status(folder, &status))
        return 0;
    return (uint64_t)status.st_ino << 32 ^ (uint64_t)status.st_ctim.tv_nsec;
}

bool processes_examine(struct processes *processes, const struct device_files *files, int64_t pid)
{
    struct held_process now = {.pid = pid};
    bool looked = pid != getpid() && read_descriptors(processes, files, &now);
    struct held_process *process = looked ? find(processes, pid, now.descriptors.count) : NULL;
    if (!process || !now.descriptors.count) {
        if (process)
            remove_process(processes, process);
        arena_free(&now.arena);
        return false;
    }
    size_t carried = carry_over(process->descriptors, now.descriptors);
    processes->changed |= carried < process->descriptors.count;
    free_descriptors(process);
    process->arena = now.arena;
    process->descriptors = now.descriptors;

    uint64_t stamp = read_folder_stamp(pid);
    process->identified &= stamp == process->folder_stamp;
    process->folder_stamp = stamp;
    return carried < now.descriptors.count || !process->identified;
}

/* Its pid has gone to another process, which may well have the same files open. */
static void forget_past(struct held_process *process)
{
    array_each (descriptor, process->descriptors) {
        free(descriptor->meter);
        *descriptor = (struct descriptor){descriptor->number, descriptor->path,
                                          descriptor->link_hash, .is_new = true};
    }
    free(process->command);
    process->command = NULL;
}

static void take_identity(struct held_process *process, const struct identity *identity)
{
    struct number start = process->identity.start_ticks;
    if (start.known && start.value != number_or(identity->start_ticks, -1))
        forget_past(process);
    process->identity = *identity;
}

struct held_processes processes_identify(struct processes *processes, struct arena *arena,
                                         const int64_t *pids, size_t count)
{
    struct slow_reads reads = {0};
    for (size_t i = 0; i < count; i++)
        slow_reads_add(arena, &reads, identity_read, "%" PRId64, pids[i]);
    run_reads(processes, reads);

    for (size_t i = 0; i < reads.count; i++) {
        const struct slow_read *read = &reads.items[i];
        struct held_process *process = find(processes, pids[i], false);
        if (process && !read->result && !read->error) {
            remove_process(processes, process);
        } else if (process && (!read->error || !process->identified)) {
            take_identity(process, read->error ? &(struct identity){0} : read->result);
            process->identified = !read->error;
        }
        free(read->result);
        processes->changed = true;
    }
    struct held_processes present = {0};
    for (size_t i = 0; i < count; i++)
        if (find(processes, pids[i], false))
            *array_add(arena, &present) = find(processes, pids[i], false);
    return present;
}

static uint64_t read_link_hash(int64_t pid, int number)
{
    char name[48];
    snprintf(name, sizeof name, "%" PRId64 "/fd/%d", pid, number);
    return text_hash(file_link_target("/proc", name).text);
}

bool process_is_unchanged(const struct held_process *process)
{
    array_each (descriptor, process->descriptors)
        if (read_link_hash(process->pid, descriptor->number) != descriptor->link_hash)
            return false;
    return process->identified && read_folder_stamp(process->pid) == process->folder_stamp;
}

void processes_describe(struct processes *processes)
{
    struct arena scratch = {0};
    struct slow_reads reads = {0};
    bool lacks_account = false;
    array_each (process, processes->list) {
        int64_t pid = (*process)->pid;
        slow_reads_add(&scratch, &reads, process_name_read, "/proc/%" PRId64, pid);
        slow_reads_add(&scratch, &reads, process_file_read, "/proc/%" PRId64 "/cmdline", pid);
        lacks_account |= !account_name((*process)->identity.uid);
    }
    if (lacks_account)
        slow_reads_add(&scratch, &reads, account_names_read, "accounts");
    run_reads(processes, reads);
    for (size_t i = 0; i + 1 < reads.count; i += 2) {
        struct held_process *process = processes->list.items[i / 2];
        struct short_text *name = &process->identity.name;
        if (reads.items[i].result)
            snprintf(name->text, sizeof name->text, "%s", (char *)reads.items[i].result);
        free(reads.items[i].result);
        free(process->command);
        process->command = reads.items[i + 1].result;
    }
    arena_free(&scratch);
    processes->changed = true;
}

/* xe wakes the GPU to fill in an fdinfo. */
bool gpu_load_is_measurable(const struct scanned_gpu *gpu)
{
    static const char *const silent[] = {"nvidia", "nouveau", "radeon"};
    if (!gpu || !gpu->driver || text_index(gpu->driver->name, silent, COUNT(silent)) >= 0)
        return false;
    return !driver_is(gpu->driver, "xe") ||
           (gpu->state == STATE_AWAKE && (!gpu->may_sleep || scanned_gpu_lights_display(gpu)));
}

/* The scan may be a second old, so xe's state is read again. */
static bool may_read_fdinfo(struct device_role role)
{
    return role.kind == NODE_GPU && gpu_load_is_measurable(role.gpu) &&
           (!driver_is(role.gpu->driver, "xe") ||
            file_is(role.gpu->syspath, "power/runtime_status", "active"));
}

static void take_reading(struct descriptor *descriptor, const struct scanned_gpu *gpu,
                         const char *text, int64_t now_ms)
{
    if (!text) {
        free(descriptor->meter);
        descriptor->meter = NULL;
        return;
    }
    bool is_apu = gpu->kind == KIND_INTEGRATED && driver_is(gpu->driver, "amdgpu");
    struct fdinfo info = fdinfo_parse(text, is_apu);
    if (!descriptor->meter)
        descriptor->meter = xcalloc(1, sizeof *descriptor->meter);
    meter_take(descriptor->meter, &info, now_ms);
}

void processes_measure(struct processes *processes, const struct device_files *files,
                       int64_t now_ms)
{
    struct arena scratch = {0};
    struct slow_reads reads = {0};
    struct measured {
        struct descriptor *descriptor;
        const struct scanned_gpu *gpu;
    };
    struct ARRAY_OF(struct measured) measured = {0};
    array_each (process, processes->list) {
        array_each (descriptor, (*process)->descriptors) {
            struct device_role role = device_files_role(files, descriptor->path.text);
            if ((*process)->identity.is_ours || !may_read_fdinfo(role)) {
                take_reading(descriptor, role.gpu, NULL, now_ms);
                continue;
            }
            slow_reads_add(&scratch, &reads, process_file_read, "/proc/%" PRId64 "/fdinfo/%d",
                           (*process)->pid, descriptor->number);
            *array_add(&scratch, &measured) = (struct measured){descriptor, role.gpu};
        }
    }
    run_reads(processes, reads);
    for (size_t i = 0; i < reads.count; i++) {
        /* A shortage says nothing about the client, so its earlier readings stand. */
        if (!error_is_shortage(reads.items[i].error))
            take_reading(measured.items[i].descriptor, measured.items[i].gpu, reads.items[i].result,
                         now_ms);
        free(reads.items[i].result);
    }
    arena_free(&scratch);
    processes->changed = true;
}

bool descriptor_is_inherited(const struct held_process *process,
                             const struct descriptor *descriptor)
{
    return read_link_hash(process->identity.parent, descriptor->number) == descriptor->link_hash;
}
