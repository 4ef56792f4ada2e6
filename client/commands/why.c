#include "client/arguments/gpu_operand.h"
#include "client/commands/ask.h"
#include "client/platform/session.h"
#include "client/render/explanation.h"
#include "client/terminal/output.h"

static int run(const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    const char *selector = selector_checked(arguments->operands[0]);
    const char *template = flag_format(arguments, &explanation_schema);
    struct connection *connection = daemon_connect(arguments);
    selector = ask_card_of_partition(arena, connection, selector);
    /* A probe may find the GPU or its name, and holds the GPU awake while it runs. */
    struct query_result result =
        ask_query(arena, connection, (struct query){SLEEP_PARTS, .wait = true});
    struct sleep_evidence evidence = sleep_evidence_of(&result);
    session_add_compositors_variables(arena, &evidence);
    connection_close(connection);

    struct gpus gpus = gpus_select(arena, &evidence.state, selector);
    struct explanations explanations = {0};
    array_each (gpu, gpus)
        *array_add(arena, &explanations) = explain_gpu(arena, &evidence, gpu);
    cJSON *json = ENCODE_ARRAY(explanation, explanations);
    if (arguments->json)
        print_json(json);
    else if (template)
        json_each (item, json)
            print_formatted(template, item);
    else
        explanations_print(explanations, evidence.now_ms);
    cJSON_Delete(json);
    warn_if_replay(evidence.state.replay);
    return EXIT_YES;
}

const struct command why_command = {
    .name = "why",
    .summary = "Say why each GPU is awake, and what would let it sleep",
    .operands = "[GPU]",
    .details = "It wakes no GPU and changes nothing. For an external GPU, it also says whether\n"
               "it is safe to unplug.\n",
    .flags = {format_flags},
    .run = run,
};
