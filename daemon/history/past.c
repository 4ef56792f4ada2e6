#include "daemon/history/past.h"

#include "base/text.h"
#include "protocol/times.h"

#include <string.h>

#define LONGEST_MS (36525 * DAY_MS) /* anything longer is damage, and would overflow a sum */

int past_find_gpu(const struct past *past, const char *id)
{
    const struct past_gpu *gpu = array_find(past->gpus, id, id);
    return gpu ? (int)(gpu - past->gpus.items) : NO_GPU;
}

int past_gpu(struct past *past, const char *id, const char *name)
{
    struct past_gpu *gpu = array_find(past->gpus, id, id);
    if (!gpu) {
        gpu = array_add(past->arena, &past->gpus);
        gpu->id = arena_text(past->arena, id);
    }
    if (name && !text_equal(name, gpu->name))
        gpu->name = arena_text(past->arena, name);
    return (int)(gpu - past->gpus.items);
}

static void add_part(struct arena *arena, struct span *span, struct span_part part)
{
    if (!part.name || !*part.name || part.ms <= 0 || part.ms >= LONGEST_MS)
        return;
    part.name = arena_text(arena, part.name);
    span->parts[span->count++] = part;
}

const struct span *past_span(struct arena *arena, struct charges charges, struct held_times held_by)
{
    size_t count = charges.known ? charges.count : held_by.count;
    struct span *span = arena_alloc(arena, sizeof *span + count * sizeof *span->parts);
    span->has_times = charges.known;
    array_each (charge, charges)
        if (charge->from && charge->to > charge->from)
            add_part(arena, span,
                     (struct span_part){charge->name, charge->ms, charge->from, charge->to});
    for (size_t i = 0; !charges.known && i < held_by.count; i++)
        add_part(arena, span,
                 (struct span_part){held_by.items[i].process.name, .ms = held_by.items[i].ms});
    return span;
}

const struct span *past_busy_span(struct arena *arena, struct user_times times)
{
    struct span *span = arena_alloc(arena, sizeof *span + times.count * sizeof *span->parts);
    span->has_times = true;
    array_each (time, times) {
        const char *name = time->user        ? time->user
                           : time->uid.known ? arena_printf(arena, "%.0f", time->uid.value)
                                             : UNNAMED_USER;
        if (time->from && time->to > time->from)
            add_part(arena, span, (struct span_part){name, time->ms, time->from, time->to});
    }
    return span;
}

static void push(struct past *past, struct step step)
{
    step.older = past->newest;
    past->newest = memcpy(arena_new(past->arena, struct step), &step, sizeof step);
}

/* Events do not tell when a job started or ended while the daemon was not running. */
static void restore_busy(struct past *past, int64_t time)
{
    for (int i = 0; i < (int)past->gpus.count; i++) {
        push(past, (struct step){.time = time, STEP_BUSY, i, {.busy = past->gpus.items[i].busy}});
        past->gpus.items[i].busy = UNKNOWN;
    }
}

/* Lost events cannot be undone, so before them everything is as the events before left it. */
static void add_gap(struct past *past, int64_t until)
{
    int64_t time = past->time;
    for (int i = 0; i < (int)past->gpus.count; i++) {
        struct past_gpu *gpu = &past->gpus.items[i];
        enum step_kind kind = gpu->state_known ? STEP_STATE : STEP_DOUBT;
        push(past, (struct step){.time = time, kind, i, {.state = gpu->state}});
        gpu->state_known = false;
    }
    restore_busy(past, time);
    if (time)
        push(past, (struct step){.time = time, STEP_ACTIVE, past->active});
    if (past->source)
        push(past, (struct step){.time = time, STEP_SOURCE, .before.source = past->source});
    past->source = SOURCE_UNKNOWN;
    push(past, (struct step){.time = until, STEP_GAP, .before.time = time});
}

static void add_state(struct past *past, const struct event *event, int index)
{
    struct past_gpu *gpu = &past->gpus.items[index];
    struct step step = {.time = event->time, STEP_STATE, index, {.state = event->from.state}};
    gpu->state_known = true;
    gpu->state = event->to.state;
    gpu->kind = event->kind ? event->kind : gpu->kind;
    if (event->type == EVENT_ADDED) {
        gpu->state = event->state;
    } else if (event->type == EVENT_REMOVED) {
        step.before.state = event->state;
    } else if (event->type == EVENT_WAKE) {
        step.kind = STEP_WAKE;
    }
    if (event->type == EVENT_SLEEP || event->charges.known)
        step.ended = past_span(past->arena, event->charges, event->held_by);
    if (event->process && event->process->name && *event->process->name)
        step.program = arena_text(past->arena, event->process->name);
    gpu->changes_state |= event->type == EVENT_WAKE || event->type == EVENT_SLEEP;
    push(past, step);
}

static void add_busy(struct past *past, const struct event *event, int index)
{
    bool busy = event->type == EVENT_BUSY;
    past->gpus.items[index].busy = tristate_of(busy);
    past->gpus.items[index].was_busy = true;
    push(past, (struct step){.time = event->time,
                             STEP_BUSY,
                             index,
                             {.busy = tristate_of(!busy)},
                             .ended = busy ? NULL : past_busy_span(past->arena, event->used_by)});
}

static void add_resume(struct past *past, const struct event *event)
{
    double step_ms = number_or(event->clock_step_ms, 0);
    int64_t step = fabs(step_ms) < (double)LONGEST_MS ? (int64_t)step_ms : 0;
    int64_t start = event->from.time + (step > 0 ? step : 0);
    if (step)
        push(past, (struct step){.time = start, STEP_CLOCK, .before.time = step});
    past->clock_ms += step;
    if (text_equal(event->cause, CAUSE_NOT_RUNNING))
        restore_busy(past, start);
    push(past, (struct step){.time = event->to.time, STEP_UNOBSERVED, .before.time = start});
}

void past_add(struct past *past, const struct event *event)
{
    enum event_type type = event->type;
    if (!event->time || type == EVENT_UNKNOWN)
        return;
    int gpu = event->gpu ? past_gpu(past, event->gpu, event->name) : NO_GPU;
    if (event->seq != past->seq + 1)
        add_gap(past, event->time);
    past->seq = event->seq;
    past->time = event->time;
    past->active = past_find_gpu(past, event->active);

    bool changes_state =
        type == EVENT_WAKE || type == EVENT_SLEEP || type == EVENT_ADDED || type == EVENT_REMOVED;
    if (gpu != NO_GPU && changes_state) {
        add_state(past, event, gpu);
    } else if (gpu != NO_GPU && (type == EVENT_BUSY || type == EVENT_IDLE)) {
        add_busy(past, event, gpu);
    } else if (type == EVENT_SWITCH) {
        push(past,
             (struct step){.time = event->time, STEP_ACTIVE, past_find_gpu(past, event->from.gpu)});
    } else if (type == EVENT_POWER) {
        push(past, (struct step){.time = event->time,
                                 STEP_SOURCE,
                                 .before.source = event->from.power.source});
        past->source = event->to.power.source;
    } else if (type == EVENT_RESUME && event->from.time && event->to.time) {
        add_resume(past, event);
    }
}

void past_end(struct past *past, const struct state *state, int64_t quiet_since, int64_t now_ms)
{
    if (past->seq < state->seq)
        add_gap(past, quiet_since);
    if (state->late)
        push(past,
             (struct step){.time = now_ms, STEP_UNOBSERVED, .before.time = state->late->since});
}
