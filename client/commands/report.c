#include "client/commands/ask.h"
#include "client/terminal/output.h"

#include <unistd.h>

static int run(const struct arguments *arguments)
{
    struct connection *connection = daemon_connect(arguments);
    /* First all that `list` would have had probed and sampled, as far as the daemon can. */
    struct query_result listed;
    query_try(arguments->arena, connection, (struct query){.wait = true}, NO_DEADLINE, &listed);
    if (listed.state.machine == MACHINE_SERVER && !listed.state.late)
        query_try(arguments->arena, connection, (struct query){.parts = BIT(PART_LIVE)},
                  NO_DEADLINE, &listed);
    cJSON *lines = ask_json(connection, "report", NULL);
    connection_close(connection);
    json_each (line, lines)
        print_json(line);
    cJSON_Delete(lines);
    output_flush();
    if (isatty(STDOUT_FILENO))
        complain("to save this for a bug report, run: whichgpu report > report.txt");
    return EXIT_YES;
}

const struct command report_command = {
    .name = "report",
    .summary = "Print what the daemon reads of this machine, for a bug report",
    .details = "The report goes to standard output, and making it wakes no GPU. It holds no\n"
               "user names, host names, command lines, serial numbers or UUIDs.\n"
               "'whichgpu replay FILE' shows what 'list' showed on that machine.\n",
    .run = run,
};
