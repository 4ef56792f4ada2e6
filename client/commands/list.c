#include "client/commands/list.h"

#include "client/arguments/gpu_operand.h"
#include "client/render/cards.h"
#include "client/render/overview.h"
#include "client/terminal/output.h"
#include "reasons/reasons.h"

struct listing {
    cJSON *reply; /* the State as it was sent */
    struct state *state;
    struct holder_list jobs;
    struct gpu_briefs awake; /* the cards whose first reason is shown */
};

static bool has_unsampled(const struct state *state, struct gpus gpus)
{
    array_each (gpu, gpus)
        if (gpu->may_sleep == YES && gpu_works(gpu) && !gpu->live &&
            (!gpu_has_nvml(gpu) || state->sampler.status == RUNTIME_DEFERRED))
            return true;
    return false;
}

/* On a server the list is about what is free, so it is sampled even without --live. */
static struct listing gather(const struct arguments *arguments, struct connection *connection,
                             bool for_people)
{
    struct arena *arena = arguments->arena;
    bool live = flag_given(arguments, "--live");
    bool wake = flag_given(arguments, "--wake");
    struct listing listing = {0};
    if (!live || !for_people) {
        cJSON *params = params_with("wait", true);
        if (live)
            json_set_bool(params, "wake", wake);
        listing.reply = ask_json(connection, live ? "live" : "state", params);
        listing.state = DECODE(arena, state, listing.reply);
        if (live || listing.state->machine != MACHINE_SERVER || listing.state->late)
            return listing;
        cJSON_Delete(listing.reply);
    }
    unsigned parts = for_people ? BIT(PART_LIVE) | BIT(PART_WHO_BRIEF) : BIT(PART_JOBS);
    cJSON *reply = ask_query_json(connection, (struct query){parts, .wait = live, .wake = wake});
    struct query_result *result = DECODE(arena, query_result, reply);
    listing = (struct listing){
        cJSON_DetachItemFromObjectCaseSensitive(reply, KEY(query_result, state)), &result->state,
        result->who ? result->who->processes : listing.jobs, .awake = {0}};
    cJSON_Delete(reply);
    return listing;
}

/* One call that waits for nothing, and only if a laptop's card is awake beside the active GPU. */
static struct gpu_briefs ask_awake(struct arena *arena, struct connection *connection,
                                   const struct state *state)
{
    bool any = false;
    array_each (gpu, state->gpus)
        any |= gpu->state == STATE_AWAKE && kind_is_discrete(gpu->kind) && !gpu->active;
    const struct awake_result *result =
        any && is_dual_gpu_laptop(state) ? TRY_ASK(arena, connection, awake_result, "awake", NULL)
                                         : NULL;
    struct gpu_briefs awake = result ? result->gpus : (struct gpu_briefs){0};
    array_remove_if(gpu, awake,
                    gpu->state != STATE_AWAKE || !kind_is_discrete(gpu->kind) || gpu->active);
    return awake;
}

static void print_for_people(const struct arguments *arguments, const struct listing *listing,
                             struct gpus gpus)
{
    const struct state *state = listing->state;
    bool live = flag_given(arguments, "--live");
    if (state->machine == MACHINE_SERVER) {
        cards_print(arguments->arena, state, gpus, listing->jobs, live);
        overview_print_faults(gpus);
        overview_print_warnings(state);
    } else {
        overview_print(state, gpus, live, listing->awake);
    }
    if (live && !flag_given(arguments, "--wake") && has_unsampled(state, gpus))
        complain("a GPU that can sleep was not sampled; --wake samples it too");
}

static void print(const struct arguments *arguments, const struct listing *listing,
                  const char *selector, const char *template)
{
    struct gpus gpus = gpus_select(arguments->arena, listing->state, selector);
    cJSON *items = json_get(listing->reply, KEY(state, gpus));
    gpus_keep_json(gpus, items, KEY(gpu, id));
    if (arguments->json)
        print_json(listing->reply);
    else if (template)
        json_each (gpu, items)
            print_formatted(template, gpu);
    else
        print_for_people(arguments, listing, gpus);
    if (flag_given(arguments, "--live") ||
        (!arguments->json && !template && listing->state->machine == MACHINE_SERVER))
        overview_warn_if_unsampled(listing->state);
    cJSON_Delete(listing->reply);
}

void list_print_replayed(const struct arguments *arguments, struct connection *connection,
                         const char *template)
{
    struct listing listing = gather(arguments, connection, !arguments->json && !template);
    overview_omit_replay_note(); /* that machine's list had none */
    print(arguments, &listing, NULL, template);
}

static int run(const struct arguments *arguments)
{
    const char *template = flag_format(arguments, &gpu_schema);
    const char *selector = selector_checked(arguments->operands[0]);
    bool live = flag_given(arguments, "--live");
    if (flag_given(arguments, "--wake") && !live)
        fail(EXIT_USAGE, "--wake goes with --live; to probe sleeping GPUs, use 'refresh --wake'");

    struct connection *connection = daemon_connect(arguments);
    selector = ask_card_of_partition(arguments->arena, connection, selector);
    struct listing listing = gather(arguments, connection, !arguments->json && !template);
    if (!arguments->json && !template)
        listing.awake = ask_awake(arguments->arena, connection, listing.state);
    connection_close(connection);
    print(arguments, &listing, selector, template);
    return EXIT_YES;
}

static const struct flag flags[] = {
    {"--live", NULL, "add load, memory in use, temperature and power"},
    {"--wake", NULL, "with --live, wake sleeping GPUs to sample them"},
    {0},
};

const struct command list_command = {
    .name = "list",
    .summary = "List the GPUs and mark the active one (the default command)",
    .operands = "[GPU]",
    .flags = {flags, format_flags},
    .run = run,
};
