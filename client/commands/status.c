#include "protocol/status.h"
#include "client/commands/ask.h"
#include "client/render/properties.h"
#include "client/terminal/units.h"
#include "protocol/times.h"

#include <inttypes.h>

static void print_status(const struct status *status)
{
    print_line(BOLD, "whichgpud %s%s%s", status->version, status->system ? ", for all users" : "",
               status->replay ? ", playing a replay" : "");
    double uptime = number_or(status->uptime_seconds, -1);
    property_print("Process", PLAIN, "%" PRId64, status->pid);
    property_text("Uptime",
                  human_duration(fabs(uptime) < 1e12 ? (int64_t)(uptime * SECOND_MS) : -1).text);
    property_text("Socket", status->socket);
    property_text("State folder", status->state_dir);
    property_text("Scans every", human_duration(status->interval_ms).text);
    property_print("Clients", PLAIN, "%" PRId64, status->clients);
    property_print("Subscribers", PLAIN, "%" PRId64, status->subscribers);
    property_print("Newest event", PLAIN, "%" PRId64, status->seq);
    if (status->history.since)
        property_text("History since", human_local_time(status->history.since).text);
    if (status->history.error)
        property_print("History", YELLOW, "is not being stored: %s", status->history.error);
    if (status->holders_error)
        property_print("Holders", YELLOW, "may be noticed late: %s", status->holders_error);
    array_each (probe, status->probes)
        property_print(probe == status->probes.items ? "Probes" : "", PLAIN,
                       "%s: %" PRId64 " run, %" PRId64 " failed", probe->name, probe->runs,
                       probe->failures);
}

static int run(const struct arguments *arguments)
{
    struct connection *connection = daemon_connect_running(arguments);
    cJSON *reply = ask_json(connection, "status", NULL);
    connection_close(connection);
    if (arguments->json)
        print_json(reply);
    else
        print_status(DECODE(arguments->arena, status, reply));
    cJSON_Delete(reply);
    return EXIT_YES;
}

const struct command status_command = {
    .name = "status",
    .summary = "Show the daemon's version, pid and uptime",
    .details = "It never starts the daemon: with none running, the exit status is 3.\n",
    .run = run,
};
