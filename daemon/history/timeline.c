/* The history holds only changes, so they are undone one by one, starting from the State. */
#include "daemon/history/timeline.h"

#include "base/text.h"
#include "daemon/history/past.h"
#include "daemon/history/tally.h"

#define WAKER_LIMIT 5

struct track {
    struct timeline_row row;
    bool shown;
    enum gpu_state state; /* unknown while the GPU is not there */
    enum tristate busy;
    struct slice_totals {
        int64_t observed_ms, active_ms, awake_ms;
    } * slices;
    struct tally wakers, keepers;

    /* The time awake that is being undone. */
    const struct blame *held_by;
    int64_t awake_ms;
};

struct builder {
    struct arena *arena;
    struct past past;
    int64_t from, to, slice_count, gaps;
    int64_t clock_ms;                            /* the sum of the clock's steps in the period */
    struct tracks ARRAY_OF(struct track) tracks; /* in the order of the past's GPUs */
    int active;
    enum power_source source;
};

static void count_time(struct builder *builder, int64_t slice, int64_t ms)
{
    array_each (track, builder->tracks) {
        if (track->state == STATE_UNKNOWN)
            continue;
        int64_t awake_ms = track->state == STATE_AWAKE ? ms : 0;
        track->awake_ms += awake_ms;
        track->slices[slice].observed_ms += ms;
        track->slices[slice].active_ms += track - builder->tracks.items == builder->active ? ms : 0;
        track->slices[slice].awake_ms += awake_ms;
        track->row.busy_ms.value += track->busy == YES ? (double)awake_ms : 0;
        track->row.on_battery_ms += builder->source == SOURCE_BATTERY ? ms : 0;
        track->row.awake_on_battery_ms += builder->source == SOURCE_BATTERY ? awake_ms : 0;
    }
}

/* Divides an interval in which nothing changed among the slices that it covers. */
static void count_interval(struct builder *builder, int64_t from, int64_t to)
{
    int64_t period_ms = builder->to - builder->from;
    int64_t count = builder->slice_count;
    for (int64_t end; from < to; from = end) {
        int64_t slice = (from - builder->from) * count / period_ms;
        end = builder->from + ((slice + 1) * period_ms + count - 1) / count;
        count_time(builder, slice, (end < to ? end : to) - from);
    }
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value > most ? most : value < least ? least : value;
}

/* The processes of one program may overlap, so together they get at most the time awake. */
static void count_keepers(struct builder *builder, struct track *track, bool whole)
{
    for (const struct blame *held = track->held_by; held && held->name; held++) {
        int64_t ms = 0;
        const struct blame *first = NULL;
        for (const struct blame *other = track->held_by; other->name; other++) {
            bool same = text_equal(other->name, held->name);
            first = same && !first ? other : first;
            ms += same ? other->amount : 0;
        }
        /* A wake between two scans has no length of its own. */
        int64_t most = whole && held->amount > track->awake_ms ? held->amount : track->awake_ms;
        if (first == held)
            tally_add(builder->arena, &track->keepers,
                      (struct blame){held->name, clamp(ms, 0, most)});
    }
    track->held_by = NULL;
    track->awake_ms = 0;
}

static void undo_state(struct builder *builder, const struct step *step, bool in_period)
{
    struct track *track = &builder->tracks.items[step->gpu];
    track->shown |= in_period;
    if (track->state != STATE_AWAKE || step->before.state != STATE_AWAKE)
        count_keepers(builder, track, in_period && step->kind == STEP_WAKE);
    track->state = step->before.state;
    if (step->kind != STEP_WAKE) {
        track->held_by = step->blamed ? step->blamed : track->held_by;
    } else if (in_period) {
        track->row.wakes++;
        if (step->blamed && step->blamed->name)
            tally_add(builder->arena, &track->wakers, *step->blamed);
    }
}

static void undo(struct builder *builder, const struct step *step, bool in_period)
{
    if (step->kind == STEP_WAKE || step->kind == STEP_STATE) {
        undo_state(builder, step, in_period);
    } else if (step->kind == STEP_BUSY) {
        builder->tracks.items[step->gpu].busy = step->before.busy;
    } else if (step->kind == STEP_ACTIVE) {
        builder->active = step->gpu;
    } else if (step->kind == STEP_SOURCE) {
        builder->source = step->before.source;
    } else if (step->kind == STEP_DOUBT) {
        /* A GPU that never sleeps in the history is taken to have stayed awake. */
        struct track *track = &builder->tracks.items[step->gpu];
        if (track->state != STATE_AWAKE || builder->past.gpus.items[step->gpu].changes_state)
            track->state = STATE_UNKNOWN;
    } else if (step->kind == STEP_CLOCK) {
        builder->clock_ms += in_period ? step->before.time : 0;
    } else if (step->kind == STEP_GAP) {
        /* It is normal that the oldest events have been dropped, but not that all have. */
        builder->gaps += in_period && (step->before.time || step == builder->past.newest);
    }
}

