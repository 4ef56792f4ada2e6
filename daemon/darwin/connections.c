/*
 * Nearly every app has a connection to every GPU's driver, asleep or not, so behind a mux only its
 * list of the tasks that force the discrete GPU on, and GPU time, mean anything.
 */
#include "daemon/darwin/connections.h"

#include "daemon/darwin/mac.h"
#include "daemon/darwin/property.h"

#include <limits.h>
#include <stdlib.h>

#define NANOSECONDS_PER_MS 1e6

static void add_connection(struct arena *arena, struct connection_times *connections, double pid,
                           int64_t entry_id, double ms)
{
    if (pid >= 1 && pid <= INT_MAX)
        *array_add(arena, connections) = (struct connection_time){(int64_t)pid, entry_id, ms};
}

static struct connection_times read_tasks(struct arena *arena)
{
    cJSON *muxes = apple_find_entries(&muxes_query);
    const cJSON *tasks = json_get(json_first(muxes), KEY_TASK_LIST);
    struct connection_times connections = {.known = cJSON_IsArray(tasks)};
    json_each (task, tasks)
        add_connection(arena, &connections, cJSON_GetNumberValue(task), 0, NAN);
    cJSON_Delete(muxes);
    return connections;
}

static double own_time_ms(const cJSON *entry)
{
    double nanoseconds = json_number(entry, KEY_GPU_TIME, NAN);
    return nanoseconds >= 0 && nanoseconds < 0x1p63 ? nanoseconds / NANOSECONDS_PER_MS : NAN;
}

/* Apple silicon has a time for each command queue, and an Intel Mac from 10.15 one in all. */
static double gpu_time_ms(const cJSON *entry)
{
    const cJSON *queues = json_get(entry, KEY_APP_USAGE);
    if (!cJSON_IsArray(queues))
        return own_time_ms(entry);
    double ms = 0;
    json_each (queue, queues)
        ms += isnan(own_time_ms(queue)) ? 0 : own_time_ms(queue);
    return ms;
}

/* A connection's creator is like "pid 157, WindowServer". */
static struct connection_times read_accelerator(struct arena *arena, int64_t accelerator)
{
    cJSON *children =
        apple_child_entries(accelerator, KEYS(KEY_CREATOR, KEY_APP_USAGE, KEY_GPU_TIME));
    struct connection_times connections = {.known = children != NULL};
    bool any_timed = false;
    json_each (child, children)
        any_timed |= !isnan(gpu_time_ms(child));
    json_each (child, children) {
        const char *creator = json_string(child, KEY_CREATOR);
        double ms = gpu_time_ms(child);
        if (text_starts_with(creator, "pid "))
            add_connection(arena, &connections, (double)strtol(creator + 4, NULL, 10),
                           json_integer(child, ENTRY_ID, 0), any_timed && isnan(ms) ? 0 : ms);
    }
    cJSON_Delete(children);
    return connections;
}

static struct connection_times read_connections(struct arena *arena, const struct scanned_gpu *gpu)
{
    struct connection_times driver = {.known = true};
    if (gpu->accelerator.known && gpu->state == STATE_AWAKE)
        driver = read_accelerator(arena, (int64_t)gpu->accelerator.value);
    if (!gpu->switched_by.known)
        return driver;

    struct connection_times all = read_tasks(arena);
    if (all.known && driver.count && !isnan(driver.items->ms)) {
        array_each (task, all)
            task->ms = 0;
        array_extend(arena, &all, driver);
    }
    return all;
}

/* Both structs begin with a pid. */
static int compare_pids(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static const struct connection_time *find_connection(const struct gpu_client *client,
                                                     int64_t entry_id)
{
    for (size_t i = 0; client && i < client->connections.count; i++)
        if (client->connections.items[i].entry_id == entry_id)
            return &client->connections.items[i];
    return NULL;
}

/* Growth is measured for each connection, so that closing one does not lower the total. */
static void measure(struct gpu_client *client, const struct gpu_client *old, int64_t now_ms)
{
    bool same_process = false;
    double growth_ms = 0;
    array_each (connection, client->connections) {
        const struct connection_time *before = find_connection(old, connection->entry_id);
        double its_growth_ms = connection->ms - (before ? before->ms : 0);
        same_process |= before != NULL;
        growth_ms += its_growth_ms > 0 ? its_growth_ms : 0;
        client->first_ms += connection->ms;
    }
    if (old && same_process)
        client->since = old->since;
    same_process &= old && !isnan(old->first_ms) && !isnan(client->first_ms);
    if (same_process) {
        client->first_ms = old->first_ms;
        client->history = old->history;
    }
    if (!isnan(client->first_ms))
        load_history_add(&client->history, same_process ? growth_ms : 0, now_ms);
}

struct gpu_clients clients_read(struct arena *arena, const struct scanned_gpu *gpu,
                                struct gpu_clients before, int64_t new_since)
{
    int64_t now_ms = apple_uptime_ms();
    struct connection_times connections = read_connections(arena, gpu);
    if (connections.count)
        qsort(connections.items, connections.count, sizeof *connections.items, compare_pids);

    struct gpu_clients clients = {.known = connections.known};
    array_each (connection, connections) {
        if (connection == connections.items || connection->pid != connection[-1].pid)
            *array_add(arena, &clients) = (struct gpu_client){connection->pid, .since = new_since};
        struct gpu_client *client = &clients.items[clients.count - 1];
        *array_add(arena, &client->connections) = *connection;
        client->forces_it_on |= gpu->switched_by.known && !connection->entry_id;
    }
    array_each (client, clients) {
        const struct gpu_client *old =
            before.count ? bsearch(client, before.items, before.count, sizeof *client, compare_pids)
                         : NULL;
        client->start = apple_process_start((pid_t)client->pid);
        measure(client, old && old->start == client->start ? old : NULL, now_ms);
    }
    return clients;
}

struct gpu_clients clients_copy(struct arena *arena, struct gpu_clients clients)
{
    struct gpu_clients copy = {.known = clients.known};
    array_each (client, clients) {
        if (apple_process_start((pid_t)client->pid) != client->start)
            continue;
        struct gpu_client *added = array_add(arena, &copy);
        *added = *client;
        added->connections = (struct connection_times){0};
        array_extend(arena, &added->connections, client->connections);
    }
    return copy;
}
