#include "client/render/cards.h"

#include "base/text.h"
#include "client/choose/numbering.h"
#include "client/platform/claims.h"
#include "client/render/overview.h"
#include "client/terminal/table.h"
#include "client/terminal/units.h"

#include <stdio.h>

#define USERS_NAMED 3

static const struct column columns[] = {
    {.title = "CUDA", .right = true, .optional = true},
    {.title = "ID"},
    {.title = "NAME", .shrinks = true},
    {.title = "FREE", .right = true},
    {.title = "LOAD", .right = true},
    {.title = "TEMP", .right = true, .optional = true},
    {.title = "POWER", .right = true, .optional = true},
    {.title = "USERS", .shrinks = true},
    {.title = "HEALTH"},
};

/* What the client sees and the daemon does not. A job numbers only its own cards, from 0. */
struct viewpoint {
    struct claims claims;
    struct device_access access;
    struct logical_devices cuda;
};

/* "ana, bo +2": the jobs of users who are not named are counted. NULL if there is no job. */
static const char *name_users(struct arena *arena, struct holder_list processes,
                              const struct gpu *gpu, const struct partition *partition)
{
    struct texts users = {0};
    double unnamed = number_or(partition ? partition->jobs : gpu->jobs, 0);
    array_each (process, processes) {
        const char *user = holder_user(arena, process);
        if (process->job != YES || !user || !text_equal(process->gpu, gpu->id) ||
            (partition && !text_equal(process->partition, partition->uuid)))
            continue;
        if (!texts_contain(users, user) && users.count < USERS_NAMED)
            *array_add(arena, &users) = user;
        unnamed -= texts_contain(users, user);
    }

    const char *text = NULL;
    array_each (user, users)
        text = text ? arena_printf(arena, "%s, %s", text, *user) : *user;
    if (unnamed > 0)
        return text ? arena_printf(arena, "%s +%.0f", text, unnamed)
                    : arena_printf(arena, "%.0f job%s", unnamed, unnamed == 1 ? "" : "s");
    return text ? text : (partition ? partition->jobs : gpu->jobs).known ? NULL : "?";
}

/* A program that `run` has started holds its claim before the driver lists it. */
static void add_users(struct arena *arena, struct table *table, const struct viewpoint *caller,
                      struct holder_list processes, const struct gpu *gpu,
                      const struct partition *partition)
{
    bool may_have_jobs = gpu_works(gpu) || gpu->health == HEALTH_FAILED;
    const char *users = may_have_jobs ? name_users(arena, processes, gpu, partition) : NULL;
    struct number claims =
        claims_count(&caller->claims, gpu->id, partition ? partition->uuid : NULL);
    table_add_text(table, PLAIN, !users && number_or(claims, 0) > 0 ? "claimed" : users);
}

/* `uuid` is that of the card or the partition, and `index` is the daemon's number for it. */
static struct number cuda_number(const struct viewpoint *caller, const char *uuid,
                                 struct number index)
{
    if (!caller->access.withheld.count)
        return index;
    const struct logical_device *device = array_find(caller->cuda, uuid, uuid);
    return number_of(device && device->index >= 0 ? (double)device->index : NAN);
}

static void add_health(struct table *table, const struct viewpoint *caller, const struct gpu *gpu)
{
    if (gpu->cordoned && gpu->health != HEALTH_FAILED)
        table_add_text(table, YELLOW, "cordoned");
    else if (gpu->health > HEALTH_OK)
        table_add_text(table, gpu->health == HEALTH_FAILED ? RED : YELLOW,
                       KEYWORD(health, gpu->health));
    else if (gpu->guest || gpu->state == STATE_OFF || gpu->state == STATE_ASLEEP)
        table_add_text(table, DIM, gpu->guest ? "in a VM" : KEYWORD(gpu_state, gpu->state));
    else if (device_access_excludes(caller->access, gpu))
        table_add_text(table, DIM, "withheld");
    else if (!gpu->usable)
        table_add_text(table, YELLOW, gpu->driver ? "not usable" : "no driver");
    else
        table_add_text(table, PLAIN, KEYWORD(health, gpu->health));
}

static void add_partition(struct arena *arena, struct table *table, const struct viewpoint *caller,
                          struct holder_list processes, const struct gpu *gpu,
                          const struct partition *partition)
{
    const struct device *cuda = gpu_cuda(gpu);
    const struct mig_instance *instance =
        cuda ? array_find(cuda->instances, uuid, partition->uuid) : NULL;
    const char *name = partition->name ? partition->name : instance ? instance->name : NULL;
    table_add_figure(
        table, instance ? cuda_number(caller, instance->uuid, instance->index) : (struct number){0},
        "");
    table_add(table, PLAIN, "%.12s", partition->uuid ? partition->uuid : "MIG");
    table_add(table, PLAIN, "└ %s", partition_short_name(name));
    table_add_bytes(table, partition->memory_free_bytes);
    for (int figure = 0; figure < 3; figure++)
        table_add_text(table, PLAIN, NULL);
    add_users(arena, table, caller, processes, gpu, partition);
    table_add_text(table, PLAIN, "");
}

static void add_card(struct arena *arena, struct table *table, const struct viewpoint *caller,
                     struct holder_list processes, const struct gpu *gpu, bool all_figures)
{
    static const struct number none;
    const struct device *cuda = gpu_cuda(gpu);
    struct live live = gpu->live ? *gpu->live : (struct live){0};
    struct partitions partitions = gpu_partitions(arena, gpu);
    table_add_figure(
        table, cuda && !partitions.count ? cuda_number(caller, cuda->uuid, cuda->index) : none, "");
    table_add_text(table, PLAIN, gpu->id);
    table_add_text(table, PLAIN, gpu->name);
    table_add_bytes(table, live.memory_free_bytes);
    table_add_figure(table, live.utilization_percent, "%");
    table_add_figure(table, all_figures ? live.temperature_celsius : none, "°C");
    table_add_figure(table, all_figures ? live.power_watts : none, " W");
    add_users(arena, table, caller, processes, gpu, NULL);
    add_health(table, caller, gpu);
    array_each (partition, partitions)
        add_partition(arena, table, caller, processes, gpu, partition);
}

void cards_print(struct arena *arena, const struct state *state, struct gpus gpus,
                 struct holder_list processes, bool all_figures)
{
    struct viewpoint caller = {.access = device_access_read(arena, state)};
    if (!state->replay)
        claims_read_held(arena, &caller.claims);
    caller.cuda = number_for_cuda(arena, state, caller.access, false);
    struct table *table = NULL;
    array_each (gpu, gpus) {
        if (gpu->kind == KIND_BMC)
            continue;
        table = table ? table : table_create(columns, COUNT(columns));
        add_card(arena, table, &caller, processes, gpu, all_figures);
    }
    const char *gap = table ? "\n" : "";
    if (table)
        table_finish(table);
    array_each (gpu, gpus) {
        if (gpu->kind != KIND_BMC)
            continue;
        fputs(gap, stdout);
        gap = "";
        print_line(DIM, "Management controller: %s (%s)", gpu->name, gpu->id);
    }
}
