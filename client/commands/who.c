#include "client/arguments/gpu_operand.h"
#include "client/choose/queue.h"
#include "client/commands/ask.h"
#include "client/render/claims.h"
#include "client/render/overview.h"
#include "client/terminal/table.h"
#include "client/terminal/units.h"
#include "protocol/holders.h"
#include "protocol/times.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const struct column columns[] = {
    {.title = "    PID", .right = true},
    {.title = "USER"},
    {.title = "MEMORY", .right = true, .optional = true},
    {.title = "USE", .right = true, .optional = true},
    {.title = "GPU TIME", .right = true, .optional = true},
    {.title = "FOR", .right = true, .optional = true},
    {.title = "PARTITION", .optional = true},
    {.title = "DOING", .optional = true},
    {.title = "NAME"},
    {.title = "UNIT", .optional = true},
    {.title = "COMMAND", .shrinks = true, .optional = true},
};

static const char *doing(const struct holder *holder)
{
    if (holder->role)
        return KEYWORD(holder_role, holder->role);
    if (holder->job == YES)
        return "job";
    if (holder_has_file(holder, SOUND_FILE_PREFIX "pcm"))
        return "sound";
    if (!holder->utilization_percent.known)
        return NULL;
    return holder->utilization_percent.value > 0 ? "drawing" : "idle";
}

static void add_row(struct table *table, const struct holder *holder)
{
    table_add(table, PLAIN, "%" PRId64, holder->pid);
    if (!holder->user && holder->uid.known)
        table_add(table, PLAIN, "%.0f", holder->uid.value);
    else
        table_add_text(table, PLAIN, holder->user);
    table_add_bytes(table, holder->memory_bytes);
    table_add_figure(table, holder->utilization_percent, "%");
    table_add_text(
        table, PLAIN,
        holder->gpu_time_ms.known ? human_duration((int64_t)holder->gpu_time_ms.value).text : NULL);
    struct label held = human_duration(wall_clock_ms() - holder->since);
    table_add_text(table, PLAIN, holder->since ? held.text : NULL);
    table_add_and_free(table, PLAIN,
                       holder->partition ? xasprintf("%.12s", holder->partition) : NULL);
    table_add_text(table, holder->job == YES ? BOLD : DIM, doing(holder));
    table_add_text(table, BOLD, holder->name);
    table_add_text(table, PLAIN, holder->job == YES ? holder->unit : NULL);
    table_add_text(table, PLAIN, holder->command);
    static unsigned explained_roles;
    table_add_note(table,
                   explained_roles & BIT(holder->role) ? NULL : role_explanation(holder->role));
    explained_roles |= BIT(holder->role);
}

/* NULL if nobody holds it. An `id` of NULL stands for a GPU that is not known. */
static struct table *holders_table(const char *id, struct holder_list processes)
{
    struct table *table = NULL;
    array_each (process, processes) {
        if (!text_equal(process->gpu, id))
            continue;
        table = table ? table : table_create(columns, COUNT(columns));
        add_row(table, process);
    }
    return table;
}

/* `shown` is all of the holders, or those that do not run on another card. */
static void print_gpu(const struct gpu *gpu, const struct holders *holders,
                      struct holder_list shown, const char *name)
{
    size_t elsewhere = 0;
    double unseen = holders->hidden && !name ? number_or(gpu->jobs, 0) : 0;
    array_each (holder, holders->processes) {
        elsewhere += text_equal(holder->gpu, gpu->id);
        unseen -= text_equal(holder->gpu, gpu->id) && holder->job == YES;
    }
    array_each (holder, shown)
        elsewhere -= text_equal(holder->gpu, gpu->id);
    struct table *table = holders_table(gpu->id, shown);
    print_text(BOLD, "%s", gpu->name);
    print_line(PLAIN, "  %s, %s", gpu->id, or_unknown(KEYWORD(gpu_state, gpu->state)));
    if (table)
        table_finish(table);
    else if (!elsewhere && unseen <= 0)
        print_line(DIM, "  no %sprocess %sholds it", holders->hidden ? "visible " : "",
                   name ? "of that name " : "");
    if (unseen > 0)
        print_line(PLAIN, "  %.0f job%s of another user%s", unseen, unseen == 1 ? "" : "s",
                   holders->in_container ? " or container" : "");
    if (elsewhere)
        print_line(DIM, "  %zu %s it open", elsewhere,
                   elsewhere == 1 ? "job on another GPU has" : "jobs on other GPUs have");
}

static void print_holders(struct arena *arena, struct gpus gpus, const struct holders *holders,
                          const char *name, bool of_all)
{
    if (!gpus.count)
        puts("No GPU found.");
    /* Apple's GPU has dozens of holders. */
    struct holder_list all = holders->processes;
    if (all.count && all.items->gpu_time_ms.known)
        holders_sort_busiest_first(all);
    struct holder_list shown = of_all ? holders_without_other_cards_jobs(arena, all) : all;
    array_each (gpu, gpus) {
        if (gpu != gpus.items)
            putchar('\n');
        print_gpu(gpu, holders, shown, name);
    }
    struct table *unplaced = holders_table(NULL, holders->processes);
    if (unplaced) {
        putchar('\n');
        print_line(BOLD, "These hold a GPU, but it is not known which");
        table_finish(unplaced);
    }
}

