/* The history holds only changes, so they are undone one by one, starting from the State. */
#include "daemon/history/timeline.h"

#include "base/text.h"
#include "daemon/history/past.h"
#include "daemon/history/tally.h"
#include "protocol/times.h"

#define WAKER_LIMIT 5
#define UNEXPLAINED "unknown"

struct interval {
    int64_t from, to;
};

struct track {
    struct timeline_row row;
    bool shown;
    enum gpu_state state; /* unknown while the GPU is not there */
    enum tristate busy;
    struct slice_totals {
        int64_t observed_ms, active_ms, awake_ms, busy_ms;
    } * slices;
    struct tally wakers, keepers, users;

    /* The time awake that is being undone. */
    const struct span *span;
    const char *last_holder;
    int64_t awake_ms;                                      /* so far, of the period */
    struct intervals ARRAY_OF(struct interval) on_battery; /* its parts, the latest first */
    int64_t end_ms;
    int64_t offset_ms; /* from the span's times to the clock as it is now */

    /* The same for the time busy. */
    const struct span *busy_span;
    int64_t busy_ms, busy_offset_ms;
};

struct builder {
    struct arena *arena;
    struct past past;
    int64_t from, to, slice_count, gaps;
    int64_t clock_ms;                            /* the sum of the clock's steps in the period */
    int64_t offset_ms;                           /* the same, of all that have been undone */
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
        track->busy_ms += track->busy == YES ? awake_ms : 0;
        track->slices[slice].busy_ms += track->busy == YES ? awake_ms : 0;
        track->row.on_battery_ms += builder->source == SOURCE_BATTERY ? ms : 0;
        track->row.awake_on_battery_ms += builder->source == SOURCE_BATTERY ? awake_ms : 0;
    }
}

static void note_battery(struct builder *builder, struct interval interval)
{
    array_each (track, builder->tracks) {
        struct intervals *all = &track->on_battery;
        if (track->state != STATE_AWAKE)
            continue;
        if (all->count && all->items[all->count - 1].from == interval.to)
            all->items[all->count - 1].from = interval.from;
        else
            *array_add(builder->arena, all) = interval;
    }
}

