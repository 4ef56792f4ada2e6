#include "daemon/sources/readers.h"

#include "base/text.h"
#include "daemon/platform.h"
#include "protocol/limits.h"
#include "protocol/times.h"

#include <stdlib.h>

#define RECENT_MS 500 /* figures that tell whether a GPU is busy are not read more often */

struct figures_run {
    struct scanned_gpus gpus;
    bool wake;
    struct sample sample;
};

static bool is_due(int64_t due_ms, int64_t now_ms)
{
    return due_ms && due_ms <= now_ms;
}

static bool may_decide_busy(const struct core *core, const struct gpu *gpu, int64_t now_ms)
{
    const struct live *last = core_figures(core, gpu->id);
    if (scanned_gpu_lights_display(scan_gpu(core_scan(core), gpu->id)))
        return false;
    return gpu->busy == UNKNOWN ||
           (kind_is_discrete(gpu->kind) && !(last && llabs(now_ms - last->sampled_at) < RECENT_MS));
}

static bool may_read(const struct core *core, const struct gpu *gpu, struct sampling sampling)
{
    return gpu_works(gpu) && !gpu_has_nvml(gpu) && scan_gpu(core_scan(core), gpu->id) &&
           sampling_allows(core, gpu, sampling);
}

static void *prepare_figures(void *context, struct arena *arena)
{
    struct readers *readers = context;
    const struct core *core = readers->core;
    int64_t now_ms = wall_clock_ms();
    /* What was asked while a run hung must not wake a GPU hours later. */
    bool is_asked = now_ms - readers->asked.now_ms < JOB_TIMEOUT_MS;
    struct sampling sampling = is_asked ? readers->asked : (struct sampling){0};
    sampling.now_ms = now_ms;

    struct figures_run *run = arena_new(arena, struct figures_run);
    run->wake = sampling.wake;
    array_each (gpu, core_state(core)->gpus)
        if (may_read(core, gpu, sampling) &&
            (is_due(sampling_due_ms(core, gpu), now_ms) ||
             (is_asked && (readers->asked_for_all || may_decide_busy(core, gpu, now_ms)))))
            *array_add(arena, &run->gpus) =
                *COPY(arena, scanned_gpu, scan_gpu(core_scan(core), gpu->id));
    readers->asked = (struct sampling){0};
    readers->asked_for_all = false;
    return run->gpus.count ? run : NULL;
}

/* A GPU that gives no figures gets empty ones, so that the core knows that it was tried. */
static void read_figures(struct arena *arena, void *data)
{
    struct figures_run *run = data;
    array_each (gpu, run->gpus) {
        struct live *live = platform_live(arena, gpu, run->wake);
        if (live)
            live->sampled_at = wall_clock_ms();
        *array_add(arena, &run->sample.devices) =
            (struct gpu_sample){gpu->id, .live = live ? live : arena_new(arena, struct live)};
    }
}

static void send_figures(void *context, const void *data)
{
    const struct readers *readers = context;
    const struct figures_run *run = data;
    readers->read(readers->context, &(struct fact){FACT_SAMPLE, .sample = run->sample});
}

uint64_t readers_ask_figures(struct readers *readers, struct sampling sampling, bool all)
{
    readers->asked.now_ms = sampling.now_ms;
    if (sampling.must_know && (!readers->asked.must_know || !sampling.asks_again))
        readers->asked.asks_again = sampling.asks_again;
    readers->asked.wake |= sampling.wake;
    readers->asked.must_know |= sampling.must_know;
    readers->asked_for_all |= all;
    return task_request(&readers->figures);
}

struct sleep_facts_run {
    const struct scan *scan;
    struct sleep_facts *facts;
};

static void *prepare_sleep_facts(void *context, struct arena *arena)
{
    struct readers *readers = context;
    struct sleep_facts_run *run = arena_new(arena, struct sleep_facts_run);
    readers->facts_asked_ms = wall_clock_ms();
    run->scan = COPY(arena, scan, core_scan(readers->core));
    run->facts = sleep_facts_of_scan(arena, run->scan);
    return run;
}

static void read_sleep_facts(struct arena *arena, void *data)
{
    struct sleep_facts_run *run = data;
    platform_add_sleep_facts(arena, run->facts, run->scan);
}

static void send_sleep_facts(void *context, const void *data)
{
    const struct readers *readers = context;
    const struct sleep_facts_run *run = data;
    readers->read(readers->context, &(struct fact){FACT_SAMPLE, .sleep_facts = run->facts});
}

static uint64_t hash_drivers(const struct state *state)
{
    uint64_t hash = 0;
    array_each (gpu, state->gpus)
        if (kind_is_discrete(gpu->kind) && gpu->driver)
            hash = 31 * hash + gpu->sleep_allowed + text_hash(gpu->id) +
                   text_hash(gpu->driver->name) +
                   text_hash(gpu->driver->version ? gpu->driver->version : "");
    return hash;
}

static void on_timer(uv_timer_t *timer)
{
    readers_review(timer->data);
}

/* Starts the task if `due_ms` has come, and otherwise makes `next_ms` no later than that. */
static void plan(struct task *task, int64_t due_ms, int64_t now_ms, int64_t *next_ms)
{
    if (is_due(due_ms, now_ms) && task_is_idle(task))
        task_request(task);
    else if (due_ms > now_ms && due_ms < *next_ms)
        *next_ms = due_ms;
}

/* The sleep facts change with the driver and power/control, and matter again once a card has
 * stayed awake. */
void readers_review(struct readers *readers)
{
    const struct core *core = readers->core;
    uint64_t hash = hash_drivers(core_state(core));
    if (hash != readers->drivers_hash)
        task_request(&readers->sleep_facts);
    readers->drivers_hash = hash;

    int64_t now_ms = wall_clock_ms();
    int64_t next_ms = INT64_MAX;
    array_each (gpu, core_state(core)->gpus) {
        int64_t look_ms = sampling_look_ms(core, gpu);
        if (look_ms > readers->facts_asked_ms)
            plan(&readers->sleep_facts, look_ms, now_ms, &next_ms);
        if (!gpu_has_nvml(gpu))
            plan(&readers->figures, sampling_due_ms(core, gpu), now_ms, &next_ms);
    }
    uv_timer_stop(&readers->timer);
    if (next_ms != INT64_MAX)
        uv_timer_start(&readers->timer, on_timer, (uint64_t)(next_ms - now_ms) + 1, 0);
}

void readers_start(struct readers *readers, uv_loop_t *loop)
{
    static const struct task_calls figures = {prepare_figures, read_figures, .done = send_figures};
    static const struct task_calls sleep_facts = {prepare_sleep_facts, read_sleep_facts,
                                                  .done = send_sleep_facts};
    readers->figures = (struct task){&figures, readers, .loop = loop};
    readers->sleep_facts = (struct task){&sleep_facts, readers, .loop = loop};
    uv_timer_init(loop, &readers->timer);
    readers->timer.data = readers;
}

void readers_stop(struct readers *readers)
{
    task_stop(&readers->figures);
    task_stop(&readers->sleep_facts);
    uv_close((uv_handle_t *)&readers->timer, NULL);
}
