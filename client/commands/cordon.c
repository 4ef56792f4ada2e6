#include "client/arguments/gpu_operand.h"
#include "client/commands/ask.h"
#include "client/render/overview.h"
#include "client/terminal/output.h"
#include "protocol/selector.h"

#include <string.h>

static void print_outcome(const struct gpu *gpu, bool is_private)
{
    if (gpu->cordoned)
        print_line(PLAIN, "%s is cordoned: no new job gets it%s.", gpu->id,
                   gpu->busy == YES ? ", and those on it keep running" : "");
    else
        print_line(PLAIN, "%s is not cordoned%s.", gpu->id,
                   gpu->faults.count ? ", but it still shows a fault" : ", and has no known fault");
    if (!gpu->cordoned)
        overview_print_faults((struct gpus){(struct gpu *)gpu, .count = 1});
    else if (is_private)
        complain("this holds only for you, since the system's daemon is not in use");
}

static int run(const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    const char *selector = selector_checked(arguments->operands[0]);
    const char *reason = flag_text(arguments, "--reason");
    bool clear = flag_given(arguments, "--clear");
    if (clear && reason)
        fail(EXIT_USAGE, "--reason does not go with --clear");
    if (reason && strlen(reason) > CORDON_REASON_LIMIT)
        fail(EXIT_USAGE, "--reason is too long, over %d bytes", CORDON_REASON_LIMIT);

    struct connection *connection = daemon_connect(arguments);
    struct query_result now =
        ask_query(arena, connection,
                  (struct query){BIT(PART_STATUS), .wait = selector_needs_probes(selector)});
    const char *id = gpus_select_one(arena, &now.state, selector)->id;
    cJSON *params = params_with("clear", clear);
    json_set_string(params, "gpu", id);
    json_set_string(params, "reason", reason);
    cJSON *reply = ask_json(connection, "cordon", params);
    connection_close(connection);

    const struct gpu *gpu = state_gpu(DECODE(arena, state, reply), id);
    cJSON_Delete(reply);
    if (!gpu)
        fail(EXIT_NO, "%s is gone", id);
    if (arguments->json)
        PRINT_JSON(gpu, gpu);
    else
        print_outcome(gpu, now.status && !now.status->system);
    return EXIT_YES;
}

static const struct flag flags[] = {
    {"--reason", "TEXT", "why; every user can see it"},
    {"--clear", NULL, "put it back in service, and forget its faults"},
    {0},
};

const struct command cordon_command = {
    .name = "cordon",
    .summary = "Take a GPU out of service, or put it back",
    .operands = "GPU",
    .details = "A cordoned GPU gets no new job, and those on it keep running. It stays so across\n"
               "restarts and boots. With the system's daemon, only root may change that.\n",
    .flags = {flags},
    .run = run,
};
