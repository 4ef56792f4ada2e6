#include "daemon/sources/helper.h"

#include "base/buffer.h"
#include "base/list.h"
#include "daemon/platform.h"
#include "daemon/sources/orphans.h"
#include "protocol/codec.h"
#include "protocol/limits.h"
#include "protocol/paths.h"
#include "protocol/times.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_NOT_LINKED 127 /* the dynamic loader's */

struct helper_run {
    struct helper *helper; /* NULL once abandoned */
    uv_process_t process;
    uv_pipe_t pipe;
    uv_timer_t deadline;
    int open_handles;
    int spawn_error;
    bool stays, replied, may_open_gpus;
    int64_t timeout_ms;
    int64_t slept_ms; /* the machine's total, when the deadline was set */
    char *path;
    struct buffer output;
};

static atomic_int running_count;
static atomic_llong last_ended_ms = INT64_MIN;

bool helper_ran_since(int64_t steady_ms)
{
    return running_count > 0 || last_ended_ms >= steady_ms;
}

static PRINTF(2, 3) cJSON *failure(enum runtime_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *error = xvasprintf(format, arguments);
    va_end(arguments);

    cJSON *reply = ENCODE(probe_outcome, (&(struct probe_outcome){status, .error = error}));
    free(error);
    return reply;
}

static void on_deadline(uv_timer_t *timer);

static void set_deadline(struct helper_run *run)
{
    run->slept_ms = platform_slept_ms();
    uv_timer_start(&run->deadline, on_deadline, (uint64_t)run->timeout_ms, 0);
}

static void deliver(struct helper_run *run, cJSON *reply)
{
    struct helper *helper = run->helper;
    struct arena arena = {0};
    run->replied = true;
    if (helper)
        helper->ended(helper, reply ? codec_decode(&arena, helper->schema, reply) : NULL);
    arena_free(&arena);
    cJSON_Delete(reply);
}

/* It leads a group of its own, so its children go with it. */
static void kill_group(struct helper_run *run)
{
    kill(-run->process.pid, SIGKILL);
    uv_read_stop((uv_stream_t *)&run->pipe);
    uv_timer_stop(&run->deadline);
}

static void on_closed(uv_handle_t *handle)
{
    struct helper_run *run = handle->data;
    if (--run->open_handles > 0)
        return;
    buffer_free(&run->output);
    free(run->path);
    free(run);
}

static void finish(struct helper_run *run, cJSON *reply, bool postponed)
{
    if (run->may_open_gpus) {
        last_ended_ms = steady_clock_ms();
        running_count--;
    }
    uv_close((uv_handle_t *)&run->process, on_closed);
    uv_close((uv_handle_t *)&run->pipe, on_closed);
    uv_close((uv_handle_t *)&run->deadline, on_closed);
    if (run->helper) {
        run->helper->run = NULL;
        run->helper->postponed = postponed;
    }
    deliver(run, reply);
}

/* The end of the pipe cannot be waited for: a child that it left may hold that open. */
static void read_the_rest(struct helper_run *run)
{
    char chunk[4096];
    uv_os_fd_t fd = -1;
    uv_fileno((uv_handle_t *)&run->pipe, &fd);
    for (ssize_t count;
         run->output.length <= REPLY_LIMIT && (count = read(fd, chunk, sizeof chunk)) > 0;)
        buffer_add(&run->output, chunk, (size_t)count);
}

/* NULL, and `fault` says why, unless the text is a whole reply. */
static cJSON *parse_reply(const char *text, size_t length, const char **fault)
{
    *fault = "it has no status";
    cJSON *reply = json_parse(text, length, fault);
    if (keyword_find(&probe_status_schema, json_string(reply, "status")))
        return reply;
    cJSON_Delete(reply);
    return NULL;
}

static cJSON *unreadable(const char *fault)
{
    return failure(RUNTIME_FAILED, "the probe's reply cannot be read: %s", fault);
}

static void give_up(struct helper_run *run, cJSON *reply)
{
    kill_group(run);
    deliver(run, reply);
}

/* For a program that keeps running. Returns whether there was a line. */
static bool take_lines(struct helper_run *run)
{
    bool any = false;
    size_t length;
    for (const char *line; run->stays && run->helper && !run->replied &&
                           (line = buffer_take_line(&run->output, &length));
         any = true) {
        const char *fault;
        struct arena arena = {0};
        cJSON *reply = parse_reply(line, length, &fault);
        set_deadline(run);
        if (reply)
            run->helper->heard(run->helper, codec_decode(&arena, run->helper->schema, reply));
        else
            give_up(run, unreadable(fault));
        arena_free(&arena);
        cJSON_Delete(reply);
    }
    return any;
}

