#include "protocol/holders.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const char *const role_names[] = {
    NULL, "init", "seat-manager", "display-server", "sound-server", "service", "monitor"};
const struct schema holder_role_schema = {KEYWORD_SCHEMA(role_names)};

static const struct field process_fields[] = {
    {FIELD(process, pid)},
    {FIELD(process, name)},
    {COUNT_FIELD(process, uid)},
};
const struct schema process_schema = {STRUCT_SCHEMA(process, process_fields)};

static const struct field holder_fields[] = {
    {FIELD(holder, gpu)},
    {FIELD(holder, pid)},
    {FIELD(holder, name)},
    {FIELD(holder, command)},
    {COUNT_FIELD(holder, uid)},
    {FIELD(holder, user)},
    {FIELD(holder, unit)},
    {COUNT_FIELD(holder, memory_bytes)},
    {TIME_FIELD(holder, since)},
    {FIELD(holder, job)},
    {FIELD(holder, utilization_percent)},
    {FIELD(holder, recent_percent), .presence = OPTIONAL},
    {FIELD(holder, computes), .presence = OPTIONAL},
    {FIELD(holder, draws), .presence = OPTIONAL},
    {FIELD(holder, partition), .presence = OPTIONAL},
    {COUNT_FIELD(holder, engine_ms), .presence = OPTIONAL},
    {COUNT_FIELD(holder, gpu_time_ms), .presence = OPTIONAL},
    {ENUM_FIELD(holder, role, holder_role)},
    {FIELD(holder, files), .presence = OPTIONAL},
};
const struct schema holder_schema = {STRUCT_SCHEMA(holder, holder_fields)};

static const struct field opener_fields[] = {
    {FIELD(opener, gpu)},
    {MERGED_FIELD(opener, process, process)},
    {FIELD(opener, started_by)},
    {ENUM_FIELD(opener, role, holder_role)},
    {FIELD(opener, count)},
    {TIME_FIELD(opener, first)},
    {TIME_FIELD(opener, last)},
    {FIELD(opener, polling)},
    {FIELD(opener, file), .presence = OPTIONAL},
    {FIELD(opener, traced), .presence = OPTIONAL},
    {FIELD(opener, guessed), .presence = OPTIONAL},
};
const struct schema opener_schema = {STRUCT_SCHEMA(opener, opener_fields)};

static const struct field held_time_fields[] = {
    {MERGED_FIELD(held_time, process, process)},
    {FIELD(held_time, ms)},
};
const struct schema held_time_schema = {STRUCT_SCHEMA(held_time, held_time_fields)};

static const struct field use_fields[] = {
    {MERGED_FIELD(use, process, process)},
    {TIME_FIELD(use, at)},
    {FIELD(use, idle)},
};
static const struct schema use_schema = {STRUCT_SCHEMA(use, use_fields)};

static const struct field other_use_fields[] = {
    {FIELD(other_use, words), .presence = REQUIRED},
    {FIELD(other_use, subject), .presence = OPTIONAL},
    {TIME_FIELD(other_use, at)},
    {FIELD(other_use, by_firmware)},
};
const struct schema other_use_schema = {STRUCT_SCHEMA(other_use, other_use_fields)};

static const struct field awake_period_fields[] = {
    {FIELD(awake_period, gpu)},
    {TIME_FIELD(awake_period, since)},
    {ARRAY_FIELD(awake_period, held_by, held_time), .presence = REQUIRED},
    {ARRAY_FIELD(awake_period, charges, charge), .presence = OPTIONAL},
    {POINTER_FIELD(awake_period, woken_by, process), .presence = OPTIONAL},
    {FIELD(awake_period, traced), .presence = OPTIONAL},
    {ARRAY_FIELD(awake_period, uses, use), .presence = OPTIONAL},
    {POINTER_FIELD(awake_period, other_use, other_use), .presence = OPTIONAL},
};
const struct schema awake_period_schema = {STRUCT_SCHEMA(awake_period, awake_period_fields)};

static const struct field wake_run_fields[] = {
    {FIELD(wake_run, gpu)},       {POINTER_FIELD(wake_run, process, process)},
    {FIELD(wake_run, count)},     {TIME_FIELD(wake_run, first)},
    {TIME_FIELD(wake_run, last)},
};
const struct schema wake_run_schema = {STRUCT_SCHEMA(wake_run, wake_run_fields)};

static const struct field holders_fields[] = {
    {ARRAY_FIELD(holders, processes, holder), .presence = REQUIRED},
    {FIELD(holders, hidden)},
    {FIELD(holders, measuring), .presence = OPTIONAL},
    {FIELD(holders, error), .presence = OPTIONAL},
    {FIELD(holders, in_container), .presence = OPTIONAL},
    {ARRAY_FIELD(holders, openers, opener), .presence = OPTIONAL},
    {ARRAY_FIELD(holders, awake, awake_period), .presence = OPTIONAL},
    {ARRAY_FIELD(holders, waking, wake_run), .presence = OPTIONAL},
};
const struct schema holders_schema = {STRUCT_SCHEMA(holders, holders_fields), .name = "who"};

