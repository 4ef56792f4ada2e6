#include "client/choose/comparison.h"
#include "client/choose/quantity.h"
#include "client/commands/choice.h"
#include "client/commands/claiming.h"
#include "client/terminal/table.h"
#include "client/terminal/units.h"

#include <inttypes.h>
#include <stdlib.h>

struct share {
    const char *gpu, *name, *cuda_uuid;
    struct number items, first, flops;
    bool estimated;
    const struct device *opencl;
};

/* What a program needs to find the device in OpenCL. */
static const struct field location_fields[] = {{FIELD(device, runtime)},
                                               {FIELD(device, platform)},
                                               {FIELD(device, index)},
                                               {FIELD(device, name)}};
static const struct schema location_schema = {STRUCT_SCHEMA(device, location_fields)};

static const struct field share_fields[] = {
    {FIELD(share, gpu)},       {FIELD(share, name)},
    {FIELD(share, items)},     {FIELD(share, first)},
    {FIELD(share, flops)},     {FIELD(share, estimated)},
    {FIELD(share, cuda_uuid)}, {FIELD_AS("opencl", share, opencl, location_schema, SHAPE_POINTER)},
};
static const struct schema share_schema = {STRUCT_SCHEMA(share, share_fields)};

static void print_as_json(struct arena *arena, struct candidates devices)
{
    cJSON *shares = cJSON_CreateArray();
    uint64_t first = 0;
    array_each (device, devices) {
        struct share share = {
            .gpu = device->gpu->id,
            .name = device->other ? device->other->device.name : device->gpu->name,
            .flops = number_of(device->speed),
            .estimated = !device->result,
            .cuda_uuid =
                device->logical.numbering == NUMBERED_BY_CUDA ? device->logical.uuid : NULL,
            .opencl = device->opencl};
        cJSON *json = json_append(shares, ENCODE(share, &share));
        /* These two are written as digits, since a double would round them. */
        json_set(json, KEY(share, items),
                 cJSON_CreateRaw(arena_printf(arena, "%" PRIu64, device->items)));
        json_set(json, KEY(share, first), cJSON_CreateRaw(arena_printf(arena, "%" PRIu64, first)));
        first += device->items;
    }
    print_json_and_free(shares);
}

static const char *basis(const struct candidate *device)
{
    if (device->result)
        return "measured";
    return isnan(device->speed) ? NULL : "estimated";
}

static void print_table(struct candidates devices)
{
    static const struct column columns[] = {
        {.title = "DEVICE"},
        {.title = "NAME", .shrinks = true},
        {.title = "ITEMS", .right = true},
        {.title = "SPEED", .right = true},
        {.title = "BASIS"},
    };
    struct table *table = table_create(columns, COUNT(columns));
    array_each (device, devices) {
        table_add_text(table, PLAIN, device->gpu->id);
        table_add_text(table, PLAIN, device->gpu->name);
        table_add(table, BOLD, "%" PRIu64, device->items);
        table_add_text(table, PLAIN, human_si(device->speed, "FLOP/s").text);
        table_add_text(table, device->result ? PLAIN : YELLOW, basis(device));
    }
    table_finish(table);
}

static int split(const struct arguments *arguments)
{
    uint64_t total;
    if (!count_parse(arguments->operands[0], &total))
        fail(EXIT_USAGE, "N must be a whole number from 0 to %" PRIu64 ", not '%s'", UINT64_MAX,
             arguments->operands[0]);
    struct needs needs = needs_parse(arguments);
    struct connection *connection = daemon_connect(arguments);
    bool must_know = needs_room(&needs);
    bool minds_others = must_know || needs.count;
    struct query query = {minds_others ? BIT(PART_LIVE) : 0, .wait = true, .must_know = must_know};
    query.parts |= must_know ? BIT(PART_WHO) : 0;
    struct query_result result = ask_query(arguments->arena, connection, query);
    const struct state *state = &result.state;
    connection_close(connection);
    warn_if_replay(state->replay);

    struct comparison comparison =
        compare_all(allocation_read(arguments->arena, state, getenv), needs,
                    needs.api == API_OPENCL ? WITH_OTHER_DEVICES : EACH_GPU);
    if (minds_others) {
        struct claim command = command_describe(arguments, &needs);
        struct sharing sharing = {.state = state};
        sharing.holders = result.who ? result.who->processes : sharing.holders;
        refuse_busy(&comparison, &sharing, &command);
    }
    shares_assign(&comparison, total);
    explain_refusals(&comparison, true);
    array_remove_if(device, comparison.candidates, device->refusal);
    if (arguments->json)
        print_as_json(arguments->arena, comparison.candidates);
    else
        print_table(comparison.candidates);
    return EXIT_YES;
}

const struct command split_command = {
    .name = "split",
    .summary = "Divide N work items among devices, by their speed",
    .operands = "N",
    .details = "Each share is proportional to the device's speed, as measured by\n"
               "`whichgpu bench` or else estimated. The shares add up to exactly N.\n"
               "With --api opencl, the CPU gets a share too.\n",
    .flags = {needs_flags},
    .run = split,
};
