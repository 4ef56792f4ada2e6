#include "client/commands/ask.h"
#include "client/terminal/output.h"

static int run(const struct arguments *arguments)
{
    struct connection *connection = daemon_connect_running(arguments);
    cJSON *status = NULL;
    enum outcome outcome = connection_stop_daemon(connection, &status);
    if (outcome != ARRIVED)
        connection_fail(connection, outcome);
    connection_close(connection);

    if (arguments->json)
        print_json(status);
    cJSON_Delete(status);
    return EXIT_YES;
}

const struct command stop_command = {
    .name = "stop",
    .summary = "Stop the daemon",
    .run = run,
};
