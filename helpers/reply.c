#include "helpers/reply.h"

#include "base/buffer.h"
#include "base/files.h"
#include "base/text.h"
#include "protocol/codec.h"
#include "protocol/limits.h"
#include "protocol/os.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define KILL_ROUNDS 100
#define KILL_PAUSE_MS 5

struct arena reply_arena;
struct probe_outcome *reply_outcome;
static const struct schema *fact_schema;
static const void *whole_report;

/* Nobody else would end a helper that hangs in a driver after its parent was killed. */
static void *exit_with_reader(void *unused)
{
    struct pollfd reader = {.fd = REPLY_FD, .events = POLLHUP};
    while (poll(&reader, 1, -1) < 0 && errno == EINTR)
        continue;
    if (!(reader.revents & (POLLHUP | POLLERR)))
        return unused;
    for (int round = 0; round < KILL_ROUNDS && os_kill_children(NULL); round++)
        poll(NULL, 0, KILL_PAUSE_MS);
    if (getsid(0) == getpid()) /* in a session of our own: also end the driver's children */
        kill(0, SIGKILL);
    _exit(EXIT_FAILURE);
}

void reply_begin(const struct schema *schema, const void *reply, struct probe_outcome *outcome)
{
    pthread_t watcher;

    memory_init();
    os_adopt_orphans();
    if (fcntl(REPLY_FD, F_GETFD) < 0) {
        dup2(STDOUT_FILENO, REPLY_FD);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    fcntl(REPLY_FD, F_SETFD, FD_CLOEXEC);
    if (pthread_create(&watcher, NULL, exit_with_reader, NULL) == 0)
        pthread_detach(watcher);
    fact_schema = schema;
    whole_report = reply;
    reply_outcome = outcome;
}

/* A device without the file has no runtime power management. */
static bool may_be_asleep(const char *device)
{
    struct buffer status = {0};
    const char *path = arena_printf(&reply_arena, "%s/power/runtime_status", device);
    bool asleep = file_read(path, 4 * KIB, &status) ? text_starts_with(status.data, "suspend")
                                                    : errno != ENOENT;
    buffer_free(&status);
    return asleep;
}

void reply_postpone_unless_awake(char *const *devices)
{
    for (; *devices; devices++)
        if (may_be_asleep(*devices))
            _exit(EXIT_POSTPONED);
}

void reply_send(void)
{
    cJSON *json = codec_encode_all(fact_schema, whole_report);
    if (dprintf(REPLY_FD, "%s\n", arena_adopt(&reply_arena, json_print(json))) < 0)
        _exit(EXIT_FAILURE);
    cJSON_Delete(json);
}

void reply_end(enum runtime_status status)
{
    reply_outcome->status = status;
    reply_send();
    _exit(EXIT_SUCCESS);
}

void reply_error(enum runtime_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    reply_outcome->error = xvasprintf(format, arguments);
    va_end(arguments);
    reply_end(status);
}

void reply_usage(const char *usage)
{
    fprintf(stderr, "usage: %s\n", usage);
    _exit(2);
}
