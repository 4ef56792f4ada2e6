#include "client/top/view.h"

#include "client/terminal/units.h"

#include <string.h>

#define PRINTED_EVENTS 5
#define EVENT_LINES 4
#define EVENT_INDENT 4
#define NARROWEST_FOR_GRAPHS 60 /* below it, their captions would be cut */

/* The first of these that leaves so many rows for the processes and the events is used. */
static const struct {
    struct gpu_layout gpus;
    size_t rows_left;
} layouts[] = {
    {{4, 4}, 16}, {{2, 3}, 9}, {{1, 2}, 8}, {{0, 2}, 8}, {{0, 1}, 4}, {{0, 0}, 0},
};

static const char *time_of_day(struct arena *arena, int64_t unix_ms)
{
    const char *text = arena_text(arena, human_local_time(unix_ms ? unix_ms : -1).text);
    return strchr(text, ' ') ? strchr(text, ' ') + 1 : text;
}

static void add_header(struct frame *frame, struct view view)
{
    const struct state *state = &view.snapshot->evidence.state;
    frame_new_line(frame);
    frame_add(frame, BOLD, "whichgpu top");
    if (state->mode)
        frame_add(frame, PLAIN, "  mode %s", KEYWORD(mode, state->mode));
    if (state->power.source)
        frame_add(frame, PLAIN, " · on %s",
                  state->power.source == SOURCE_AC ? "AC power" : "battery");
    if (state->replay)
        frame_add(frame, YELLOW, " · a replay");
    if (state->late)
        frame_add(frame, RED, " · out of date");
    if (view.rows != ANY_ROWS && frame_columns_left(frame) > strlen("q quits") + 1)
        frame_add_right(frame, DIM, frame_columns_left(frame) - 1, "q quits");
}

/* Its cause comes last, so it is wrapped and not cut. */
static void add_event(struct frame *frame, const struct event_line *event, size_t more_lines)
{
    frame_new_line(frame);
    frame_add(frame, DIM, "  %s ", time_of_day(frame->arena, event->time));
    frame_add_cell(frame, CYAN, 7, text_equal(event->type, "capability") ? "API" : event->type);
    frame_add_wrapped(frame, PLAIN, event->words, EVENT_INDENT, more_lines);
}

/* The latest, as many as fit in `rows` and at most `limit`. */
static void add_events(struct frame *frame, const struct snapshot *snapshot, size_t rows,
                       size_t limit)
{
    size_t more_lines = rows > EVENT_LINES ? EVENT_LINES - 1 : rows - 1;
    size_t first = snapshot->events.count;
    struct frame trial = {frame->arena, .columns = frame->columns};
    for (; first && snapshot->events.count - first < limit; first--) {
        add_event(&trial, &snapshot->events.items[first - 1], more_lines);
        if (trial.lines.count > rows)
            break;
    }
    for (size_t i = first; i < snapshot->events.count; i++)
        add_event(frame, &snapshot->events.items[i], more_lines);
}

/* The events get a third of the rows, and whatever the processes leave. */
static void add_lists(struct frame *frame, struct view view)
{
    const struct snapshot *snapshot = view.snapshot;
    size_t rows = view.rows > frame->lines.count ? view.rows - frame->lines.count : 0;
    size_t gap = rows >= 8;
    rows -= 2 * gap;
    size_t event_rows = snapshot->events.count < rows / 3 ? snapshot->events.count : rows / 3;
    size_t start = frame->lines.count + gap;
    if (gap)
        frame_new_line(frame);
    view_add_processes(frame, &snapshot->evidence.holders, rows - event_rows);
    rows -= frame->lines.count - start;
    if (gap && snapshot->events.count)
        frame_new_line(frame);
    add_events(frame, snapshot, rows, view.rows == ANY_ROWS ? PRINTED_EVENTS : rows);
}

static struct frame with_gpus(struct arena *arena, struct view view, struct gpu_layout layout)
{
    struct frame frame = {arena, .columns = view.columns};
    add_header(&frame, view);
    if (view.snapshot->evidence.state.gpus.count) {
        view_add_gpus(&frame, view, layout);
        return frame;
    }
    frame_new_line(&frame);
    frame_new_line(&frame);
    if (view.snapshot->problem)
        frame_add(&frame, RED, "  Waiting: %s", view.snapshot->problem);
    else
        frame_add(&frame, PLAIN, "  No GPU found.");
    return frame;
}

struct frame view_compose(struct arena *arena, struct view view)
{
    /* A printed frame has only one sample, and so no graphs. */
    struct frame frame = with_gpus(arena, view, (struct gpu_layout){0, SIZE_MAX});
    for (size_t i = 0; view.rows != ANY_ROWS && i < COUNT(layouts); i++) {
        struct gpu_layout layout = layouts[i].gpus;
        if (view.columns < NARROWEST_FOR_GRAPHS) { /* their rows go to reasons, which wrap */
            layout.reason_lines += layout.graph_height;
            layout.graph_height = 0;
        }
        frame = with_gpus(arena, view, layout);
        if (frame.lines.count + layouts[i].rows_left <= view.rows)
            break;
    }
    if (view.snapshot->evidence.state.gpus.count)
        add_lists(&frame, view);
    return frame;
}
