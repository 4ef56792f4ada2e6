#include "client/commands/ask_events.h"
#include "client/commands/list.h"
#include "client/connection/launch.h"
#include "client/connection/locate.h"
#include "client/platform/process.h"
#include "client/render/event.h"
#include "client/render/overview.h"
#include "protocol/paths.h"
#include "protocol/status.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char folder[] = "/tmp/whichgpu-replay-XXXXXX";
static pid_t daemon_pid;
static volatile sig_atomic_t interruption;

/* Killing the daemon closes the connection, so the main code exits and cleans up. */
static void interrupt(int signal_number)
{
    interruption = signal_number;
    if (daemon_pid > 0)
        kill(daemon_pid, SIGKILL);
}

static void clean_up(void)
{
    pid_t pid = daemon_pid;
    daemon_pid = 0;
    if (pid > 0 && kill(pid, SIGKILL) == 0)
        process_wait(pid);

    /* Apple's dirfd is a macro that -Wpedantic warns of. */
    int fd = open(folder, O_RDONLY | O_DIRECTORY);
    DIR *files = fd < 0 ? NULL : fdopendir(fd);
    for (struct dirent *file; files && (file = readdir(files));)
        unlinkat(fd, file->d_name, 0);
    if (files)
        closedir(files);
    rmdir(folder);

    if (interruption) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
}

static struct connection *start_daemon(struct arena *arena, const char *recording)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < COUNT(endings); i++)
        signal(endings[i], interrupt);
    signal(SIGPIPE, SIG_IGN);
    if (!mkdtemp(folder))
        fail(EXIT_DAEMON, "cannot make a folder in /tmp: %s", strerror(errno));
    quit_set_cleanup(clean_up);

    const char *socket = arena_printf(arena, "%s/socket", folder);
    struct failure failure = {0};
    launch_replay(recording, socket, &daemon_pid, &failure);
    fail_if_set(failure);
    struct connection *connection = locate_running(socket, &failure);
    fail_if_set(failure);
    if (interruption)
        quit(EXIT_NO);
    if (!connection)
        fail(EXIT_DAEMON, "the replay ended as soon as it started");
    connection_watch_output(connection);
    return connection;
}

/* A cause is a heading over the events that it led to. The overview says that it is a replay. */
static void print_under_cause(struct received *received, struct gpus gpus, char **last_cause)
{
    const char *cause = received->event->cause;
    if (!text_equal(cause, *last_cause)) {
        fputs(*last_cause ? "\n" : "", stdout);
        if (cause)
            print_line(BOLD, "%s:", cause);
    }
    free(*last_cause);
    *last_cause = xstrdup(cause);
    received->event->cause = NULL;
    received->event->replay = false;
    event_print(received, gpus, false, NULL);
}

/* Prints the events until the recording ends, and gives the State at that time in `last`. */
static void print_events(struct connection *connection, struct gpus gpus, bool json,
                         const char *template, struct received *last)
{
    struct known_gpus known = {.gpus = gpus};
    struct received received = {0};
    char *last_cause = NULL;
    connection_call_later(connection, "finished", NULL);
    while (!last->state || (received.event ? received.event->seq : 0) < last->state->seq) {
        cJSON *item;
        output_flush();
        enum outcome outcome = connection_next(connection, NO_DEADLINE, &item);
        if (outcome != ARRIVED && interruption)
            quit(EXIT_NO);
        if (outcome != ARRIVED)
            connection_fail(connection, outcome);
        if (!json_is_event(item)) {
            received_state(last, item);
            continue;
        }
        received_event(&received, item);
        known_gpus_learn(&known, received.event);
        if (json || template)
            event_print(&received, known.gpus, json, template);
        else
            print_under_cause(&received, known.gpus, &last_cause);
    }
    free(last_cause);
    received_free(&received);
    arena_free(&known.arena);
}

static void play_recording(const struct arguments *arguments, struct connection *connection)
{
    struct arena *arena = arguments->arena;
    const char *template = flag_event_format(arguments);
    bool for_people = !template && !arguments->json;
    const struct state *first = ASK(arena, connection, state, "subscribe", params_since(0));
    if (for_people && first->seq == 0) {
        overview_print(first, first->gpus, false, (struct gpu_briefs){0});
        putchar('\n');
    }
    struct received last = {0};
    print_events(connection, first->gpus, arguments->json, template, &last);
    if (for_people && last.state->seq > 0) {
        putchar('\n');
        overview_print(last.state, last.state->gpus, false, (struct gpu_briefs){0});
    }
    received_free(&last);
}

static void show_report(const struct arguments *arguments, struct connection *connection)
{
    list_print_replayed(arguments, connection, flag_format(arguments, &gpu_schema));
    output_flush();
    if (isatty(STDOUT_FILENO))
        complain("this is a replay of a report, not this machine");
}

static int run(const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    const char *file = arguments->operands[0];
    struct connection *connection =
        start_daemon(arena, file ? file : arena_adopt(arena, path_data("macbook.jsonl")));
    if (ASK(arena, connection, status, "status", NULL)->replays_report)
        show_report(arguments, connection);
    else
        play_recording(arguments, connection);
    connection_close(connection);
    quit_set_cleanup(NULL);
    clean_up();
    return EXIT_YES;
}

const struct command replay_command = {
    .name = "replay",
    .summary = "Play a recording or report; by default, a MacBook Pro's switch",
    .operands = "[FILE]",
    .details = "It runs a temporary daemon. Your own daemon and its history are not changed.\n"
               "For a report it prints what 'list' did on that machine; with --json, State.\n"
               "If FILE is -, it is read from standard input.\n",
    .flags = {format_flags},
    .run = run,
};
