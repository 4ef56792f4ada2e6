#include "client/arguments/gpu_operand.h"
#include "client/commands/ask.h"
#include "client/commands/desktop.h"

/* What the pin stores. It is what the user typed, unless only a probe could tell what that names.
 */
static const char *lasting_selector(const struct arguments *arguments, const char *selector)
{
    struct arena *arena = arguments->arena;
    /* A kind is no typing error, and another mode or a dock may bring such a GPU. */
    bool is_kind = selector_is_kind(arena, selector);
    struct connection *connection = is_kind && flag_given(arguments, "--no-start")
                                        ? daemon_find(arguments)
                                        : daemon_connect(arguments);
    if (!connection)
        return selector;
    const struct state *state =
        ASK(arena, connection, state, "state", params_with("wait", !is_kind));
    connection_close(connection);
    if (is_kind && !selector_match(arena, state->gpus, selector).count)
        return selector;
    const struct gpu *gpu = gpus_select_one(arena, state, selector);
    return selector_needs_probes(selector) ? gpu->id : selector;
}

static int run(const struct arguments *arguments)
{
    const char *form = arguments->json ? "json" : "text";
    const char *app = arguments->operands[0];
    if (flag_given(arguments, "--remove")) {
        if (arguments->operand_count != 1)
            fail(EXIT_USAGE, "--remove needs APP alone, as in 'whichgpu pin --remove firefox'");
        desktop_exec(arguments, (const char *[]){"unpin", form, app, NULL});
    }
    if (!app)
        desktop_exec(arguments, (const char *[]){"pins", form, NULL});
    if (arguments->operand_count != 2)
        fail(EXIT_USAGE, "pin needs APP and GPU, as in 'whichgpu pin firefox integrated'");
    const char *selector =
        text_trim(arena_text(arguments->arena, selector_checked(arguments->operands[1])));
    desktop_exec(arguments,
                 (const char *[]){"pin", form, app, lasting_selector(arguments, selector), NULL});
}

static const struct flag flags[] = {
    {"--remove", NULL, "undo the pin of APP"},
    {0},
};

const struct command pin_command = {
    .name = "pin",
    .summary = "Make a program's launcher always start it on one GPU",
    .operands = "[APP GPU]",
    .details = "APP is a desktop id, part of one or of the program's name, or the name of a\n"
               "running process. Without APP, it lists the pins. It writes only in your own\n"
               "folders. If the GPU is missing, the program starts as it did before.\n",
    .flags = {flags},
    .run = run,
};
