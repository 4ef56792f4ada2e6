#include "daemon/sources/job_reader.h"

#include "daemon/platform.h"
#include "protocol/times.h"

#include <stdlib.h>

#define PERIOD_MS 500
#define PATIENCE_MS 500

/* It belongs to the worker while that runs. */
struct job_reading {
    uv_work_t work;
    struct job_reader *reader; /* NULL once that has stopped */
    struct arena arena;
    const struct scan *scan; /* NULL if the kernel lists no process */
    struct holder_list known, wanted;
    struct sample kernel_jobs;
};

static void free_reading(struct job_reading *reading)
{
    if (reading)
        arena_free(&reading->arena);
    free(reading);
}

/* The worker's side */

static void identify(struct job_reading *reading, struct holder *process)
{
    const struct holder *known = holders_find(reading->known, process->pid);
    if (known)
        holder_take_identity(process, known);
    else if (!reading->kernel_jobs.foreign_pids)
        platform_identify(&reading->arena, process);
}

static void work(uv_work_t *request)
{
    struct job_reading *reading = request->data;
    reading->kernel_jobs.foreign_pids = platform_has_foreign_pids();
    if (reading->scan)
        reading->kernel_jobs.devices = platform_jobs(&reading->arena, reading->scan);
    array_each (process, reading->wanted)
        identify(reading, process);
    array_each (device, reading->kernel_jobs.devices) {
        array_each (process, device->processes) {
            identify(reading, process);
            *array_add(&reading->arena, &reading->known) = *process;
        }
    }
}

/* The loop's side */

static void begin_reading(struct job_reader *reader, const struct sample *sample);

static void on_timer(uv_timer_t *timer)
{
    struct job_reader *reader = timer->data;
    if (reader->reading)
        reader->read(reader, NULL); /* callers have waited long enough */
    else if (core_scan(reader->core)->rocm_in_use)
        begin_reading(reader, NULL);
}

static void on_worked(uv_work_t *request, int status)
{
    (void)status;
    struct job_reading *reading = request->data;
    struct job_reader *reader = reading->reader;
    if (!reader) {
        free_reading(reading);
        return;
    }
    free_reading(reader->last);
    reader->last = reading;
    reader->reading = NULL;
    uv_timer_stop(&reader->timer);
    if (reading->scan) {
        uv_timer_start(&reader->timer, on_timer, PERIOD_MS, 0);
        reader->read(reader, &reading->kernel_jobs);
    }
    if (reader->brings_news)
        reader->read(reader, NULL);
}

static void copy_processes(struct arena *arena, struct holder_list *to, struct holder_list from)
{
    array_each (process, from)
        *array_add(arena, to) = *COPY(arena, holder, process);
}

/* Without a sample, the same processes are wanted as last time. */
static void begin_reading(struct job_reader *reader, const struct sample *sample)
{
    const struct scan *scan = core_scan(reader->core);
    const struct job_reading *last = reader->last;
    struct job_reading *reading = reader->reading = xcalloc(1, sizeof *reading);
    struct arena *arena = &reading->arena;
    reading->work.data = reading;
    reading->reader = reader;
    reading->scan = scan->rocm_in_use ? COPY(arena, scan, scan) : NULL;
    if (last) {
        copy_processes(arena, &reading->known, last->wanted);
        array_each (device, last->kernel_jobs.devices)
            copy_processes(arena, &reading->known, device->processes);
        if (!sample)
            copy_processes(arena, &reading->wanted, last->wanted);
    }
    for (size_t i = 0; sample && i < sample->devices.count; i++)
        copy_processes(arena, &reading->wanted, sample->devices.items[i].processes);

    int64_t now_ms = steady_clock_ms();
    reader->brings_news = sample || !last || !last->scan || now_ms - reader->began_ms > SECOND_MS;
    reader->began_ms = now_ms;
    uv_timer_start(&reader->timer, on_timer, PATIENCE_MS + 1, 0);
    uv_queue_work(reader->timer.loop, &reading->work, work, on_worked);
}

void job_reader_follow(struct job_reader *reader)
{
    if (core_scan(reader->core)->rocm_in_use && !reader->reading &&
        !uv_is_active((uv_handle_t *)&reader->timer))
        begin_reading(reader, NULL);
}

void job_reader_identify(struct job_reader *reader, struct arena *arena, struct sample *sample)
{
    struct holder_list known = reader->last ? reader->last->wanted : (struct holder_list){0};
    bool any_new = false;
    sample->foreign_pids = reader->last && reader->last->kernel_jobs.foreign_pids;
    array_each (device, sample->devices) {
        array_each (process, device->processes) {
            const struct holder *found = holders_find(known, process->pid);
            if (found)
                holder_take_identity(process, COPY(arena, holder, found));
            any_new |= !found;
        }
    }
    if (any_new && !reader->reading)
        begin_reading(reader, sample);
}

bool job_reader_is_current(const struct job_reader *reader)
{
    return !reader->reading || !reader->brings_news ||
           steady_clock_ms() - reader->began_ms >= PATIENCE_MS;
}

void job_reader_start(struct job_reader *reader, uv_loop_t *loop)
{
    uv_timer_init(loop, &reader->timer);
    reader->timer.data = reader;
}

void job_reader_stop(struct job_reader *reader)
{
    if (reader->reading)
        reader->reading->reader = NULL;
    free_reading(reader->last);
    reader->last = NULL;
    uv_close((uv_handle_t *)&reader->timer, NULL);
}
