/* The processes that the driver lists on a card and on its MIG partitions, and their load. */
#include "helpers/nvml/card.h"

#include "protocol/times.h"

#include <limits.h>

#define PROCESS_LIMIT 1024 /* per list */
#define PARTITION_LIMIT 64
#define CONTEXT_LOAD_MS 1500 /* the driver measures once a second, so this holds a measurement */

/* The unversioned call goes first: it is in every driver, and its record never changed size. */
static bool read_list(nvml_device device, enum nvml_list list, struct nvml_process *processes,
                      unsigned *count)
{
    static struct nvml_process_v2 longer[PROCESS_LIMIT];
    *count = PROCESS_LIMIT;
    if (NVML_TRY(processes[list], device, count, processes))
        return *count <= PROCESS_LIMIT;
    *count = PROCESS_LIMIT;
    if (!NVML_TRY(processes_v2[list], device, count, longer) || *count > PROCESS_LIMIT)
        return false;
    for (unsigned i = 0; i < *count; i++)
        processes[i] = longer[i].process;
    return true;
}

/* Processes outside our pid namespace may all have the pid 0. */
static struct holder *find(struct holder_list holders, int64_t pid)
{
    return pid ? holders_find(holders, pid) : NULL;
}

/* A process that both computes and draws is on both lists, with the same memory. */
static struct holder *find_twin(struct holder_list holders, const struct holder *drawer)
{
    array_each (holder, holders)
        if (!holder->pid && !drawer->pid && !holder->draws &&
            number_or(holder->memory_bytes, NAN) == number_or(drawer->memory_bytes, NAN))
            return holder;
    return find(holders, drawer->pid);
}

static bool add_list(struct arena *arena, nvml_device device, enum nvml_list list,
                     struct holder_list *holders)
{
    static struct nvml_process listed[PROCESS_LIMIT];
    unsigned count;
    if (!read_list(device, list, listed, &count))
        return false;
    for (const struct nvml_process *process = listed; process < listed + count; process++) {
        double bytes = process->memory_bytes == ULLONG_MAX ? NAN : (double)process->memory_bytes;
        struct holder new = {.pid = process->pid,
                             .memory_bytes = number_of(bytes),
                             .computes = list != NVML_GRAPHICS,
                             .draws = list == NVML_GRAPHICS};
        struct holder *known = new.draws ? find_twin(*holders, &new) : find(*holders, new.pid);
        if (known)
            known->draws |= new.draws;
        else
            *array_add(arena, holders) = new;
    }
    return true;
}

static struct holder_list read_contexts(struct arena *arena, nvml_device device)
{
    struct holder_list holders = {0};
    holders.known = add_list(arena, device, NVML_COMPUTE, &holders);
    return holders;
}

static uint64_t sum_of_pids(struct holder_list holders)
{
    uint64_t sum = 0;
    array_each (holder, holders)
        sum += (uint64_t)holder->pid + 1;
    return sum;
}

/* Sets the mean load of the holders that draw, or of the others. The driver leaves out idle ones.
 */
static void add_loads(nvml_device device, struct holder_list holders, bool draws, int64_t window_ms)
{
    static struct nvml_process_load loads[PROCESS_LIMIT];
    bool any = false;
    array_each (holder, holders)
        any |= holder->draws == draws;
    if (!any || !nvml.process_loads)
        return;
    unsigned count = PROCESS_LIMIT;
    int code = nvml.process_loads(device, loads, &count,
                                  (unsigned long long)(wall_clock_ms() - window_ms) * 1000);
    if (code == NVML_NOT_FOUND)
        count = 0;
    else if (code != NVML_SUCCESS || count > PROCESS_LIMIT)
        return;

    array_each (holder, holders) {
        unsigned sum = 0, found = 0;
        for (const struct nvml_process_load *load = loads; load < loads + count; load++) {
            unsigned video = load->encoder > load->decoder ? load->encoder : load->decoder;
            unsigned percent = load->multiprocessors > video ? load->multiprocessors : video;
            if (load->pid == holder->pid && percent <= 100) {
                sum += percent;
                found++;
            }
        }
        if (holder->draws != draws || !holder->pid)
            continue;
        holder->utilization_percent = number_of(found ? (unsigned)(sum / found) : 0);
        if (draws)
            holder->recent_percent = number_of(found ? (double)sum / found : 0);
    }
}

/* Without privilege, only the partitions list their processes, and the whole card does not. */
static void add_partitions(struct arena *arena, nvml_device card, struct gpu_sample *sample,
                           struct partitions *partitions)
{
    struct holder_list *holders = &sample->processes;
    unsigned limit;
    if (!nvml.partition || !NVML_TRY(partition_limit, card, &limit))
        return;
    bool all_listed = true;
    for (unsigned index = 0; index < limit && index < PARTITION_LIMIT; index++) {
        nvml_device device;
        int code = nvml.partition(card, index, &device);
        if (code != NVML_SUCCESS) {
            all_listed &= code == NVML_NOT_FOUND;
            continue;
        }
        struct partition *partition = array_add(arena, partitions);
        partition_read_figures(arena, device, partition);
        struct holder_list contexts = read_contexts(arena, device);
        partition->jobs = number_of(contexts.known ? (double)contexts.count : NAN);
        all_listed &= contexts.known;
        array_each (context, contexts) {
            struct holder *holder = find(*holders, context->pid);
            context->partition = partition->uuid;
            *(holder ? holder : array_add(arena, holders)) = *context;
        }
    }
    holders->known = all_listed || holders->count;
    sample->mig_empty = all_listed && !partitions->count;
}

void card_read_processes(struct arena *arena, struct card *card, struct gpu_sample *sample,
                         struct partitions *partitions)
{
    struct holder_list *holders = &sample->processes;
    *holders = read_contexts(arena, card->device);
    bool listed = holders->known;
    card->contexts = sum_of_pids(*holders);
    if (card->is_partitioned) {
        add_partitions(arena, card->device, sample, partitions);
        listed |= holders->known;
    } else if (holders->count) { /* MPS's clients come with its server, which has a context */
        add_list(arena, card->device, NVML_MPS, holders);
    }
    if (!card->is_partitioned)
        add_list(arena, card->device, NVML_GRAPHICS, holders);
    array_each (holder, *holders)
        sample->has_context |= !holder->draws;
    if (!listed)
        *holders = (struct holder_list){0};
}

void card_read_loads(const struct card *card, struct holder_list processes, bool of_contexts)
{
    if (card->is_partitioned)
        return;
    if (of_contexts)
        add_loads(card->device, processes, false, CONTEXT_LOAD_MS);
    add_loads(card->device, processes, true, JOB_WINDOW_MS);
}

bool card_contexts_changed(const struct card *card)
{
    struct arena arena = {0};
    bool changed = card->open_error == NVML_SUCCESS &&
                   sum_of_pids(read_contexts(&arena, card->device)) != card->contexts;
    arena_free(&arena);
    return changed;
}