static cJSON *reply_of_exit(struct helper_run *run, int64_t exit_status, int signal_number)
{
    if (signal_number)
        return failure(RUNTIME_CRASHED, "the probe was ended by signal %d (%s)", signal_number,
                       strsignal(signal_number));
    if (exit_status == EXIT_POSTPONED)
        return failure(RUNTIME_FAILED, "the probe cannot confirm that the GPUs are awake");
    if (exit_status == EXIT_NOT_LINKED)
        return failure(RUNTIME_FAILED, PROBE_NOT_LINKED);
    if (exit_status != 0 || run->stays)
        return failure(RUNTIME_CRASHED, "the probe exited with status %d", (int)exit_status);

    const char *fault;
    cJSON *reply = parse_reply(run->output.data, run->output.length, &fault);
    return reply ? reply : unreadable(fault);
}

static void on_exited(uv_process_t *process, int64_t exit_status, int signal_number)
{
    struct helper_run *run = process->data;
    read_the_rest(run);
    take_lines(run);
    kill_group(run);
    orphans_kill();
    finish(run, run->replied ? NULL : reply_of_exit(run, exit_status, signal_number),
           exit_status == EXIT_POSTPONED);
}

/* If the daemon itself was paused, the answer may be in the pipe already. */
static void on_deadline(uv_timer_t *timer)
{
    struct helper_run *run = timer->data;
    read_the_rest(run);
    if (take_lines(run))
        return;
    /* On a Mac, timers run on while the lid is closed, and the helper does not. */
    if (platform_slept_ms() - run->slept_ms >= SLEPT_MS) {
        set_deadline(run);
        return;
    }
    const char *fault;
    cJSON *reply = parse_reply(run->output.data, run->output.length, &fault);
    give_up(run,
            reply ? reply
                  : failure(RUNTIME_TIMEOUT, "no answer in %g s", (double)run->timeout_ms / 1000));
}

static void on_not_started(uv_timer_t *timer)
{
    struct helper_run *run = timer->data;
    int error = run->spawn_error;
    bool badly_installed = error == UV_ENOENT || error == UV_ENOTDIR || error == UV_EACCES ||
                           error == uv_translate_sys_error(ENOEXEC);
    finish(run, failure(RUNTIME_FAILED, "cannot run %s: %s", run->path, uv_strerror(error)),
           !badly_installed);
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    static char chunk[16384];
    (void)handle;
    (void)suggested;
    *buffer = uv_buf_init(chunk, sizeof chunk);
}

static void on_output(uv_stream_t *pipe, ssize_t count, const uv_buf_t *buffer)
{
    struct helper_run *run = pipe->data;
    if (count < 0) {
        uv_read_stop(pipe);
        return;
    }
    buffer_add(&run->output, buffer->base, (size_t)count);
    take_lines(run);
    if (run->output.length > REPLY_LIMIT && !run->replied)
        give_up(run, failure(RUNTIME_FAILED, "the probe's reply is longer than %zu MiB",
                             REPLY_LIMIT / MIB));
}

/* Not left to the child, where a preloaded open can wait for a lock that another thread held. */
static int nowhere(void)
{
    static int fd = -1;
    if (fd < 0)
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    return fd;
}

static int spawn(struct helper_run *run, uv_loop_t *loop, const char *const *arguments)
{
    struct arena arena = {0};
    struct words ARRAY_OF(char *) words = {0};
    *array_add(&arena, &words) = run->path;
    for (; arguments && *arguments; arguments++)
        *array_add(&arena, &words) = arena_adopt(&arena, xstrdup(*arguments));
    *array_add(&arena, &words) = NULL;

    uv_stdio_container_t silent = {UV_INHERIT_FD, {.fd = nowhere()}};
    uv_stdio_container_t reply = {UV_CREATE_PIPE | UV_WRITABLE_PIPE |
                                      (run->stays ? UV_READABLE_PIPE : 0),
                                  {.stream = (uv_stream_t *)&run->pipe}};
    uv_stdio_container_t streams[] = {silent, silent, silent, [REPLY_FD] = reply};
    uv_process_options_t options = {
        .file = run->path,
        .args = words.items,
        .exit_cb = on_exited,
        .flags = UV_PROCESS_DETACHED,
        .stdio = streams,
        .stdio_count = COUNT(streams),
    };
    int error = uv_spawn(loop, &run->process, &options);
    arena_free(&arena);
    return error;
}