/* The clamping keeps time from being counted twice where the clock was set back unnoticed. */
static void undo_steps(struct builder *builder, int64_t history_start)
{
    int64_t now = builder->to;
    int64_t start = clamp(history_start, builder->from, now);
    int64_t clock_ms = 0;
    for (const struct step *step = builder->past.newest; step; step = step->older) {
        int64_t time = step->time + clock_ms;
        int64_t older = step->older && step->kind != STEP_CLOCK ? step->older->time + clock_ms : 0;
        bool blank = step->kind == STEP_UNOBSERVED || step->kind == STEP_GAP;
        /* One time that is out of order is damaged, and must not erase all before it. */
        bool damaged = time < older && older <= now && !blank;
        int64_t then = clamp(damaged ? older : time, start, now);
        if (!damaged)
            count_interval(builder, then, now);
        now = blank ? clamp(step->before.time + clock_ms, start, then) : then;
        undo(builder, step, (damaged ? older : time) >= builder->from);
        clock_ms += step->kind == STEP_CLOCK ? step->before.time : 0;
    }
    count_interval(builder, start, now);
}

static enum slice slice_for(struct slice_totals totals)
{
    if (!totals.observed_ms)
        return SLICE_UNOBSERVED;
    if (2 * totals.active_ms >= totals.observed_ms)
        return SLICE_ACTIVE;
    if (2 * totals.awake_ms >= totals.observed_ms)
        return SLICE_AWAKE;
    return totals.awake_ms ? SLICE_BRIEFLY_AWAKE : SLICE_ASLEEP;
}

static struct timeline_row finish_row(struct builder *builder, struct track *track)
{
    struct timeline_row row = track->row;
    char *letters = arena_alloc(builder->arena, (size_t)builder->slice_count + 1);
    for (int64_t i = 0; i < builder->slice_count; i++) {
        letters[i] = (char)slice_for(track->slices[i]);
        row.observed_ms += track->slices[i].observed_ms;
        row.active_ms += track->slices[i].active_ms;
        row.awake_ms += track->slices[i].awake_ms;
    }
    row.slices = letters;
    count_keepers(builder, track, false);
    row.kept_awake_by = tally_rank(&track->keepers);
    row.woken_by = tally_rank(&track->wakers);
    if (row.woken_by.count > WAKER_LIMIT)
        row.woken_by.count = WAKER_LIMIT;
    return row;
}

static void add_track(struct builder *builder, const struct timeline_input *input,
                      const struct past_gpu *gpu)
{
    static const struct gpu absent;
    const struct gpu *present = state_gpu(input->state, gpu->id);
    const struct gpu *now = present ? present : &absent;
    const struct awake_period *awake = array_find(input->awake, gpu, gpu->id);
    *array_add(builder->arena, &builder->tracks) = (struct track){
        .row = {gpu->id, gpu->name, .busy_ms.known = gpu->was_busy || now->busy != UNKNOWN},
        .shown = present != NULL,
        .state = now->state,
        .busy = gpu->busy == NO ? NO : now->busy,
        .slices = arena_alloc(builder->arena, input->slice_count * sizeof(struct slice_totals)),
        .held_by = awake ? past_blames(builder->arena, awake->held_by) : NULL};
}

/* Returns the time of the first event, or 0. */
static int64_t read_past(struct past *past, const struct timeline_input *input)
{
    array_each (gpu, input->state->gpus)
        past_gpu(past, gpu->id, gpu->name);
    int64_t first = 0; /* by the clock before all steps */
    for (const struct event *event; (event = input->read(input->source));) {
        past_add(past, event);
        first = first || !event->time ? first : event->time - past->clock_ms;
    }
    past_end(past, input->state, input->quiet_since, input->to);
    return first ? first + past->clock_ms : 0;
}

struct timeline timeline_build(struct arena *arena, const struct timeline_input *input,
                               int64_t *clock_ms)
{
    struct builder builder = {arena, {arena, .seq = input->since}, .to = input->to};
    int64_t first = read_past(&builder.past, input);
    int64_t start = input->history_start + builder.past.clock_ms;
    int64_t from = input->from ? input->from : input->starts_at_first && first ? first : start;
    builder.from = clamp(from, 1, input->to);
    builder.slice_count = (int64_t)input->slice_count;
    builder.active = past_find_gpu(&builder.past, input->state->active);
    builder.source = input->state->power.source;
    array_each (gpu, builder.past.gpus)
        add_track(&builder, input, gpu);
    /* The start seems later than it was if the clock was set back before these events. */
    undo_steps(&builder, first && first < start ? first : start);
    *clock_ms = builder.clock_ms;

    struct timeline timeline = {builder.from, builder.to, input->state->replay,
                                .gaps = builder.gaps};
    array_each (track, builder.tracks)
        if (track->shown)
            *array_add(arena, &timeline.gpus) = finish_row(&builder, track);
    return timeline;
}