/* Divides an interval in which nothing changed among the slices that it covers. */
static void count_interval(struct builder *builder, int64_t from, int64_t to)
{
    int64_t period_ms = builder->to - builder->from;
    int64_t count = builder->slice_count;
    if (builder->source == SOURCE_BATTERY && from < to)
        note_battery(builder, (struct interval){from, to});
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

static int64_t battery_ms(const struct track *track, struct interval within)
{
    int64_t ms = 0;
    array_each (interval, track->on_battery)
        ms += clamp(interval->to, within.from, within.to) -
              clamp(interval->from, within.from, within.to);
    return ms;
}

static struct interval part_times(const struct builder *builder, int64_t offset_ms,
                                  const struct span_part *part)
{
    return (struct interval){clamp(part->from + offset_ms, builder->from, builder->to),
                             clamp(part->to + offset_ms, builder->from, builder->to)};
}

/* What a part had of the period, if its time was spread evenly. */
static double part_in_period(const struct builder *builder, int64_t offset_ms,
                             const struct span_part *part)
{
    struct interval times = part_times(builder, offset_ms, part);
    return (double)part->ms * (double)(times.to - times.from) / (double)(part->to - part->from);
}

/*
 * Times held say nothing of when. So of a time awake that began before the period, only the holder
 * that was the last to let go is known to have any of it.
 */
static double part_held(const struct track *track, const struct span_part *part, bool whole)
{
    bool counts = whole || text_equal(part->name, track->last_holder);
    return counts ? (double)clamp(part->ms, 0, track->awake_ms) : 0;
}

/* How much of the time awake in the period the parts explain, given the sum of their weights. */
static int64_t explained_ms(const struct builder *builder, const struct track *track, double sum)
{
    const struct span *span = track->span;
    int64_t known_ms = (int64_t)sum + SLEEP_DELAY_MS; /* the idle delay is the holders' too */
    if (span->has_times) {
        int64_t first = INT64_MAX;
        for (size_t i = 0; i < span->count; i++)
            first = span->parts[i].from < first ? span->parts[i].from : first;
        known_ms = track->end_ms - clamp(first + track->offset_ms, builder->from, track->end_ms);
    }
    if (track->awake_ms <= known_ms + (span->has_times ? SECOND_MS : 0))
        return track->awake_ms;
    return span->has_times ? known_ms : (int64_t)sum;
}

/* How much of a part's time was on battery, from 0 to 1. One without times is like the whole. */
static double battery_share(const struct builder *builder, const struct track *track,
                            const struct span_part *part)
{
    bool has_times = track->span->has_times;
    struct interval times =
        has_times ? part_times(builder, track->offset_ms, part) : (struct interval){0, builder->to};
    int64_t whole_ms = has_times ? times.to - times.from : track->awake_ms;
    return whole_ms ? (double)battery_ms(track, times) / (double)whole_ms : 0;
}

/* Charges each millisecond of one time awake once. `wake` is NULL unless that is in the period. */
static void count_keepers(struct builder *builder, struct track *track, const struct step *wake)
{
    const struct span *span = track->span;
    double sum = 0, so_far = 0;
    for (size_t i = 0; span && i < span->count; i++)
        sum += span->has_times ? part_in_period(builder, track->offset_ms, &span->parts[i])
                               : part_held(track, &span->parts[i], wake);

    int64_t charged_ms = 0;
    int64_t battery_left_ms = battery_ms(track, (struct interval){0, builder->to});
    int64_t total_ms = span && sum > 0 ? explained_ms(builder, track, sum) : 0;
    for (size_t i = 0; total_ms && i < span->count; i++) {
        so_far += span->has_times ? part_in_period(builder, track->offset_ms, &span->parts[i])
                                  : part_held(track, &span->parts[i], wake);
        int64_t until_ms = (int64_t)((double)total_ms * (so_far / sum) + 0.5);
        struct blame part = {span->parts[i].name, .amount = until_ms - charged_ms};
        double share = battery_share(builder, track, &span->parts[i]);
        part.on_battery_ms = clamp((int64_t)((double)part.amount * share), 0, battery_left_ms);
        tally_add(builder->arena, &track->keepers, part);
        battery_left_ms -= part.on_battery_ms;
        charged_ms = until_ms;
    }

    bool is_wakers = wake && wake->program && track->awake_ms <= SLEEP_DELAY_MS;
    int64_t left_ms = track->awake_ms - charged_ms;
    tally_add(builder->arena, &track->keepers,
              (struct blame){is_wakers ? wake->program : UNEXPLAINED, left_ms,
                             .on_battery_ms = clamp(battery_left_ms, 0, left_ms)});
    track->on_battery.count = 0;
    track->span = NULL;
    track->last_holder = NULL;
    track->awake_ms = 0;
}

static void undo_state(struct builder *builder, const struct step *step, bool in_period)
{
    struct track *track = &builder->tracks.items[step->gpu];
    bool is_wake = in_period && step->kind == STEP_WAKE;
    track->shown |= in_period;
    if (track->state != STATE_AWAKE || step->before.state != STATE_AWAKE)
        count_keepers(builder, track, is_wake ? step : NULL);
    track->state = step->before.state;
    if (step->ended) {
        track->span = step->ended;
        track->last_holder = step->program;
        track->offset_ms = builder->offset_ms;
        track->end_ms = clamp(step->time + builder->offset_ms, builder->from, builder->to);
    }
    track->row.wakes += is_wake;
    if (is_wake && step->program)
        tally_add(builder->arena, &track->wakers, (struct blame){step->program, .amount = 1});
}

/* Gives each millisecond of one time busy to one user. */
static void count_users(struct builder *builder, struct track *track)
{
    const struct span *span = track->busy_span;
    double sum = 0, so_far = 0;
    for (size_t i = 0; span && i < span->count; i++)
        sum += part_in_period(builder, track->busy_offset_ms, &span->parts[i]);

    /* Events lag behind the jobs. Much more than that is a time whose users were not kept. */
    int64_t total_ms = (double)track->busy_ms > sum + MINUTE_MS ? (int64_t)sum : track->busy_ms;
    int64_t counted_ms = 0;
    for (size_t i = 0; span && sum > 0 && i < span->count; i++) {
        so_far += part_in_period(builder, track->busy_offset_ms, &span->parts[i]);
        int64_t until_ms = (int64_t)((double)total_ms * (so_far / sum) + 0.5);
        tally_add(builder->arena, &track->users,
                  (struct blame){span->parts[i].name, .amount = until_ms - counted_ms});
        counted_ms = until_ms;
    }
    tally_add(builder->arena, &track->users,
              (struct blame){UNNAMED_USER, .amount = track->busy_ms - counted_ms});
    track->busy_span = NULL;
    track->busy_ms = 0;
}

static void undo_busy(struct builder *builder, const struct step *step)
{
    struct track *track = &builder->tracks.items[step->gpu];
    const struct span *span = track->busy_span;
    /* A job that the daemon found at its start has no event, but its user's time tells of it. */
    bool began_earlier =
        step->before.busy == UNKNOWN && span && span->count &&
        span->parts->from + track->busy_offset_ms < step->time + builder->offset_ms;
    track->busy = began_earlier ? YES : step->before.busy;
    if (step->ended || track->busy != YES)
        count_users(builder, track);
    if (step->ended) {
        track->busy_span = step->ended;
        track->busy_offset_ms = builder->offset_ms;
    }
}

static void undo(struct builder *builder, const struct step *step, bool in_period)
{
    if (step->kind == STEP_WAKE || step->kind == STEP_STATE) {
        undo_state(builder, step, in_period);
    } else if (step->kind == STEP_BUSY) {
        undo_busy(builder, step);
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
    for (const struct step *step = builder->past.newest; step; step = step->older) {
        int64_t clock_ms = builder->offset_ms;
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
        builder->offset_ms += step->kind == STEP_CLOCK ? step->before.time : 0;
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

static enum slice busy_slice_for(struct slice_totals totals)
{
    if (!totals.observed_ms)
        return SLICE_UNOBSERVED;
    if (2 * totals.busy_ms >= totals.observed_ms)
        return SLICE_BUSY;
    return totals.busy_ms ? SLICE_BRIEFLY_BUSY : SLICE_IDLE;
}

static void finish_use(struct builder *builder, struct track *track, struct timeline_row *row)
{
    char *letters = arena_alloc(builder->arena, (size_t)builder->slice_count + 1);
    for (int64_t i = 0; i < builder->slice_count; i++) {
        letters[i] = (char)busy_slice_for(track->slices[i]);
        row->busy_ms.value += (double)track->slices[i].busy_ms;
    }
    row->busy_slices = row->busy_ms.known ? letters : NULL;
    count_users(builder, track);
    row->used_by = tally_rank(&track->users);
    array_each (user, row->used_by)
        user->name = text_equal(user->name, UNNAMED_USER) ? NULL : user->name;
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
    finish_use(builder, track, &row);
    count_keepers(builder, track, NULL);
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
    size_t index = present ? (size_t)(present - input->state->gpus.items) : SIZE_MAX;
    *array_add(builder->arena, &builder->tracks) = (struct track){
        .row = {gpu->id, gpu->name, .busy_ms.known = gpu->was_busy || now->busy != UNKNOWN,
                .kind = present ? present->kind : gpu->kind},
        .shown = present != NULL,
        .state = now->state,
        .busy = gpu->busy == NO ? NO : now->busy,
        .slices = arena_alloc(builder->arena, input->slice_count * sizeof(struct slice_totals)),
        .span = awake ? past_span(builder->arena, awake->charges, awake->held_by) : NULL,
        .end_ms = input->to,
        .busy_span = index < input->used_by.count
                         ? past_busy_span(builder->arena, input->used_by.items[index])
                         : NULL};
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
                                .gaps = builder.gaps, .machine = input->state->machine};
    array_each (track, builder.tracks)
        if (track->shown)
            *array_add(arena, &timeline.gpus) = finish_row(&builder, track);
    return timeline;
}
