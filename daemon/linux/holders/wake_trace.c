#include "daemon/linux/holders/wake_trace.h"

#include "base/text.h"
#include "daemon/linux/holders/pids.h"
#include "daemon/linux/holders/slow_reads.h"
#include "daemon/linux/parse.h"
#include "daemon/platform.h"
#include "protocol/limits.h"
#include "protocol/times.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define INSTANCES "/sys/kernel/tracing/instances"
#define PREPARED_INSTANCE "whichgpu"
#define OWN_INSTANCE_PREFIX "whichgpu-" /* and the daemon's pid */
#define TOO_OLD_MS (5 * SECOND_MS)      /* its pid may be another's by now */

/*
 * Status 1 is RPM_RESUMING, which is set by the thread that asked for the device. A card is the
 * first device behind its bridge, so the filter also fits those that come later, and never changes.
 */
static const struct {
    const char *file, *value;
} settings[] = {
    {"buffer_size_kb", "8"},
    {"buffer_percent", "0"},
    {"trace_clock", "mono"},
    {"events/rpm/rpm_status/filter", "status == 1 && name ~ \"????:??:00.0\""},
    {"events/rpm/rpm_status/enable", "1"},
};

/* Instances */

static bool write_setting(const char *instance, const char *file, const char *value)
{
    int fd = open(path_of(INSTANCES "/%s/%s", instance, file).text, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written = write(fd, value, strlen(value)) >= 0;
    close(fd);
    return written;
}

/* The kernel refuses while its pipe is open, so this never ends another daemon's trace. */
static void remove_instance(const char *name)
{
    int folder = open(INSTANCES, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    unlinkat(folder, name, AT_REMOVEDIR);
    close(folder);
}

/* 0 or an errno. */
static int make_instance(const char *name)
{
    int folder = open(INSTANCES, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return errno;
    int error = mkdirat(folder, name, 0700) == 0 || errno == EEXIST ? 0 : errno;
    close(folder);
    for (size_t i = 0; !error && i < COUNT(settings); i++)
        error = write_setting(name, settings[i].file, settings[i].value) ? 0 : errno;
    if (error)
        remove_instance(name);
    return error;
}

/* A daemon that was killed has left its own. */
static void remove_abandoned_instances(void)
{
    struct arena scratch = {0};
    struct texts names = folder_list(&scratch, INSTANCES);
    array_each (name, names)
        if (text_starts_with(*name, OWN_INSTANCE_PREFIX))
            remove_instance(*name);
    arena_free(&scratch);
}

const char *platform_prepare_trace(void)
{
    remove_abandoned_instances();
    int error = make_instance(PREPARED_INSTANCE);
    return error == ENOENT ? "it needs Linux 6.9 or later, with tracefs at /sys/kernel/tracing"
           : error         ? strerror(error)
                           : NULL;
}

static void open_pipe(struct wake_trace *trace, const char *instance, int epoll)
{
    trace->pipe = open(path_of(INSTANCES "/%s/trace_pipe", instance).text, READ_FLAGS);
    struct epoll_event readable = {.events = EPOLLIN};
    if (trace->pipe < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, trace->pipe, &readable) < 0)
        wake_trace_stop(trace);
}

void wake_trace_follow(struct wake_trace *trace, const struct scan *scan, int epoll)
{
    bool is_of_use = false;
    array_each (gpu, scan->gpus)
        is_of_use |= gpu->syspath && scanned_gpu_could_be_asleep(gpu);
    if (trace->tried || !is_of_use)
        return;
    trace->tried = true;
    /* The trace has the host's pids, which mean nothing in a container. */
    if (!pids_are_the_hosts())
        return;
    if (geteuid() != 0) {
        open_pipe(trace, PREPARED_INSTANCE, epoll);
        return;
    }
    remove_abandoned_instances();
    char *name = trace->instance.text;
    snprintf(name, sizeof trace->instance.text, OWN_INSTANCE_PREFIX "%d", (int)getpid());
    if (make_instance(name) == 0)
        open_pipe(trace, name, epoll);
}

void wake_trace_stop(struct wake_trace *trace)
{
    if (trace->pipe >= 0)
        close(trace->pipe);
    if (*trace->instance.text)
        remove_instance(trace->instance.text);
    *trace = (struct wake_trace){.tried = true, .pipe = -1};
}

/* Lines */

/* Ends `text` at its last `separator`, and returns what followed; "" if it has none. */
static char *cut_last(char *text, char separator)
{
    char *found = strrchr(text, separator);
    if (!found)
        return text + strlen(text);
    *found = '\0';
    return found + 1;
}

/*
 * "  sensors-412  [001] d..1.  81.307415: rpm_status: 0000:01:00.0 status=RPM_RESUMING"
 * It is read from its end, since a name may hold any bytes. The pid is still a thread's.
 */
static bool parse_line(char *line, const struct scan *scan, struct traced_wake *wake)
{
    if (!text_equal(cut_last(line, ' '), "status=RPM_RESUMING"))
        return false;
    const char *device = cut_last(line, ' ');
    bool is_event = text_equal(cut_last(line, ' '), "rpm_status:");
    double seconds = strtod(cut_last(line, ' '), NULL);
    cut_last(line, '[');
    struct number thread = count_of(strtod(cut_last(line, '-'), NULL));
    const char *name = text_trim(line);

    *wake = (struct traced_wake){scan_gpu(scan, device), .pid = (int64_t)number_or(thread, 0)};
    double ago_ms = (double)steady_clock_ms() - seconds * SECOND_MS;
    if (!is_event || !wake->gpu || !thread.known || !(ago_ms > -1 && ago_ms < TOO_OLD_MS))
        return false;
    wake->at_ms = (int64_t)(seconds * SECOND_MS);
    snprintf(wake->identity.name.text, sizeof wake->identity.name.text, "%s",
             text_equal(name, "<...>") ? "" : name);
    return true;
}

/* A reader for slow_reads.h. It gives a struct traced_wake, or NULL if the thread has ended. */
static void *read_waker(const char *status_path)
{
    char *status = process_file_read(status_path);
    struct number pid = count_of(parse_number(parse_field(status, "Tgid:")));
    bool is_kernel = parse_number(parse_field(status, "Kthread:")) == 1;
    free(status);
    struct identity *identity = pid.known ? identity_read(path_of("%.0f", pid.value).text) : NULL;
    if (!identity)
        return NULL;
    struct traced_wake *wake = xcalloc(1, sizeof *wake);
    *wake = (struct traced_wake){.pid = is_kernel ? 0 : (int64_t)pid.value, .identity = *identity};
    free(identity);
    return wake;
}

/* The waker waits while the GPU resumes, so it is nearly always still there. */
static void identify(struct arena *arena, struct traced_wake *wake)
{
    struct slow_reads reads = {0};
    slow_reads_add(arena, &reads, read_waker, "/proc/%" PRId64 "/status", wake->pid);
    slow_reads_run(reads);
    struct traced_wake *found = reads.items->result;
    const char *name = wake->identity.name.text;
    if (found) {
        wake->pid = found->pid;
        wake->identity = found->identity;
    } else {
        wake->pid = text_starts_with(name, "kworker/") ? 0 : wake->pid;
        wake->identity.is_ours = text_starts_with(name, "probe-");
    }
    wake->identity.is_ours |= text_equal(name, "whichgpud");
    free(found);
}

struct traced_wakes wake_trace_take(struct wake_trace *trace, struct arena *arena,
                                    const struct scan *scan)
{
    struct traced_wakes wakes = {0};
    if (trace->pipe < 0)
        return wakes;
    char text[8 * KIB + 1]; /* the kernel gives whole lines, and no more than this at once */
    ssize_t length = read(trace->pipe, text, sizeof text - 1);
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR))
        wake_trace_stop(trace);
    text[length > 0 ? length : 0] = '\0';

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        struct traced_wake wake;
        if (!parse_line(line, scan, &wake))
            continue;
        identify(arena, &wake);
        if (!wake.identity.is_ours)
            *array_add(arena, &wakes) = wake;
    }
    return wakes;
}
