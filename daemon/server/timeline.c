#include "daemon/server/timeline.h"

#include "daemon/history/timeline.h"
#include "daemon/server/privacy.h"
#include "daemon/server/server.h"

#define USUAL_SLICES 76
#define BUILD_LIMIT 4

/* The part of the input that is not in a file. */
struct present {
    struct timeline_input input;
    const struct holders *holders;
    struct drains drains;
};

static void *take_present(void *context, struct arena *arena)
{
    struct pipeline *pipeline = context;
    struct present *present = arena_new(arena, struct present);
    present->input = (struct timeline_input){.to = wall_clock_ms(),
                                             .state = COPY(arena, state, pipeline->state),
                                             .history_start = pipeline->store.history_since,
                                             .quiet_since = pipeline->store.quiet_since};
    array_each (gpu, present->input.state->gpus)
        if (core_announced_busy(pipeline->core, gpu->id) != UNKNOWN)
            gpu->busy = core_announced_busy(pipeline->core, gpu->id);
    array_each (gpu, present->input.state->gpus)
        *array_add(arena, &present->input.used_by) =
            core_used_by(pipeline->core, arena, gpu->id, present->input.to);
    struct holders who = {.awake = core_who(pipeline->core, arena, present->input.to)->awake};
    present->holders = COPY(arena, holders, &who);
    present->drains = drain_log_unwritten(&pipeline->drain_log, arena);
    return present;
}

struct source {
    struct cursor *cursor;
    uid_t uid;
    bool trusted;
    struct arena arena; /* of one event */
};

static const struct event *read_event(void *context)
{
    struct source *source = context;
    arena_reuse(&source->arena);
    const struct stored_event *stored = cursor_next(source->cursor);
    struct event *event = stored ? DECODE(&source->arena, event, stored->json) : NULL;
    if (event && !source->trusted)
        privacy_redact_event(&source->arena, event, source->uid);
    return event;
}

/* If the clock was set forward, events that seemed too old belong to the period. */
static struct timeline build(struct reading *reading, struct timeline_input *input,
                             struct cursor *cursor, int64_t *clock_ms)
{
    if (input->from) {
        input->since = cursor_seek_time(cursor, input->from, 0, reading->until);
    } else {
        input->starts_at_first = reading->query.since > 0;
        input->since = reading->query.since - input->starts_at_first;
        cursor_seek(cursor, input->since, reading->until);
    }
    for (int builds = 1;; builds++) {
        struct timeline timeline = timeline_build(&reading->arena, input, clock_ms);
        if (!input->from || *clock_ms <= 0)
            return timeline;
        int64_t since = cursor_seek_time(cursor, input->from - *clock_ms, 0, reading->until);
        if (since >= input->since || builds == BUILD_LIMIT)
            return timeline;
        input->since = since;
    }
}

static const void *read_timeline(struct reading *reading, struct cursor *cursor)
{
    const struct history_query *query = &reading->query;
    const struct present *present = reading->input;
    struct source source = {cursor, query->uid, .trusted = server_trusts(query->uid)};
    struct timeline_input input = present->input;
    input.from = query->from;
    input.slice_count = query->slices;
    input.awake = privacy_redact_holders(&reading->arena, present->holders, query->uid)->awake;
    input.used_by = (struct gpu_users){0};
    array_extend(&reading->arena, &input.used_by, present->input.used_by);
    array_each (times, input.used_by)
        privacy_redact_users(&reading->arena, times, query->uid);
    input.read = read_event;
    input.source = &source;

    int64_t clock_ms = 0;
    struct timeline timeline = build(reading, &input, cursor, &clock_ms);
    arena_free(&source.arena);
    int64_t from = timeline.from - (clock_ms > 0 ? clock_ms : 0);
    drains_apply(drain_log_read(&reading->arena, reading->folder, from, present->drains), from,
                 &timeline);
    return schema_print(&reading->arena, &timeline_schema, &timeline);
}

void timeline_init_archive(struct archive *archive, struct pipeline *pipeline)
{
    archive_init(archive, &pipeline->store,
                 (struct archive_reader){take_present, read_timeline, pipeline});
}

static void answer(struct archive_request *request, const void *text)
{
    call_answer_text(CONTAINER(request, struct call, reading), text);
}

void timeline_ask(struct archive *archive, struct call *call)
{
    const struct params *params = call->params;
    double slices = number_or(params->slices, USUAL_SLICES);
    if (slices < 1 || slices > SLICE_LIMIT) {
        call_fail(call, RPC_INVALID_PARAMS, "slices must be from 1 to 4096");
        return;
    }
    call->reading = (struct archive_request){.query = {.uid = call->peer->uid,
                                                       .since = (int64_t)params->since.value,
                                                       .from = params->from,
                                                       .slices = (size_t)slices},
                                             .deliver = answer};
    archive_request(archive, &call->reading);
}