/* Keeps, in the reply as well, the holders of these GPUs that have this name. */
static void keep_named(struct arena *arena, cJSON *reply, struct holders *holders, struct gpus gpus,
                       const char *name)
{
    cJSON *items = json_get(reply, KEY(holders, processes));
    cJSON *item = json_first(items);
    struct holder_list kept = {0};
    array_each (holder, holders->processes) {
        cJSON *next = item->next;
        if (holder_is_named(arena, holder, name) &&
            (!holder->gpu || array_find(gpus, id, holder->gpu)))
            *array_add(arena, &kept) = *holder;
        else
            cJSON_Delete(cJSON_DetachItemViaPointer(items, item));
        item = next;
    }
    holders->processes = kept;
}

/* The daemon knows nothing of claims, and is asked only what a selector means. */
static int show_claims(const struct arguments *arguments, const char *selector, const char *name)
{
    struct arena *arena = arguments->arena;
    struct claims claims = {0};
    claims_read_held(arena, &claims);
    claims_read_waiting(arena, &claims);
    if (claims.error)
        fail(EXIT_NO, "cannot read the claims: %s", claims.error);
    queue_sort(&claims);
    struct gpus gpus = {0};
    if (selector) {
        struct connection *connection = daemon_connect(arguments);
        selector = ask_card_of_partition(arena, connection, selector);
        struct state state = ask_query(arena, connection, (struct query){.wait = true}).state;
        connection_close(connection);
        gpus = gpus_select(arena, &state, selector);
    }
    for (int i = 0; i < 2; i++) {
        struct claim_list *list = i ? &claims.waiting : &claims.held;
        array_each (claim, *list)
            array_remove_if(device, claim->devices, selector && !array_find(gpus, id, device->gpu));
        array_remove_if(claim, *list,
                        (selector && !claim->devices.count) ||
                            (name && !text_contains(claim->name, name)));
    }
    claims_print(arena, &claims, arguments->json);
    return name && !claims.held.count && !claims.waiting.count ? EXIT_NO : EXIT_YES;
}

static int run(const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    const char *selector = selector_checked(arguments->operands[0]);
    const char *name = flag_text(arguments, "--name");
    if (name && !*name)
        fail(EXIT_USAGE, "--name needs some of the name of a process");
    if (flag_given(arguments, "--claims"))
        return show_claims(arguments, selector, name);
    struct connection *connection = daemon_connect(arguments);
    selector = ask_card_of_partition(arena, connection, selector);
    cJSON *whole = ask_query_json(connection, (struct query){.parts = BIT(PART_WHO)});
    const struct state *state = DECODE(arena, state, json_get(whole, KEY(query_result, state)));
    /* Wait for the probes only if the scan did not find the GPU. */
    if (!selector_match(arena, state->gpus, selector ? selector : "active").count) {
        cJSON_Delete(whole);
        whole = ask_query_json(connection, (struct query){BIT(PART_WHO), .wait = true});
        state = DECODE(arena, state, json_get(whole, KEY(query_result, state)));
    }
    connection_close(connection);
    bool names_process = !name && operand_may_name_process(arena, state, selector);
    struct gpus gpus = gpus_select(arena, state, names_process ? NULL : selector);
    name = names_process ? text_trim(arena_text(arena, selector)) : name;

    cJSON *reply = json_get(whole, KEY(query_result, who));
    struct holders *holders = DECODE(arena, holders, reply);
    if (name)
        keep_named(arena, reply, holders, gpus, name);
    if (names_process && !holders->processes.count)
        gpus_fail_no_gpu_or_process(gpus, name);
    if (arguments->json)
        gpus_print_json(gpus, json_get(reply, KEY(holders, processes)), KEY(holder, gpu));
    else
        print_holders(arena, gpus, holders, name, !selector);
    if (holders->hidden)
        complain("some processes cannot be seen, such as other users'%s",
                 holders->in_container ? " and those outside this container" : "");
    if (holders->error)
        complain("a program that opens a GPU may be noticed late, or not at all: %s",
                 holders->error);
    if (status_is_failing(state->sampler.status))
        overview_warn_if_unsampled(state);
    warn_if_replay(state->replay);
    cJSON_Delete(whole);
    return name && !holders->processes.count ? EXIT_NO : EXIT_YES;
}

static const struct flag flags[] = {
    {"--name", "TEXT", "only processes whose name contains TEXT; exit 1 if none"},
    {"--claims", NULL, "the claims of `whichgpu run`, then the commands that wait"},
    {0},
};

const struct command who_command = {
    .name = "who",
    .summary = "Show the processes that hold each GPU, without waking it",
    .operands = "[GPU]",
    .details = "A word that names no GPU is taken for the name of a process, as by --name.\n",
    .flags = {flags},
    .run = run,
};
