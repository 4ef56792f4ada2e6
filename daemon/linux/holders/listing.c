#include "daemon/linux/holders/listing.h"

#include "base/text.h"
#include "daemon/linux/holders/roles.h"
#include "protocol/times.h"

#include <stdlib.h>

/* A descriptor of a DRM node, with the index of its holder. */
struct client {
    const struct descriptor *descriptor;
    const struct scanned_gpu *gpu;
    size_t holder;
    int rank; /* of several copies, the lowest rank is the one that counts */
};
struct clients ARRAY_OF(struct client);

struct listing {
    struct arena *arena;
    const struct device_files *files;
    struct holder_list holders;
    struct clients clients;
};

static struct holder new_holder(struct arena *arena, const struct held_process *process)
{
    const char *name = *process->identity.name.text ? process->identity.name.text : NULL;
    const char *command = process->command ? text_trim(arena_text(arena, process->command)) : "";
    return (struct holder){.pid = process->pid,
                           .name = name,
                           .command = *command ? command : NULL,
                           .uid = process->identity.uid,
                           .user = account_name(process->identity.uid),
                           .unit =
                               *process->identity.unit.text ? process->identity.unit.text : NULL,
                           .role = role_of_name(name)};
}

/* Who the process is, is worked out for the first of its holders and shared by the rest. */
static void add_holder(struct listing *listing, size_t first, const struct held_process *process,
                       const struct scanned_gpu *gpu, int64_t since)
{
    struct holder holder = first < listing->holders.count ? listing->holders.items[first]
                                                          : new_holder(listing->arena, process);
    holder.gpu = gpu ? gpu->id : NULL;
    holder.since = since;
    holder.files = (struct texts){0};
    *array_add(listing->arena, &listing->holders) = holder;
}

static void add_file(struct arena *arena, struct holder *holder,
                     const struct descriptor *descriptor)
{
    if (!texts_contain(holder->files, descriptor->path.text))
        *array_add(arena, &holder->files) = descriptor->path.text;
    if (descriptor->since < holder->since)
        holder->since = descriptor->since;
}

/* The process's holders are those from `first` on. Returns the index of the one for this GPU. */
static size_t hold(struct listing *listing, size_t first, const struct held_process *process,
                   const struct scanned_gpu *gpu, const struct descriptor *descriptor)
{
    size_t at = first;
    while (at < listing->holders.count &&
           !text_equal(listing->holders.items[at].gpu, gpu ? gpu->id : NULL))
        at++;
    if (at == listing->holders.count)
        add_holder(listing, first, process, gpu, descriptor->since);
    add_file(listing->arena, &listing->holders.items[at], descriptor);
    return at;
}

/* It serves all of a vendor's GPUs, so it goes with those whose own nodes the process holds. */
static void add_compute_file(struct listing *listing, size_t first,
                             const struct held_process *process,
                             const struct descriptor *descriptor, const struct scanned_gpu *only)
{
    bool is_kfd = text_equal(descriptor->path.text, KFD_FILE);
    bool placed = false;
    for (size_t i = first; i < listing->holders.count; i++) {
        struct holder *holder = &listing->holders.items[i];
        const struct scanned_gpu *gpu = scan_gpu(listing->files->scan, holder->gpu);
        if (is_kfd ? gpu && driver_is(gpu->driver, "amdgpu")
                   : holder_has_file(holder, NVIDIA_FILE_PREFIX)) {
            add_file(listing->arena, holder, descriptor);
            placed = true;
        }
    }
    if (!placed)
        hold(listing, first, process, only, descriptor);
}

static void add_process(struct listing *listing, const struct held_process *process)
{
    size_t first = listing->holders.count;
    array_each (descriptor, process->descriptors) {
        struct device_role role = device_files_role(listing->files, descriptor->path.text);
        if (role.kind != NODE_GPU && role.kind != NODE_SOUND)
            continue;
        size_t at = hold(listing, first, process, role.gpu, descriptor);
        enum holder_role its_role = listing->holders.items[at].role;
        int rank = its_role == ROLE_INIT ? 2 : its_role == ROLE_SEAT_MANAGER;
        if (descriptor->meter && role.gpu)
            *array_add(listing->arena, &listing->clients) =
                (struct client){descriptor, role.gpu, at, rank};
    }
    array_each (descriptor, process->descriptors) {
        struct device_role role = device_files_role(listing->files, descriptor->path.text);
        if (role.kind == NODE_COMPUTE)
            add_compute_file(listing, first, process, descriptor, role.gpu);
    }
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* 0 for copies of one descriptor. Without an id, all of one holder's are taken to be copies. */
static int compare_ids(const struct client *a, const struct client *b)
{
    int64_t id = a->descriptor->meter->last.client;
    int order = COMPARE(a->gpu, b->gpu);
    order = order ? order : COMPARE(id, b->descriptor->meter->last.client);
    return order || id != NO_CLIENT ? order : COMPARE(a->holder, b->holder);
}

static int compare_clients(const void *left, const void *right)
{
    const struct client *a = left;
    const struct client *b = right;
    int order = compare_ids(a, b);
    order = order ? order : COMPARE(a->rank, b->rank);
    order = order ? order : COMPARE(a->descriptor->since, b->descriptor->since);
    return order ? order : COMPARE(a->holder, b->holder);
}

static struct number add_to(struct number sum, double more)
{
    return isnan(more) ? sum : number_of(number_or(sum, 0) + more);
}

static void count_client(struct holder *holder, const struct client *client)
{
    const struct meter *meter = client->descriptor->meter;
    holder->memory_bytes = add_to(holder->memory_bytes, meter->last.memory_bytes);
    if (!meter->last.has_engines)
        return;
    holder->engine_ms = add_to(holder->engine_ms, (double)(int64_t)meter->load.busy_ms);
    struct number percent = load_percent(&meter->load);
    if (!percent.known)
        return;
    holder->utilization_percent =
        load_round_percent(percent.value + number_or(holder->utilization_percent, 0));

    bool is_new = wall_clock_ms() - client->descriptor->since < JOB_WINDOW_MS;
    holder->recent_percent = load_round_percent(load_recent_percent(&meter->load, is_new) +
                                                number_or(holder->recent_percent, 0));
}

/* Copies of a descriptor, also in other processes, are one client and count once. */
static void count_clients(struct listing *listing)
{
    struct clients clients = listing->clients;
    if (!clients.count)
        return;
    qsort(clients.items, clients.count, sizeof *clients.items, compare_clients);
    array_each (client, clients)
        if (client == clients.items || compare_ids(client - 1, client) != 0)
            count_client(&listing->holders.items[client->holder], client);
}

struct holders listing_of_holders(struct arena *arena, const struct processes *processes,
                                  const struct device_files *files)
{
    struct listing listing = {arena, files, .holders.known = true};
    array_each (process, processes->list)
        if (!(*process)->identity.is_ours)
            add_process(&listing, *process);
    count_clients(&listing);

    struct holders holders = {.processes = listing.holders};
    array_each (holder, holders.processes)
        holders.measuring |= holder->engine_ms.known && !holder->utilization_percent.known &&
                             !role_is_desktop(holder->role);
    return holders;
}
