#include "daemon/sources/job_reader.h"

#include "daemon/platform.h"
#include "protocol/times.h"

#define PERIOD_MS 500
#define PATIENCE_MS 500

/* A pid that is in every list, with no longer gap between them, is still the same process. */
#define SAME_PROCESS_MS 2000

struct job_run {
    const struct scan *scan; /* NULL if the kernel lists no process */
    struct holder_list known, wanted;
    struct sample kernel_jobs;
};

static void identify(struct arena *arena, const struct job_run *run, struct holder *process)
{
    const struct holder *known = holders_find(run->known, process->pid);
    if (known)
        holder_take_identity(process, known);
    else if (!run->kernel_jobs.foreign_pids)
        platform_identify(arena, process);
}

static void read_jobs(struct arena *arena, void *data)
{
    struct job_run *run = data;
    run->kernel_jobs.foreign_pids = platform_has_foreign_pids();
    if (run->scan)
        run->kernel_jobs.devices = platform_jobs(arena, run->scan);
    array_each (process, run->wanted)
        identify(arena, run, process);
    array_each (device, run->kernel_jobs.devices) {
        array_each (process, device->processes) {
            identify(arena, run, process);
            *array_add(arena, &run->known) = *process;
        }
    }
}

static void copy_processes(struct arena *arena, struct holder_list *to, struct holder_list from)
{
    array_each (process, from)
        *array_add(arena, to) = *COPY(arena, holder, process);
}

/* Without a sample, the same processes are wanted as last time. */
static void *prepare(void *context, struct arena *arena)
{
    struct job_reader *reader = context;
    const struct scan *scan = core_scan(reader->core);
    const struct sample *sample = reader->sample;
    const struct job_run *last = reader->task.last.data;
    int64_t now_ms = steady_clock_ms();

    struct job_run *run = arena_new(arena, struct job_run);
    run->scan = scan->rocm_in_use ? COPY(arena, scan, scan) : NULL;
    if (last) {
        copy_processes(arena, &run->known, last->wanted);
        if (now_ms - reader->began_ms < SAME_PROCESS_MS)
            array_each (device, last->kernel_jobs.devices)
                copy_processes(arena, &run->known, device->processes);
        if (!sample)
            copy_processes(arena, &run->wanted, last->wanted);
    }
    for (size_t i = 0; sample && i < sample->devices.count; i++)
        copy_processes(arena, &run->wanted, sample->devices.items[i].processes);

    reader->brings_news = sample || !last || !last->scan || now_ms - reader->began_ms > SECOND_MS;
    reader->began_ms = now_ms;
    reader->sample = NULL;
    return run;
}

static void on_timer(uv_timer_t *timer)
{
    job_reader_follow(timer->data);
}

static void on_read(void *context, const void *data)
{
    struct job_reader *reader = context;
    const struct job_run *run = data;
    bool brings_news = reader->brings_news;
    if (run->scan) {
        uv_timer_start(&reader->timer, on_timer, PERIOD_MS, 0);
        reader->read(reader, &run->kernel_jobs);
    }
    if (brings_news)
        reader->read(reader, NULL);
}

void job_reader_follow(struct job_reader *reader)
{
    if (core_scan(reader->core)->rocm_in_use && task_is_idle(&reader->task) &&
        !uv_is_active((uv_handle_t *)&reader->timer))
        task_request(&reader->task);
}

static bool lists(const struct sample *sample, int64_t pid)
{
    array_each (device, sample->devices)
        if (holders_find(device->processes, pid))
            return true;
    return false;
}

void job_reader_identify(struct job_reader *reader, struct arena *arena, struct sample *sample)
{
    static struct job_run none;
    struct job_run *last = reader->task.last.data ? reader->task.last.data : &none;
    int64_t now_ms = steady_clock_ms();
    bool had_gap = now_ms - reader->seen_ms >= SAME_PROCESS_MS;
    array_remove_if(process, last->wanted, had_gap || !lists(sample, process->pid));
    reader->seen_ms = now_ms;

    bool any_new = false;
    sample->foreign_pids = last->kernel_jobs.foreign_pids;
    array_each (device, sample->devices) {
        array_each (process, device->processes) {
            const struct holder *found = holders_find(last->wanted, process->pid);
            if (found)
                holder_take_identity(process, COPY(arena, holder, found));
            any_new |= !found;
        }
    }
    if (any_new && task_is_idle(&reader->task)) {
        reader->sample = sample;
        task_request(&reader->task);
    }
}

bool job_reader_is_current(const struct job_reader *reader)
{
    return task_is_idle(&reader->task) || !reader->brings_news ||
           steady_clock_ms() - reader->began_ms >= PATIENCE_MS;
}

void job_reader_start(struct job_reader *reader, uv_loop_t *loop)
{
    static const struct task_calls calls = {prepare, read_jobs, .done = on_read};
    reader->task = (struct task){&calls, reader, .loop = loop};
    uv_timer_init(loop, &reader->timer);
    reader->timer.data = reader;
}

void job_reader_stop(struct job_reader *reader)
{
    task_stop(&reader->task);
    uv_close((uv_handle_t *)&reader->timer, NULL);
}
