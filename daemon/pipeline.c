#include "daemon/pipeline.h"

#include "daemon/platform.h"

static void begin_commit(struct pipeline *pipeline);

static void replace_state(struct pipeline *pipeline, const struct state *state)
{
    struct arena *arena = &pipeline->arena;
    const struct gpu *gpu = state_gpu(state, state->active);
    const struct active *active =
        gpu ? &(struct active){*gpu, state->mode, state->reason, state->replay, state->late} : NULL;
    arena_free(arena);
    pipeline->state = COPY(arena, state, state);
    pipeline->state_text = schema_print(arena, &state_schema, state);
    pipeline->active_text = schema_print(arena, &active_schema, active);
    pipeline->brief_text = schema_print(arena, &active_brief_schema, active);
}

static void publish(void *context)
{
    struct pipeline *pipeline = context;
    struct change *change = &pipeline->storing;
    change->state->stream = pipeline->store.stream;
    change->state->seq = pipeline->store.seq;
    change->state->replay = pipeline->replay;
    if (!EQUAL(state, change->state, pipeline->state))
        replace_state(pipeline, change->state);
    array_each (event, change->events)
        pipeline->event_counts[event->type]++;

    pipeline->published_revision = change->revision;
    pipeline->published(pipeline->context, change->events);
    if (change->events.count || drain_log_is_due(&pipeline->drain_log))
        drain_log_write(&pipeline->drain_log);
    arena_free(&change->arena);
    *change = (struct change){0};
    begin_commit(pipeline);
}

static void begin_commit(struct pipeline *pipeline)
{
    struct change *change = &pipeline->storing;
    if (change->state || pipeline->stopped || pipeline->published_revision == pipeline->revision)
        return;
    *change = pipeline->collecting;
    pipeline->collecting = (struct change){0};
    change->state = COPY(&change->arena, state, core_state(pipeline->core));
    change->revision = pipeline->revision;
    array_each (event, change->events)
        event->replay = pipeline->replay;

    if (change->events.count || core_has_unsaved_changes(pipeline->core))
        store_commit(&pipeline->store, change->events, core_save(pipeline->core));
    else
        publish(pipeline);
}

static void on_due(uv_timer_t *timer)
{
    struct pipeline *pipeline = timer->data;
    pipeline_apply(pipeline, &(struct fact){.type = FACT_TIME});
    pipeline_commit(pipeline);
}

static void set_timer(struct pipeline *pipeline)
{
    int64_t due_ms = core_due_ms(pipeline->core);
    int64_t wait_ms = due_ms - wall_clock_ms();
    uv_timer_stop(&pipeline->timer);
    uv_update_time(pipeline->timer.loop);
    if (due_ms && !pipeline->stopped)
        uv_timer_start(&pipeline->timer, on_due, wait_ms > 0 ? (uint64_t)wait_ms + 1 : 1, 0);
}

void pipeline_commit(struct pipeline *pipeline)
{
    set_timer(pipeline);
    pipeline->revision++;
    if (pipeline->collecting.events.count)
        store_hurry(&pipeline->store);
    begin_commit(pipeline);
}

/* The machine is known by now, but results, faults and cordons would be lost with the old cache. */
static void on_opened_late(void *context, const struct cache *cache)
{
    struct pipeline *pipeline = context;
    if (cache)
        core_recall(pipeline->core, cache);
    if (pipeline->state)
        pipeline_commit(pipeline);
}

void pipeline_init(struct pipeline *pipeline, uv_loop_t *loop, bool replay,
                   void (*published)(void *, struct events), void *context)
{
    *pipeline = (struct pipeline){
        .core = core_create(NULL), .replay = replay, .published = published, .context = context};
    uv_timer_init(loop, &pipeline->timer);
    pipeline->timer.data = pipeline;
    store_init(&pipeline->store, loop, (struct store_calls){publish, on_opened_late, pipeline});
    drain_log_init(&pipeline->drain_log, &pipeline->store);
}

static struct fact downtime_fact(int64_t seen_ms)
{
    int64_t now_ms = wall_clock_ms();
    struct fact fact = resume_fact(seen_ms, now_ms, CAUSE_NOT_RUNNING);
    if (seen_ms > now_ms) /* the clock has been set back by at least this much */
        fact.resume.clock_step_ms = number_of((double)(now_ms - seen_ms));
    return fact;
}

bool pipeline_open(struct pipeline *pipeline, const char *folder, const char *socket,
                   const bool *cancelled)
{
    const struct last_run *last_run = store_open(&pipeline->store, folder, socket, cancelled);
    if (!last_run)
        return false;
    core_destroy(pipeline->core);
    pipeline->core = core_create(last_run->cache);
    struct arena arena = {0};
    pipeline_apply(pipeline, &(struct fact){FACT_BOOT, .boot_id = platform_boot_id(&arena)});
    arena_free(&arena);
    if (last_run->seen_ms) {
        struct fact fact = downtime_fact(last_run->seen_ms);
        pipeline_apply(pipeline, &fact);
    }
    return true;
}

void pipeline_apply(struct pipeline *pipeline, const struct fact *fact)
{
    struct change *change = &pipeline->collecting;
    core_apply(pipeline->core, fact, wall_clock_ms(), &change->arena, &change->events);
}

bool pipeline_stop(struct pipeline *pipeline)
{
    store_open_again(&pipeline->store);
    while (pipeline->storing.state)
        uv_run(pipeline->store.loop, UV_RUN_ONCE);
    pipeline->stopped = true;
    uv_timer_stop(&pipeline->timer);
    /* A run that never saw the machine has nothing to add to the last one. */
    bool stored = store_stop(&pipeline->store, pipeline->state ? core_save(pipeline->core) : NULL);
    return stored && drain_log_stop(&pipeline->drain_log);
}

void pipeline_free(struct pipeline *pipeline)
{
    arena_free(&pipeline->arena);
    arena_free(&pipeline->collecting.arena);
    drain_log_free(&pipeline->drain_log);
    store_free(&pipeline->store);
    core_destroy(pipeline->core);
}
