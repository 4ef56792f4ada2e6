#include "daemon/server/queries.h"

#include "daemon/core/sampling.h"
#include "daemon/server/privacy.h"
#include "protocol/limits.h"

#include <stdlib.h>

#define OLDEST_FIGURES_MS 2000 /* they were fresh before the other GPUs were read */
#define LAST_CHANCE_MS 1000    /* for a call that finds its query stuck already */

static void begin_round(struct query *query);

static bool is_live(const struct query *query)
{
    return query->kind == QUERY_LIVE || query->kind == QUERY_LIVE_WAKING;
}

static const char *const jobs[QUERY_COUNT] = {
    [QUERY_WHO] = "listing the processes (a process or a user look-up may hang)",
    [QUERY_LIVE] = "reading the live figures (a driver may hang)",
    [QUERY_LIVE_WAKING] = "reading the live figures (a driver may hang)",
    [QUERY_INSPECT] = "inspecting the system (a driver or a file system may hang)",
    [QUERY_SLEEP_FACTS] = "reading the power settings (a driver may hang)",
    [QUERY_REPORT] = "copying the system's files (a driver or a file system may hang)",
};

static void set_deadline(const struct query *query, struct call *call)
{
    bool scanning = query->stage == QUERY_SCANNING;
    int64_t timeout_ms = scanning ? SCAN_TIMEOUT_MS : JOB_TIMEOUT_MS;
    int64_t left_ms = query->stage_began_ms + timeout_ms - steady_clock_ms();
    call_fail_after(call, left_ms > LAST_CHANCE_MS ? left_ms : LAST_CHANCE_MS,
                    scanning ? STUCK_SCAN : jobs[query->kind]);
}

static void enter_stage(struct query *query, enum query_stage stage)
{
    query->stage = stage;
    query->stage_began_ms = steady_clock_ms();
    list_each (link, &query->served)
        set_deadline(query, CONTAINER(link, struct call, link));
    list_each (link, &query->waiting)
        set_deadline(query, CONTAINER(link, struct call, link));
}

static const struct live *nvml_figures(const struct query *query, const struct gpu *gpu)
{
    const struct live *live = core_figures(query->pipeline->core, gpu->id);
    bool is_recent = live && wall_clock_ms() - live->sampled_at <= OLDEST_FIGURES_MS;
    bool was_asked = query->kind == QUERY_LIVE_WAKING ||
                     core_state(query->pipeline->core)->sampler.status == RUNTIME_OK;
    return query->sources->replaying || (is_recent && was_asked) ? live : NULL;
}

/* The published State may be newer than `read`, which is the one that was sampled, or NULL. */
static cJSON *encode_live(const struct query *query, const struct state *read)
{
    struct arena arena = {0};
    struct state state = *query->pipeline->state;
    state.gpus = (struct gpus){0};
    array_extend(&arena, &state.gpus, query->pipeline->state->gpus);
    array_each (gpu, state.gpus) {
        const struct gpu *sampled = read ? state_gpu(read, gpu->id) : NULL;
        gpu->live = sampled && sampled->live ? sampled->live : nvml_figures(query, gpu);
    }
    cJSON *json = codec_encode_all(&state_schema, &state);
    arena_free(&arena);
    return json;
}

/* With only NVML's figures in it, the reply is serialised once per sample. */
static void answer_from_sample(struct query *query, struct call *call)
{
    const struct pipeline *pipeline = query->pipeline;
    uint64_t version = pipeline->revision + pipeline->published_revision;
    if (!query->reply || query->reply_version != version || !query->sources->sampler.last) {
        cJSON *json = encode_live(query, NULL);
        free(query->reply);
        query->reply = json_print(json);
        query->reply_version = version;
        cJSON_Delete(json);
    }
    call_answer_text(call, query->reply);
}

static void answer(const struct query *query, struct call *call)
{
    const struct query_round *round = &query->round;
    struct arena arena = {0};
    if (is_live(query))
        call_answer(call, encode_live(query, round->state));
    else if (query->kind == QUERY_INSPECT)
        call_answer(call, ENCODE(inspection, round->inspection));
    else if (query->kind == QUERY_SLEEP_FACTS)
        call_answer(call, ENCODE(sleep_facts, round->sleep_facts));
    else if (query->kind == QUERY_REPORT)
        bug_report_answer(&round->report, call);
    else
        call_answer(
            call, ENCODE(holders, privacy_redact_holders(&arena, round->holders, call->peer->uid)));
    arena_free(&arena);
}

static void free_round(struct query_round *round)
{
    snapshot_free(&round->report.snapshot);
    arena_free(&round->arena);
}

static void end_round(struct query *query)
{
    list_each (link, &query->served)
        answer(query, CONTAINER(link, struct call, link));
    free_round(&query->round);
    query->stage = QUERY_IDLE;
    begin_round(query);
}

static void on_worked(uv_work_t *work, int status)
{
    (void)status;
    struct query *query = work->data;
    if (query->stage == QUERY_STOPPED)
        free_round(&query->round);
    else
        end_round(query);
}