void helper_start(struct helper *helper, uv_loop_t *loop, const char *program,
                  const char *const *arguments, int64_t timeout_ms)
{
    struct helper_run *run = xcalloc(1, sizeof *run);
    *run = (struct helper_run){.helper = helper,
                               .path = *program == '/' ? xstrdup(program) : path_helper(program),
                               .may_open_gpus = !helper->opens_no_gpu,
                               .stays = helper->heard != NULL,
                               .timeout_ms = timeout_ms,
                               .open_handles = 3};
    helper->run = run;
    running_count += run->may_open_gpus;
    helper->postponed = false;
    uv_pipe_init(loop, &run->pipe, 0);
    uv_timer_init(loop, &run->deadline);
    run->spawn_error = spawn(run, loop, arguments);
    run->process.data = run->pipe.data = run->deadline.data = run;

    uv_update_time(loop);
    if (run->spawn_error) {
        uv_timer_start(&run->deadline, on_not_started, 0, 0);
    } else {
        uv_read_start((uv_stream_t *)&run->pipe, lend_buffer, on_output);
        set_deadline(run);
    }
}

void helper_nudge(struct helper *helper, char byte)
{
    if (helper->run && !helper->run->spawn_error)
        uv_try_write((uv_stream_t *)&helper->run->pipe, &(uv_buf_t){.base = &byte, .len = 1}, 1);
}

void helper_abandon(struct helper *helper)
{
    struct helper_run *run = helper->run;
    if (!run)
        return;
    helper->run = NULL;
    run->helper = NULL;
    if (!run->spawn_error)
        kill_group(run);
}

/* It lives on the stack of the thread that waits for it. */
struct script_call {
    struct list link;
    struct helper helper;
    const char *script;
    int64_t timeout_ms;
    struct arena *arena;
    const struct probe_outcome *reply;
    uv_sem_t replied;
};

/* The calls that the loop has yet to start. */
static struct {
    uv_async_t wake_loop;
    uv_mutex_t mutex;
    struct list waiting;
} scripts;

/* One that outlives SIGKILL is not waited for, and is reaped whenever it ends. */
static void on_script_ended(struct helper *helper, void *reply)
{
    struct script_call *call = CONTAINER(helper, struct script_call, helper);
    call->reply = COPY(call->arena, probe_outcome, reply);
    helper_abandon(helper);
    uv_sem_post(&call->replied);
}

static void start_scripts(uv_async_t *handle)
{
    uv_mutex_lock(&scripts.mutex);
    list_each (link, &scripts.waiting) {
        struct script_call *call = CONTAINER(link, struct script_call, link);
        list_remove(link);
        helper_start(&call->helper, handle->loop, "/bin/sh",
                     (const char *[]){"-c", call->script, NULL}, call->timeout_ms);
    }
    uv_mutex_unlock(&scripts.mutex);
}

const struct probe_outcome *helper_run_script(struct arena *arena, const char *script,
                                              int64_t timeout_ms)
{
    struct script_call call = {
        .helper = {.schema = &probe_outcome_schema, .ended = on_script_ended, .opens_no_gpu = true},
        .script = script,
        .timeout_ms = timeout_ms,
        .arena = arena,
    };
    uv_sem_init(&call.replied, 0);
    uv_mutex_lock(&scripts.mutex);
    list_append(&scripts.waiting, &call.link);
    uv_mutex_unlock(&scripts.mutex);
    uv_async_send(&scripts.wake_loop);
    uv_sem_wait(&call.replied);
    uv_sem_destroy(&call.replied);
    return call.reply;
}

/* Whatever would hide a GPU from a helper. */
static void clear_gpu_filters(void)
{
    static const char *const names[] = {
        "CUDA_VISIBLE_DEVICES",
        "CUDA_DEVICE_ORDER",
        "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
        "HIP_VISIBLE_DEVICES",
        "ROCR_VISIBLE_DEVICES",
        "GPU_DEVICE_ORDINAL",
        "ZE_AFFINITY_MASK",
        "ONEAPI_DEVICE_SELECTOR",
        "DRI_PRIME",
        "LIBGL_ALWAYS_SOFTWARE",
        "GALLIUM_DRIVER",
        "MESA_LOADER_DRIVER_OVERRIDE",
        "MESA_VK_DEVICE_SELECT",
        "MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE",
        "__NV_PRIME_RENDER_OFFLOAD",
        "__NV_PRIME_RENDER_OFFLOAD_PROVIDER",
        "__GLX_VENDOR_LIBRARY_NAME",
        "__VK_LAYER_NV_optimus",
    };
    for (size_t i = 0; i < COUNT(names); i++)
        unsetenv(names[i]);
}

void helper_prepare(uv_loop_t *loop)
{
    clear_gpu_filters();
    orphans_adopt(loop);
    list_init(&scripts.waiting);
    uv_mutex_init(&scripts.mutex);
    uv_async_init(loop, &scripts.wake_loop, start_scripts);
    uv_unref((uv_handle_t *)&scripts.wake_loop);
}
