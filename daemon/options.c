#include "daemon/options.h"

#include "base/log.h"
#include "daemon/flags.h"
#include "daemon/platform.h"
#include "protocol/os.h"
#include "protocol/paths.h"
#include "protocol/times.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define EXIT_USAGE 2

static _Noreturn void refuse(const char *word, const char *problem)
{
    log_refusal("%s: %s", word, problem);
    exit(EXIT_USAGE);
}

static int64_t parse_time(const char *flag, const char *text)
{
    int64_t duration_ms = 0;
    if (!duration_parse(text, &duration_ms) || duration_ms < 1) {
        log_refusal("%s: '%s' is not a time of 1ms or more; try 250ms, 1.5s, 10m or 2h", flag,
                    text);
        exit(EXIT_USAGE);
    }
    return duration_ms;
}

static const char *parse_path(const char *flag, const char *text)
{
    if (!*text)
        refuse(flag, "the path is empty");
    return text;
}

static pid_t parse_pid(const char *flag, const char *text)
{
    char *end;
    long pid = strtol(text, &end, 10);
    if (*end || pid < 1 || pid > INT32_MAX)
        refuse(flag, "needs a process id");
    return (pid_t)pid;
}

/* A background daemon changes its working folder, so that the disk can be unmounted. */
static char *resolve_path(const char *path, bool background)
{
    char folder[4096];
    size_t size = sizeof folder;
    if (path[0] == '/' || !background || uv_cwd(folder, &size) < 0)
        return xstrdup(path);
    return xasprintf("%s/%s", folder, path);
}

static char *default_socket(const struct options *options)
{
    char *path = options->system ? xstrdup(os_system_socket) : path_user_socket();
    char *chosen = xasprintf("%s%s", path, options->replay ? ".replay" : "");
    free(path);
    return chosen;
}

static void choose_paths(struct options *options, const char *socket, const char *state_dir)
{
    options->socket_was_named = socket != NULL;
    options->state_dir_was_named = state_dir != NULL;
    options->socket = socket ? resolve_path(socket, options->background) : default_socket(options);
    if (!options->replay)
        options->state_dir = state_dir ? resolve_path(state_dir, options->background)
                                       : platform_state_dir(options->system);
}

static void print_help(void)
{
    puts("Usage: whichgpud [FLAGS]\n"
         "Watches this machine's GPUs, and answers whichgpu on a Unix socket.\n");
    for (size_t i = 0; i < FLAG_COUNT; i++)
        flag_print_help(&daemon_flags[i]);
    puts("\nTIME is a number and a unit: 250ms, 1.5s, 10m, 2h, 7d. No unit means seconds.");
}

static _Noreturn void prepare_trace(void)
{
    const char *error = platform_prepare_trace();
    if (error)
        log_refusal("wakes will not be traced: %s", error);
    exit(error ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* The next flag, with its value in `optarg`; FLAG_COUNT after the last. */
static enum daemon_flag next_flag(int argc, char **argv)
{
    struct option table[FLAG_COUNT + 1] = {0};
    for (int i = 0; i < FLAG_COUNT; i++)
        table[i] =
            (struct option){daemon_flags[i].name + 2, daemon_flags[i].value != NULL, NULL, i};

    const char *word = argv[optind];
    int found = getopt_long(argc, argv, "+:hV", table, NULL);
    if (found == ':' || found == '?')
        refuse(word, found == ':' ? "needs a value" : "no such flag; see whichgpud --help");
    if (found == 'h' || found == 'V')
        return found == 'h' ? FLAG_HELP : FLAG_VERSION;
    return found < 0 ? FLAG_COUNT : (enum daemon_flag)found;
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {.interval_ms = SECOND_MS,
                              .probe_interval_ms = 10 * MINUTE_MS,
                              .probe_timeout_ms = 20 * SECOND_MS};
    const char *socket = text_from_environment("WHICHGPU_SOCKET", NULL);
    const char *state_dir = text_from_environment("WHICHGPU_STATE_DIR", NULL);

    for (enum daemon_flag flag; (flag = next_flag(argc, argv)) != FLAG_COUNT;) {
        const char *name = daemon_flags[flag].name;
        switch (flag) {
        case FLAG_SOCKET:
            socket = parse_path(name, optarg);
            break;
        case FLAG_STATE_DIR:
            state_dir = parse_path(name, optarg);
            break;
        case FLAG_REPLAY:
            options.replay = parse_path(name, optarg);
            break;
        case FLAG_INTERVAL:
            options.interval_ms = parse_time(name, optarg);
            break;
        case FLAG_PROBE_INTERVAL:
            options.probe_interval_ms =
                strcasecmp(optarg, "off") == 0 ? 0 : parse_time(name, optarg);
            break;
        case FLAG_PROBE_TIMEOUT:
            options.probe_timeout_ms = parse_time(name, optarg);
            break;
        case FLAG_SYSTEM:
            options.system = true;
            break;
        case FLAG_BACKGROUND:
            options.background = true;
            break;
        case FLAG_PARENT:
            options.parent = parse_pid(name, optarg);
            break;
        case FLAG_PREPARE_TRACE:
            prepare_trace();
        case FLAG_HELP:
            print_help();
            exit(fflush(stdout) != 0);
        case FLAG_VERSION:
            puts("whichgpud " PACKAGE_VERSION);
            exit(fflush(stdout) != 0);
        case FLAG_COUNT:
            break;
        }
    }
    if (optind < argc)
        refuse(argv[optind], "whichgpud takes only flags; commands are for whichgpu");
    choose_paths(&options, socket, state_dir);
    return options;
}

void options_free(struct options *options)
{
    free(options->socket);
    free(options->state_dir);
}
