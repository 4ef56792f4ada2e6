/* whichgpu metrics: Prometheus's text format, on standard output or in a file. */
#include "base/files.h"
#include "client/arguments/arguments.h"
#include "client/commands/ask.h"
#include "client/metrics/families.h"
#include "client/platform/claims.h"
#include "client/render/overview.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Formatting each of the hundreds of small parts would take a third of the command's time. */
#define ADD_TEXTS(text, ...) add_texts(text, (const char *[]){__VA_ARGS__, NULL})

static void add_texts(struct buffer *text, const char *const *parts)
{
    for (; *parts; parts++)
        buffer_add_text(text, *parts);
}

/* Newlines go with the other control characters, since this text is also read in terminals. */
static void add_label_value(struct buffer *text, const char *value)
{
    char *printable = text_to_printable(value);
    for (const char *at = printable; *at;) {
        size_t plain = strcspn(at, "\"\\");
        buffer_add(text, at, plain);
        at += plain;
        if (*at)
            ADD_TEXTS(text, *at++ == '"' ? "\\\"" : "\\\\");
    }
    free(printable);
}

static void add_series(struct buffer *text, const char *name, const struct series *series)
{
    double value = series->value.value;
    buffer_add_text(text, name);
    array_each (label, series->labels) {
        ADD_TEXTS(text, label == series->labels.items ? "{" : ",", label->name, "=\"");
        add_label_value(text, label->value);
        buffer_add_text(text, "\"");
    }
    buffer_add_text(text, series->labels.count ? "} " : " ");
    if (value == 0 || value == 1)
        buffer_add_text(text, value == 1 ? "1\n" : "0\n");
    else
        buffer_printf(text, "%.15g\n", value);
}

static char *to_text(struct families families)
{
    struct buffer text = {0};
    array_each (family, families) {
        ADD_TEXTS(&text, "# HELP ", family->name, " ", family->help, "\n");
        ADD_TEXTS(&text, "# TYPE ", family->name, " ", family->type, "\n");
        array_each (series, family->samples)
            add_series(&text, family->name, series);
    }
    return buffer_finish(&text);
}

/* Readable by all whatever the umask: node_exporter runs as a user of its own. */
static bool write_draft(int fd, const char *text)
{
    bool written = fchmod(fd, 0644) == 0 && file_write_all(fd, text, strlen(text));
    return close(fd) == 0 && written;
}

/* Runs may overlap, so each has a draft of its own. The collector skips all but .prom files. */
static void replace_file(const char *path, const char *text)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        fail(EXIT_USAGE, "--output: %s is not a regular file, so it is not replaced", path);
    char *draft = xasprintf("%s.XXXXXX", path);
    int fd = mkstemp(draft);
    if (fd < 0 || !write_draft(fd, text) || rename(draft, path) < 0) {
        int error = errno;
        if (fd >= 0)
            unlink(draft);
        fail(EXIT_NO, "cannot write %s: %s", path, strerror(error));
    }
    free(draft);
}

static struct numbers count_claims(struct arena *arena, const struct state *state)
{
    struct numbers counts = {0};
    struct claims claims = {0};
    claims_read_held(arena, &claims);
    array_each (gpu, state->gpus)
        *array_add(arena, &counts) =
            state->replay ? (struct number){0} : claims_count(&claims, gpu->id, NULL);
    return counts;
}

/* On Apple's GPU, processes that are no jobs have GPU time too. */
static bool times_every_process(const struct state *state)
{
    array_each (gpu, state->gpus)
        if (gpu->cores.known)
            return true;
    return false;
}

static struct families collect(const struct arguments *arguments)
{
    struct arena *arena = arguments->arena;
    struct connection *connection = daemon_connect(arguments);
    struct query query = {BIT(PART_LIVE) | BIT(PART_ENERGY) | BIT(PART_WHO_BRIEF) |
                              BIT(PART_STATUS),
                          .wait = true, .wake = flag_given(arguments, "--wake")};
    struct query_result result;
    enum outcome outcome = query_try(arena, connection, query, NO_DEADLINE, &result);
    if (outcome != ARRIVED && outcome != REFUSED)
        connection_fail(connection, outcome);
    const struct status *status =
        result.status ? result.status : ASK(arena, connection, status, "status", NULL);
    /* Failing would leave the last file in place, and its figures would look current. */
    if (status->late && (outcome == REFUSED || result.stuck)) {
        connection_close(connection);
        return metric_families(arena, &(struct metric_sources){.status = status});
    }
    if (outcome == REFUSED)
        connection_fail(connection, outcome);
    fail_if_stuck(result.stuck);

    const struct state *state = &result.state;
    struct metric_sources sources = {state, status, .claims = count_claims(arena, state)};
    const struct holders *who =
        times_every_process(state) ? ASK(arena, connection, holders, "who", NULL) : result.who;
    /* Any other user would see only their own jobs, and the totals would be wrong. */
    if (who && (geteuid() == 0 || geteuid() == status->uid))
        sources.processes = who->processes;
    connection_close(connection);
    if (status_is_failing(state->sampler.status))
        overview_warn_if_unsampled(state);
    return metric_families(arena, &sources);
}

static int run(const struct arguments *arguments)
{
    const char *path = flag_text(arguments, "--output");
    if (path && !*path)
        fail(EXIT_USAGE, "--output needs the name of a file");
    struct families families = collect(arguments);
    cJSON *json = arguments->json ? ENCODE_ARRAY(family, families) : NULL;
    char *text = json ? json_print(json) : to_text(families);

    if (path && !text_equal(path, "-"))
        replace_file(path, text);
    else if (json)
        print_json(json);
    else
        fputs(text, stdout);
    free(text);
    cJSON_Delete(json);
    return EXIT_YES;
}

static const struct flag flags[] = {
    {"--output", "FILE", "replace FILE atomically, for node_exporter"},
    {"--wake", NULL, "also sample GPUs that can sleep, which wakes them"},
    {0},
};

const struct command metrics_command = {
    .name = "metrics",
    .summary = "Print metrics for Prometheus",
    .flags = {flags},
    .run = run,
};
