#include "client/commands/ask.h"
#include "client/terminal/output.h"

static int run(const struct arguments *arguments)
{
    bool wake = flag_given(arguments, "--wake");
    struct connection *connection = daemon_connect(arguments);
    cJSON *reply = ask_json(connection, "refresh", params_with("wake", wake));
    connection_close(connection);
    if (arguments->json)
        print_json(reply);
    else if (!wake && state_has_deferred(DECODE(arguments->arena, state, reply)))
        complain("a sleeping GPU was not probed; 'whichgpu refresh --wake' probes it too");
    cJSON_Delete(reply);
    return EXIT_YES;
}

static const struct flag flags[] = {
    {"--wake", NULL, "probe sleeping GPUs too, which wakes them"},
    {0},
};

const struct command refresh_command = {
    .name = "refresh",
    .summary = "Check the GPUs and drivers now, and wait until that is done",
    .flags = {flags},
    .run = run,
};
