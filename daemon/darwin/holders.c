/* The table of holders behind platform.h. macOS announces no opens, so it decides when to look. */
#include "daemon/platform.h"

#include "daemon/darwin/connections.h"
#include "daemon/darwin/property.h"
#include "protocol/times.h"
#include "protocol/vendors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MEASURE_INTERVAL_MS SECOND_MS
#define CHECK_INTERVAL_MS (4 * SECOND_MS) /* two readings must fit into the job window */
#define INTEREST_MS (10 * SECOND_MS)      /* after a query, another is likely */

struct gpu_table {
    const char *gpu;
    struct gpu_clients clients;
};
struct gpu_tables ARRAY_OF(struct gpu_table);

struct holder_table {
    struct arena scan_arena, arena;
    const struct scan *scan;
    struct gpu_tables gpus;
    const struct holders *told; /* the table in the last fact */
    int64_t asked_ms, read_ms;
    bool measuring; /* it is read every second */
};

struct holder_table *platform_holders_create(int *fd)
{
    *fd = -1;
    return xcalloc(1, sizeof(struct holder_table));
}

void platform_holders_destroy(struct holder_table *table)
{
    arena_free(&table->scan_arena);
    arena_free(&table->arena);
    free(table);
}

static enum holder_role role_of(const char *name)
{
    static const char *const display_servers[] = {"WindowServer", "TouchBarServer"};
    return text_index(name, display_servers, COUNT(display_servers)) >= 0 ? ROLE_DISPLAY_SERVER
                                                                          : ROLE_NONE;
}

static void add_load(struct holder *holder, const struct gpu_client *client)
{
    const struct load_history *history = &client->history;
    if (isnan(client->first_ms))
        return;
    holder->gpu_time_ms = number_of((double)(int64_t)(client->first_ms + history->busy_ms));
    holder->engine_ms = number_of((double)(int64_t)history->busy_ms);
    struct number percent = load_percent(history);
    if (!percent.known)
        return;
    holder->utilization_percent = load_round_percent(percent.value);
    bool is_new = client->since && wall_clock_ms() - client->since < JOB_WINDOW_MS;
    holder->recent_percent = load_round_percent(load_recent_percent(history, is_new));
}

/* Most clients have never given the GPU any work, and those are left out. */
static void add_holder(struct arena *arena, struct holders *holders,
                       const struct gpu_client *client, const struct scanned_gpu *gpu)
{
    if (client->first_ms + client->history.busy_ms == 0 && !client->forces_it_on)
        return;
    struct apple_process process;
    int error = apple_describe_process((pid_t)client->pid, &process);
    holders->hidden |= error && error != ESRCH;
    if (error || process.is_ours)
        return;

    const char *slash = strrchr(process.path, '/');
    const char *name = arena_text(arena, slash ? slash + 1 : process.short_name);
    struct holder *holder = array_add(arena, &holders->processes);
    *holder = (struct holder){
        .gpu = arena_text(arena, gpu->id),
        .pid = client->pid,
        .name = name,
        .command = slash ? arena_text(arena, process.path) : NULL,
        .uid = number_of(process.uid),
        .user = take_text(arena, apple_user_name(process.uid)),
        .since = client->since,
        .role = role_of(name),
    };
    add_load(holder, client);
    holders->measuring |= holder->gpu_time_ms.known && !holder->utilization_percent.known;
    /* Behind a mux every holder counts as forcing the GPU on, which only work would excuse. */
    if (gpu->switched_by.known && !client->forces_it_on &&
        (holder->role || !load_is_work(gpu, holder->recent_percent)))
        holders->processes.count--;
}

/* Returns whether the holders have changed. Those that cannot be read stay as they were. */
static bool read_table(struct holder_table *table, int64_t now_ms)
{
    struct arena arena = {0};
    struct gpu_tables gpus = {0};
    struct holders *holders = arena_new(&arena, struct holders);
    holders->processes.known = true;
    bool was_watching = table->told && now_ms - table->read_ms <= JOB_WINDOW_MS;
    array_each (gpu, table->scan->gpus) {
        const struct gpu_table *old = array_find(table->gpus, gpu, gpu->id);
        struct gpu_clients before = old ? old->clients : (struct gpu_clients){0};
        struct gpu_clients clients =
            clients_read(&arena, gpu, before, was_watching && before.known ? wall_clock_ms() : 0);
        holders->hidden |= !clients.known;
        if (!clients.known)
            clients = clients_copy(&arena, before);
        *array_add(&arena, &gpus) = (struct gpu_table){arena_text(&arena, gpu->id), clients};
        array_each (client, clients)
            add_holder(&arena, holders, client, gpu);
    }

    bool changed = !EQUAL(holders, holders, table->told);
    arena_free(&table->arena);
    table->arena = arena;
    table->gpus = gpus;
    table->told = holders;
    table->read_ms = now_ms;
    return changed;
}

/* The driver's own figure for the load is mostly 0, so only the clients' times can show a job. */
static bool has_gpu_time(const struct holder_table *table)
{
    array_each (gpu, table->gpus)
        array_each (client, gpu->clients)
            if (!isnan(client->first_ms))
                return true;
    return array_find(table->scan->gpus, vendor_id, VENDOR_APPLE) != NULL;
}

static bool should_measure(const struct holder_table *table, int64_t now_ms)
{
    bool of_interest = table->asked_ms && now_ms - table->asked_ms < INTEREST_MS;
    if (of_interest && has_gpu_time(table))
        return true;
    array_each (holder, table->told->processes) {
        const struct scanned_gpu *gpu = scan_gpu(table->scan, holder->gpu);
        if (gpu && !holder->role && load_is_work(gpu, holder->recent_percent))
            return true;
    }
    return false;
}

struct holder_progress platform_holders_look(struct holder_table *table, struct arena *arena,
                                             struct holder_request request)
{
    struct holder_progress progress = {.complete = true, .explained = true, .wait_ms = -1};
    if (request.scan) {
        arena_free(&table->scan_arena);
        table->scan = COPY(&table->scan_arena, scan, request.scan);
    }
    if (!table->scan)
        return progress;

    int64_t now_ms = apple_uptime_ms();
    table->asked_ms = request.asked ? now_ms : table->asked_ms;
    bool wanted =
        request.asked || request.changed || request.scan || table->measuring || has_gpu_time(table);
    if (wanted && read_table(table, now_ms)) {
        progress.fact = arena_new(arena, struct holder_update);
        progress.fact->table = *COPY(arena, holders, table->told);
    }
    table->measuring = should_measure(table, now_ms);
    if (table->measuring || has_gpu_time(table))
        progress.wait_ms = table->measuring ? MEASURE_INTERVAL_MS : CHECK_INTERVAL_MS;
    return progress;
}