static const struct field device_open_fields[] = {
    {FIELD(device_open, gpu)},
    {FIELD(device_open, file)},
    {MERGED_FIELD(device_open, process, process)},
    {FIELD(device_open, started_by), .presence = OPTIONAL},
    {ENUM_FIELD(device_open, role, holder_role), .presence = OPTIONAL},
    {FIELD(device_open, ago_ms)},
    {FIELD(device_open, held_already), .presence = OPTIONAL},
    {FIELD(device_open, traced), .presence = OPTIONAL},
};
const struct schema device_open_schema = {STRUCT_SCHEMA(device_open, device_open_fields)};

static const struct field holder_update_fields[] = {
    {MERGED_FIELD(holder_update, table, holders)},
    {ARRAY_FIELD(holder_update, opens, device_open), .presence = OPTIONAL},
};
const struct schema holder_update_schema = {STRUCT_SCHEMA(holder_update, holder_update_fields)};

struct process holder_process(const struct holder *holder)
{
    return (struct process){holder->pid, holder->name, holder->uid};
}

bool process_is_same_program(const struct process *a, const struct process *b)
{
    return text_equal(a->name, b->name) && number_or(a->uid, -1) == number_or(b->uid, -1);
}

bool wake_run_is_of(const struct wake_run *run, const char *gpu_id, const struct process *waker)
{
    return text_equal(run->gpu, gpu_id) &&
           (waker && run->process ? process_is_same_program(waker, run->process)
                                  : waker == run->process);
}

const char *holder_user(struct arena *arena, const struct holder *holder)
{
    return holder->user || !holder->uid.known ? holder->user
                                              : arena_printf(arena, "%.0f", holder->uid.value);
}

struct holder *holders_find(struct holder_list holders, int64_t pid)
{
    array_each (holder, holders)
        if (holder->pid == pid)
            return holder;
    return NULL;
}

static int compare_busiest_first(const void *a, const void *b)
{
    const struct holder *left = a;
    const struct holder *right = b;
    double keys[] = {
        (right->job == YES) - (left->job == YES),
        number_or(right->utilization_percent, 0) - number_or(left->utilization_percent, 0),
        number_or(right->memory_bytes, 0) - number_or(left->memory_bytes, 0),
        number_or(right->gpu_time_ms, 0) - number_or(left->gpu_time_ms, 0),
        role_is_desktop(left->role) - role_is_desktop(right->role),
        (double)(left->pid - right->pid),
    };
    for (size_t i = 0; i < COUNT(keys); i++)
        if (keys[i] != 0)
            return keys[i] > 0 ? 1 : -1;
    return strcmp(left->gpu ? left->gpu : "", right->gpu ? right->gpu : "");
}

void holders_sort_busiest_first(struct holder_list holders)
{
    if (holders.count)
        qsort(holders.items, holders.count, sizeof *holders.items, compare_busiest_first);
}

void holder_take_identity(struct holder *holder, const struct holder *from)
{
    holder->name = from->name;
    holder->command = from->command;
    holder->user = from->user;
    holder->unit = from->unit;
    holder->uid = from->uid;
    holder->role = from->role;
}

bool holder_has_file(const struct holder *holder, const char *prefix)
{
    array_each (file, holder->files)
        if (text_starts_with(*file, prefix))
            return true;
    return false;
}

bool holder_is_cuda_program(const struct holder *holder)
{
    return !holder->role && holder_has_file(holder, NVIDIA_UVM_FILE);
}

bool holder_only_computes(const struct holder *holder)
{
    return holder->computes && !holder->draws && !text_equal(holder->name, MPS_SERVER);
}

bool holder_works(const struct holder *holder)
{
    return holder_only_computes(holder) ||
           number_or(holder->utilization_percent, number_or(holder->recent_percent, 0)) > 0;
}

static int compare_pids(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

struct holder_list holders_without_other_cards_jobs(struct arena *arena, struct holder_list holders)
{
    int64_t *jobs = arena_alloc(arena, (holders.count + 1) * sizeof *jobs);
    size_t count = 0;
    array_each (holder, holders)
        if (holder->job == YES)
            jobs[count++] = holder->pid;
    qsort(jobs, count, sizeof *jobs, compare_pids);

    struct holder_list kept = {0};
    array_each (holder, holders)
        if (holder->job != NO || !holder_is_cuda_program(holder) || holder->memory_bytes.known ||
            !bsearch(&holder->pid, jobs, count, sizeof *jobs, compare_pids))
            *array_add(arena, &kept) = *holder;
    return kept;
}

bool holder_has_compute_file(const struct holder *holder)
{
    return holder_has_file(holder, NVIDIA_UVM_FILE) || holder_has_file(holder, KFD_FILE);
}

bool role_is_desktop(enum holder_role role)
{
    return role == ROLE_INIT || role == ROLE_SEAT_MANAGER || role == ROLE_DISPLAY_SERVER ||
           role == ROLE_SOUND_SERVER;
}

const char *role_explanation(enum holder_role role)
{
    switch (role) {
    case ROLE_INIT:
        return "keeps a copy of the display server's file, in case logind restarts";
    case ROLE_SEAT_MANAGER:
        return "opens the GPU for the display server, and does not use it";
    case ROLE_DISPLAY_SERVER:
        return "is the display server, which holds every GPU in order to find its displays";
    case ROLE_SOUND_SERVER:
        return "is the sound server, which holds the GPU's HDMI audio";
    case ROLE_SERVICE:
        return "is a service that keeps the driver ready";
    case ROLE_MONITOR:
        return "reads the GPU's figures, which can keep it awake";
    default:
        return NULL;
    }
}
