#include "client/top/view.h"

#include "client/terminal/units.h"

#include <inttypes.h>
#include <string.h>

#define PRINTED_EVENTS 5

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

static void add_process_cells(struct frame *frame, enum style style, const char *const cells[6])
{
    frame_new_line(frame);
    frame_add(frame, PLAIN, "  ");
    frame_add_cell(frame, style, strlen("0000:01:00.0"), cells[0]);
    frame_add_right(frame, style, 7, cells[1]);
    frame_add_cell(frame, style, 9, cells[2]);
    frame_add_right(frame, style, 4, cells[3]);
    frame_add_right(frame, style, strlen("23 h 59 min"), cells[4]);
    frame_add(frame, style == DIM ? DIM : BOLD, " %s", cells[5]);
}

/* On a Mac the command is only a path, which may have spaces. */
static const char *arguments_of(const struct holder *holder)
{
    const char *slash = holder->command ? strrchr(holder->command, '/') : NULL;
    if (slash && *holder->command == '/' && text_equal(slash + 1, holder->name))
        return NULL;
    return holder->command ? strchr(holder->command, ' ') : NULL;
}

static void add_process(struct frame *frame, const struct holder *holder)
{
    struct arena *arena = frame->arena;
    struct number load = holder->utilization_percent;
    const char *cells[] = {
        holder->gpu,
        arena_printf(arena, "%" PRId64, holder->pid),
        holder->user ? holder->user : arena_text(arena, human_number(holder->uid).text),
        load.known ? arena_printf(arena, "%.0f%%", load.value) : NULL,
        arena_text(arena, holder->gpu_time_ms.known
                              ? human_duration((int64_t)holder->gpu_time_ms.value).text
                              : human_bytes(number_or(holder->memory_bytes, NAN)).text),
        or_unknown(holder->name),
    };
    add_process_cells(frame, PLAIN, cells);
    const char *arguments = arguments_of(holder);
    frame_add(frame, DIM, "%s", arguments ? arguments : "");
}

/* `rows` includes the headings. */
static void add_processes(struct frame *frame, const struct holders *holders, size_t rows)
{
    struct holder_list sorted = holders_without_other_cards_jobs(frame->arena, holders->processes);
    if (rows < 2)
        return;
    if (!sorted.count) {
        frame_new_line(frame);
        frame_add(frame, DIM, "  No %sprocess holds a GPU.", holders->hidden ? "visible " : "");
        return;
    }
    holders_sort_busiest_first(sorted);
    size_t shown = sorted.count < rows ? sorted.count : rows - 1;
    const char *title = "PROCESS";
    if (shown < sorted.count)
        title = arena_printf(frame->arena, "PROCESS (%zu of %zu)", shown, sorted.count);
    /* Apple's driver tells each process's GPU time, and not its memory. */
    const char *amount = sorted.items->gpu_time_ms.known ? "GPU TIME" : "MEMORY";
    add_process_cells(frame, DIM, (const char *[]){"GPU", "PID", "USER", "LOAD", amount, title});
    for (size_t i = 0; i < shown; i++)
        add_process(frame, &sorted.items[i]);
}

static void add_events(struct frame *frame, const struct snapshot *snapshot, size_t rows)
{
    size_t count = snapshot->events.count;
    for (size_t i = count > rows ? count - rows : 0; i < count; i++) {
        const struct event_line *event = &snapshot->events.items[i];
        frame_new_line(frame);
        frame_add(frame, DIM, "  %s ", time_of_day(frame->arena, event->time));
        frame_add_cell(frame, CYAN, 7, text_equal(event->type, "capability") ? "API" : event->type);
        frame_add(frame, PLAIN, "%s", event->words);
    }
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
    add_processes(frame, &snapshot->evidence.holders, rows - event_rows);
    rows -= frame->lines.count - start;
    if (gap && snapshot->events.count)
        frame_new_line(frame);
    add_events(frame, snapshot, view.rows == ANY_ROWS ? PRINTED_EVENTS : rows);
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
        frame = with_gpus(arena, view, layouts[i].gpus);
        if (frame.lines.count + layouts[i].rows_left <= view.rows)
            break;
    }
    if (view.snapshot->evidence.state.gpus.count)
        add_lists(&frame, view);
    return frame;
}
