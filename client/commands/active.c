#include "client/commands/ask.h"
#include "client/terminal/output.h"

#include <stdio.h>

static int run(const struct arguments *arguments)
{
    const char *template = flag_format(arguments, &active_schema);
    /* Parsing a whole GPU only for its name would make this command 10% slower. */
    bool brief = !template && !arguments->json;
    struct connection *connection = daemon_connect(arguments);
    cJSON *reply = ask_json(connection, "active", params_with("brief", brief));

    /* In WSL2 and in some containers only CUDA can see the GPU. */
    if (!cJSON_IsObject(reply)) {
        cJSON_Delete(reply);
        cJSON_Delete(ask_json(connection, "state", params_with("wait", true)));
        reply = ask_json(connection, "active", params_with("brief", brief));
    }
    connection_close(connection);

    bool found = cJSON_IsObject(reply);
    const struct active *active = codec_decode(arguments->arena, &active_brief_schema, reply);
    if (arguments->json)
        print_json(reply);
    else if (!found)
        complain("this machine has no GPU");
    else if (template)
        print_formatted(template, reply);
    else /* not print_line: the first use of printf causes page faults */
        puts(arena_adopt(arguments->arena, text_to_printable(active->gpu.name)));
    warn_if_replay(active->replay && !arguments->json);
    cJSON_Delete(reply);
    return found ? EXIT_YES : EXIT_NO;
}

const struct command active_command = {
    .name = "active",
    .summary = "Print the name of the GPU that drives the main display",
    .flags = {format_flags},
    .run = run,
};
