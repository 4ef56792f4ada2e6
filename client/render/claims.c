#include "client/render/claims.h"

#include "client/terminal/table.h"
#include "client/terminal/units.h"
#include "protocol/codec.h"
#include "protocol/limits.h"
#include "protocol/times.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct row {
    const char *gpu, *partition, *name, *user;
    struct number pid, memory_bytes;
    int64_t uid, since;
    bool waiting;
    struct claim *claim;
};
struct rows ARRAY_OF(struct row);

static const struct field row_fields[] = {
    {FIELD(row, gpu)},
    {COUNT_FIELD(row, pid)},
    {FIELD(row, name)},
    {FIELD(row, uid)},
    {FIELD(row, user)},
    {TIME_FIELD(row, since)},
    {COUNT_FIELD(row, memory_bytes)},
    {FIELD(row, waiting)},
    {FIELD(row, partition), .presence = OPTIONAL},
};
static const struct schema row_schema = {STRUCT_SCHEMA(row, row_fields)};

static const char *user_name(struct arena *arena, struct rows earlier, uid_t uid)
{
    array_each (row, earlier)
        if (row->uid == uid)
            return row->user;
    char strings[16 * KIB];
    struct passwd entry;
    struct passwd *found = NULL;
    getpwuid_r(uid, &entry, strings, sizeof strings, &found);
    return found ? arena_text(arena, found->pw_name) : NULL;
}

static void add_row(struct arena *arena, struct rows *rows, struct claim *claim,
                    const struct claimed_device *device)
{
    struct row row = {device ? device->gpu : NULL,
                      device ? device->partition : NULL,
                      claim->name,
                      user_name(arena, *rows, claim->uid),
                      number_of(claim->is_visible ? (double)claim->pid : NAN),
                      claim->memory_bytes,
                      claim->uid,
                      claim->since,
                      claim->waiting,
                      claim};
    *array_add(arena, rows) = row;
}

static int by_gpu(const void *left, const void *right)
{
    const struct row *a = left;
    const struct row *b = right;
    int order = strcmp(a->gpu, b->gpu);
    return order ? order
                 : claim_is_earlier(b->claim, a->claim) - claim_is_earlier(a->claim, b->claim);
}

static void add_to_table(struct table *table, const struct row *row)
{
    if (!row->waiting)
        table_add_text(table, PLAIN, row->gpu);
    else if (!claims_is_responsive(row->claim))
        table_add_text(table, DIM, "suspended");
    else if (row->claim->count > 1)
        table_add(table, YELLOW, "waiting for %lld", (long long)row->claim->count);
    else
        table_add_text(table, YELLOW, "waiting");
    table_add_and_free(table, PLAIN, row->partition ? xasprintf("%.12s", row->partition) : NULL);
    table_add_and_free(table, PLAIN, row->pid.known ? xasprintf("%.0f", row->pid.value) : NULL);
    if (row->user)
        table_add_text(table, PLAIN, row->user);
    else
        table_add(table, PLAIN, "%lld", (long long)row->uid);
    table_add_bytes(table, row->memory_bytes);
    table_add_text(table, PLAIN, human_duration(wall_clock_ms() - row->since).text);
    table_add_text(table, BOLD, row->name);
}

void claims_print(struct arena *arena, const struct claims *claims, bool as_json)
{
    static const struct column columns[] = {
        {.title = "GPU"},
        {.title = "PARTITION", .optional = true},
        {.title = "PID", .right = true},
        {.title = "USER"},
        {.title = "MEMORY", .right = true, .optional = true},
        {.title = "FOR", .right = true},
        {.title = "NAME", .shrinks = true},
    };
    struct rows rows = {0};
    array_each (claim, claims->held)
        array_each (device, claim->devices)
            add_row(arena, &rows, claim, device);
    if (rows.count)
        qsort(rows.items, rows.count, sizeof *rows.items, by_gpu);
    array_each (waiter, claims->waiting)
        add_row(arena, &rows, waiter, NULL);

    if (as_json) {
        print_json_and_free(ENCODE_ARRAY(row, rows));
    } else if (!rows.count) {
        puts("No claim, and no command waits.");
    } else {
        struct table *table = table_create(columns, COUNT(columns));
        array_each (row, rows)
            add_to_table(table, row);
        table_finish(table);
    }
}
