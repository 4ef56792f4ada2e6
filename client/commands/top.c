#include "client/commands/ask.h"
#include "client/terminal/output.h"
#include "protocol/paths.h"
#include "protocol/times.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define SHORTEST_INTERVAL_MS 100

static int run(const struct arguments *arguments)
{
    int64_t interval_ms = flag_duration_ms(arguments, "--interval", SECOND_MS);
    if (interval_ms < SHORTEST_INTERVAL_MS || interval_ms > HOUR_MS)
        fail(EXIT_USAGE, "--interval must be from 100ms to 1h");

    struct connection *connection = daemon_connect(arguments);
    if (arguments->json)
        print_json_and_free(ask_json(connection, "live", params_with("wait", true)));
    else /* also replaces a daemon that is out of date, which the program below does not */
        cJSON_Delete(ask_json(connection, "state", params_with("wait", !isatty(STDOUT_FILENO))));
    connection_close(connection);
    if (arguments->json)
        return EXIT_YES;

    char *program = arena_adopt(arguments->arena, path_helper("top"));
    execl(program, program, arena_printf(arguments->arena, "%d", (int)interval_ms),
          flag_text(arguments, "--socket"), NULL);
    fail(EXIT_NO, "cannot run %s: %s", program, strerror(errno));
}

static const struct flag flags[] = {
    {"--interval", "TIME", "the time between updates (1s)"},
    {0},
};

const struct command top_command = {
    .name = "top",
    .summary = "Show a live view of every GPU, which lets them sleep",
    .details = "Press q to quit. If the output is not a terminal, it prints one frame.\n",
    .flags = {flags},
    .run = run,
};
