#include "client/commands/ask.h"
#include "client/connection/locate.h"
#include "client/terminal/output.h"

static int run(const struct arguments *arguments)
{
    const char *socket = flag_text(arguments, "--socket");
    struct failure failure = {0};
    struct connection *connection = locate_own_first(socket, &failure);
    fail_if_set(failure);
    if (!connection)
        fail(EXIT_DAEMON, "no daemon is running at %s", locate_own_socket(socket));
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
    .details = "That is your own, if you have one, even while the system's is in use.\n",
    .run = run,
};
