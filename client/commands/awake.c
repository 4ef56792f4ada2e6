#include "client/arguments/gpu_operand.h"
#include "client/commands/ask.h"
#include "client/render/brief.h"
#include "client/terminal/output.h"

#include <stdio.h>

static int run(const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    const char *selector = selector_checked(arguments->operands[0]);
    const char *template = flag_format(arguments, &gpu_brief_schema);
    struct connection *connection = daemon_connect(arguments);
    struct gpus named = {0};
    if (selector)
        named = gpus_select(arena, ASK(arena, connection, state, "state", NULL), selector);
    const struct awake_result *result = ASK(arena, connection, awake_result, "awake", NULL);
    connection_close(connection);

    const struct gpu_brief *gpu = brief_choose(result->gpus, named);
    bool is_awake = gpu && gpu->state == STATE_AWAKE;
    if (arguments->json) {
        PRINT_JSON(gpu_brief, gpu);
    } else if (is_awake && template) {
        cJSON *json = ENCODE(gpu_brief, gpu);
        print_formatted(template, json);
        cJSON_Delete(json);
    } else if (is_awake) {
        const char *words = brief_words(arena, result->gpus, gpu);
        puts(arena_adopt(arena, text_to_printable(words)));
    }
    warn_if_replay(result->replay);
    return is_awake ? EXIT_YES : EXIT_NO;
}

const struct command awake_command = {
    .name = "awake",
    .summary = "Print one short line while the discrete GPU is awake",
    .operands = "[GPU]",
    .details = "For a prompt or a bar: it prints the first reason, as in 'dGPU: game', and waits\n"
               "for no driver. If the GPU is not awake, it prints nothing and exits 1.\n",
    .flags = {format_flags},
    .run = run,
};
