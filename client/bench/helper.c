/* Runs a task in a helper program, so that a driver that crashes or hangs fails only that task. */
#include "client/bench/bench.h"

#include "base/buffer.h"
#include "client/platform/process.h"
#include "client/terminal/units.h"
#include "protocol/codec.h"
#include "protocol/limits.h"
#include "protocol/paths.h"
#include "protocol/pci.h"
#include "protocol/probe.h"
#include "protocol/times.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_MS 100
#define REAP_TICK_MS 2
#define REAP_TIMEOUT_MS 5000

struct helper {
    struct arena *arena;
    const struct task *task;
    struct helper_options options;
    pid_t pid;
    int output;
    size_t received;
    struct buffer unread;
    const struct bench_progress *reply;
};

static volatile sig_atomic_t stop_signal;

static void note_signal(int number)
{
    stop_signal = number;
}

int helper_stop_signal(void)
{
    return stop_signal;
}

/* A signal that our caller ignores, as under nohup, stays ignored. */
static void handle_stop_signals(void (*handler)(int))
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (signal(numbers[i], handler) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

/* The daemon's `path` finds the library even if our LD_LIBRARY_PATH differs from the daemon's. */
static void start(struct helper *helper, const char *program)
{
    char address[PCI_ADDRESS_SIZE];
    const struct task *task = helper->task;
    struct probed_device target = {
        *task->device, .pci = pci_address_parse(task->gpu->id, address) ? address : NULL};
    const char *argv[] = {
        program, runtime_library(task->runtime),
        arena_adopt(helper->arena, codec_print(&bench_target_schema, &target)),
        arena_printf(helper->arena, "%lldms", (long long)helper->options.duration_ms), NULL};
    helper->pid =
        process_start_piped((struct program){.argv = argv}, STDOUT_FILENO, &helper->output);
}

static void take_lines(struct helper *helper)
{
    size_t length;
    for (char *line; !helper->reply && (line = buffer_take_line(&helper->unread, &length));) {
        cJSON *json = json_parse(line, length, NULL);
        struct arena scratch = {0};
        const struct bench_progress *reply = DECODE(&scratch, bench_progress, json);
        if (reply->outcome.status)
            helper->reply = COPY(helper->arena, bench_progress, reply);
        else if (reply->step)
            helper->options.show_progress(helper->task, reply->step);
        arena_free(&scratch);
        cJSON_Delete(json);
    }
}

/* Waits one tick at most. False once the output has ended. */
static bool read_output(struct helper *helper)
{
    char block[4096];

    if (poll(&(struct pollfd){helper->output, POLLIN, 0}, 1, TICK_MS) <= 0)
        return true;
    ssize_t length = read(helper->output, block, sizeof block);
    if (length <= 0)
        return false;
    buffer_add(&helper->unread, block, (size_t)length);
    take_lines(helper);
    helper->received += (size_t)length;
    return true;
}

/* Gives its wait status. A helper stuck in the kernel survives SIGKILL, and is left to init. */
static int stop(struct helper *helper)
{
    int64_t deadline = steady_clock_ms() + REAP_TIMEOUT_MS;
    int status = 0;

    kill(helper->pid, SIGKILL);
    while (waitpid(helper->pid, &status, WNOHANG) == 0 && steady_clock_ms() < deadline)
        poll(NULL, 0, REAP_TICK_MS);
    close(helper->output);
    buffer_free(&helper->unread);
    return status;
}

/* Gives the reason why there is no report, or NULL. */
static const char *supervise(struct helper *helper)
{
    int64_t limit_ms = helper->options.duration_ms + helper->options.timeout_ms;
    int64_t deadline = steady_clock_ms() + limit_ms;
    const char *error = NULL;

    while (!error && !stop_signal && read_output(helper) && !helper->reply) {
        if (helper->received > REPLY_LIMIT)
            error = "the driver flooded the helper's output";
        else if (steady_clock_ms() >= deadline)
            error = arena_printf(helper->arena, "the driver hung: no result in %s (see --timeout)",
                                 human_duration(limit_ms).text);
    }
    int status = stop(helper);
    if (helper->reply || error)
        return error;
    if (WIFSIGNALED(status))
        return arena_printf(helper->arena, "the driver crashed: %s", strsignal(WTERMSIG(status)));
    return arena_printf(helper->arena, "the helper exited with status %d and no result",
                        WEXITSTATUS(status));
}

const char *helper_run(struct arena *arena, const struct task *task, struct helper_options options,
                       struct measurement *result)
{
    struct helper helper = {arena, task, .options = options};
    const char *name = apis[task->runtime->api].bench;
    const char *program = arena_adopt(arena, path_helper(name));
    if (access(program, X_OK) != 0)
        return arena_printf(arena, "cannot run %s: %s", program, strerror(errno));

    handle_stop_signals(note_signal);
    options.show_progress(task, NULL);
    start(&helper, program);
    const char *error = helper.pid < 0
                            ? arena_printf(arena, "cannot run %s: %s", program, strerror(errno))
                            : supervise(&helper);
    handle_stop_signals(SIG_DFL);
    if (!helper.reply)
        return error;
    const struct probe_outcome *outcome = &helper.reply->outcome;
    if (outcome->status != RUNTIME_OK)
        return outcome->error ? outcome->error : "the helper gave no reason";

    *result = helper.reply->result;
    result->gpu = task->gpu->id;
    result->name = task->gpu->name;
    result->api = task->runtime->api;
    result->runtime = task->runtime->name;
    result->time = wall_clock_ms();
    return NULL;
}