static void work(uv_work_t *request)
{
    struct query *query = request->data;
    struct query_round *round = &query->round;
    if (query->kind == QUERY_INSPECT)
        round->inspection = platform_inspect(&round->arena, round->scan);
    else if (query->kind == QUERY_SLEEP_FACTS)
        platform_add_sleep_facts(&round->arena, round->sleep_facts, round->scan);
    array_each (id, round->to_read) {
        struct gpu *gpu = array_find(round->state->gpus, id, *id);
        struct live *live = platform_live(&round->arena, scan_gpu(round->scan, *id));
        if (live)
            live->sampled_at = wall_clock_ms();
        gpu->live = live;
    }
    if (query->kind == QUERY_REPORT)
        bug_report_gather(&round->arena, &round->report, round->scan, round->state);
}

/* A report has the figures that `list` shows on a server, unless the card may sleep. */
static bool wants_figures(const struct query *query, const struct gpu *gpu)
{
    const struct core *core = query->pipeline->core;
    return is_live(query) ||
           (query->kind == QUERY_REPORT && kind_is_discrete(gpu->kind) &&
            core_state(core)->mode == MODE_HEADLESS && !live_may_sleep(core, gpu));
}

/* The GPUs whose figures come from the system, and may be read now. */
static struct texts gpus_to_read(struct arena *arena, const struct query *query)
{
    const struct core *core = query->pipeline->core;
    struct sampling sampling = {.wake = query->kind == QUERY_LIVE_WAKING};
    struct texts ids = {0};
    array_each (gpu, core_state(core)->gpus)
        if (wants_figures(query, gpu) && gpu->usable && !gpu_has_nvml(gpu) &&
            scan_gpu(core_scan(core), gpu->id) && live_may_sample(core, gpu, sampling))
            *array_add(arena, &ids) = arena_text(arena, gpu->id);
    return ids;
}

static void copy_from_core(struct query *query)
{
    struct query_round *round = &query->round;
    const struct core *core = query->pipeline->core;
    round->scan = COPY(&round->arena, scan, core_scan(core));
    round->state = COPY(&round->arena, state, core_state(core));
    if (query->kind == QUERY_REPORT)
        round->report.exported = core_export(core, &round->arena);
    else
        round->sleep_facts = core_sleep_facts(core, &round->arena);
}

void query_scanned(struct query *query)
{
    const struct sources *sources = query->sources;
    bool is_who = query->kind == QUERY_WHO;
    if (query->stage != QUERY_SCANNING ||
        query->ticket > (is_who ? sources->holders.delivered : sources->scanner.delivered))
        return;
    struct query_round *round = &query->round;
    query->stage = QUERY_WORKING;
    if (is_who) {
        round->holders = core_who(query->pipeline->core, &round->arena, wall_clock_ms());
        round->holders->hidden |= sources->holders.late;
        on_worked(&query->work, 0);
    } else {
        copy_from_core(query);
        round->to_read = gpus_to_read(&round->arena, query);
        uv_queue_work(query->pipeline->store.loop, &query->work, work, on_worked);
    }
}

static void begin_round(struct query *query)
{
    if (query->stage != QUERY_IDLE || list_is_empty(&query->waiting))
        return;
    list_each (link, &query->waiting)
        list_append(&query->served, link);
    enter_stage(query, QUERY_SCANNING);
    const struct state *state = query->pipeline->state;
    if (query->kind == QUERY_REPORT && (!state || state->late)) {
        query->ticket = 0; /* scans that fail are what is being reported */
        query_scanned(query);
    } else if (query->kind == QUERY_WHO) {
        query->ticket = holder_watch_request(&query->sources->holders);
    } else {
        query->ticket = scanner_request(&query->sources->scanner, query->kind == QUERY_REPORT);
    }
}

/* A recording has the holders that it has seen, and nothing else. */
static void answer_from_replay(struct query *query, struct call *call)
{
    struct query_round *round = &query->round;
    copy_from_core(query);
    round->inspection = arena_new(&round->arena, struct inspection);
    round->holders = core_who(query->pipeline->core, &round->arena, wall_clock_ms());
    round->holders->hidden = true;
    array_remove_if(process, round->holders->processes, process->pid < 0);
    list_append(&query->served, &call->link);
    end_round(query);
}

void query_ask(struct query *query, struct call *call)
{
    if (query->sources->replaying) {
        answer_from_replay(query, call);
        return;
    }
    struct arena arena = {0};
    bool has_all = is_live(query) && !gpus_to_read(&arena, query).count;
    arena_free(&arena);
    if (has_all) {
        answer_from_sample(query, call);
        return;
    }
    list_append(&query->waiting, &call->link);
    begin_round(query);
    set_deadline(query, call);
}

size_t query_count_calls(const struct query *query, const struct user *user)
{
    size_t count = 0;
    list_each (link, &query->served)
        count += CONTAINER(link, struct call, link)->peer->user == user;
    list_each (link, &query->waiting)
        count += CONTAINER(link, struct call, link)->peer->user == user;
    return count;
}

void query_init(struct query *query, enum query_kind kind, const struct pipeline *pipeline,
                struct sources *sources)
{
    *query =
        (struct query){.kind = kind, .pipeline = pipeline, .sources = sources, .work.data = query};
    list_init(&query->waiting);
    list_init(&query->served);
}

void query_stop(struct query *query)
{
    /* While the worker has the round, on_worked frees it. */
    query->stage = QUERY_STOPPED;
    free(query->reply);
    query->reply = NULL;
}
