/* The part of a frame that lists the processes, each once. */
#include "client/top/view.h"

#include "client/terminal/units.h"
#include "protocol/pci.h"

#include <inttypes.h>
#include <string.h>

#define INDENT 2
#define NAME_WIDTH 15 /* all that Linux keeps of a name */

enum process_column {
    COLUMN_GPU,
    COLUMN_PID,
    COLUMN_USER,
    COLUMN_LOAD,
    COLUMN_AMOUNT,
    COLUMN_NAME
};

/* Its load is that on the GPU that it works hardest on; its memory and time, those on all. */
struct process_row {
    struct holder holder;
    struct texts gpus;
};
struct process_rows ARRAY_OF(struct process_row);

static struct number sum(struct number a, struct number b)
{
    return a.known && b.known ? number_of(a.value + b.value) : a.known ? a : b;
}

static struct process_rows gather(struct arena *arena, struct holder_list holders)
{
    struct holder_list sorted = holders_without_other_cards_jobs(arena, holders);
    holders_sort_busiest_first(sorted);
    struct process_rows rows = {0};
    array_each (holder, sorted) {
        struct process_row *row = NULL;
        array_each (earlier, rows)
            row = earlier->holder.pid == holder->pid ? earlier : row;
        if (row) {
            row->holder.memory_bytes = sum(row->holder.memory_bytes, holder->memory_bytes);
            row->holder.gpu_time_ms = sum(row->holder.gpu_time_ms, holder->gpu_time_ms);
        } else {
            row = array_add(arena, &rows);
            row->holder = *holder;
        }
        if (holder->gpu && !texts_contain(row->gpus, holder->gpu))
            *array_add(arena, &row->gpus) = holder->gpu;
    }
    return rows;
}

static const char *gpus_text(struct arena *arena, struct texts gpus)
{
    if (gpus.count > 2)
        return arena_printf(arena, "%s +%zu", pci_address_short(*gpus.items), gpus.count - 1);
    if (gpus.count == 2)
        return arena_printf(arena, "%s,%s", pci_address_short(gpus.items[0]),
                            pci_address_short(gpus.items[1]));
    return gpus.count ? pci_address_short(*gpus.items) : NULL;
}

/* A column that would crowd out the names gets no width. */
static void set_widths(struct arena *arena, size_t widths[COLUMN_NAME], struct process_rows rows,
                       size_t columns)
{
    static const enum process_column first_to_stay[] = {COLUMN_GPU, COLUMN_LOAD, COLUMN_PID,
                                                        COLUMN_AMOUNT, COLUMN_USER};
    size_t wanted[] = {[COLUMN_GPU] = strlen("GPU"),
                       [COLUMN_PID] = 7,
                       [COLUMN_USER] = 9,
                       [COLUMN_LOAD] = 4,
                       [COLUMN_AMOUNT] = 8};
    if (rows.items->holder.gpu_time_ms.known)
        wanted[COLUMN_AMOUNT] = strlen("23 h 59 min");
    array_each (row, rows)
        if (row->gpus.count && text_width(gpus_text(arena, row->gpus)) > wanted[COLUMN_GPU])
            wanted[COLUMN_GPU] = text_width(gpus_text(arena, row->gpus));
    size_t used = INDENT + 1 + NAME_WIDTH;
    for (size_t i = 0; i < COUNT(first_to_stay); i++) {
        size_t width = wanted[first_to_stay[i]];
        widths[first_to_stay[i]] = used + width + 1 <= columns ? width : 0;
        used += widths[first_to_stay[i]] ? width + 1 : 0;
    }
}

static void add_cells(struct frame *frame, enum style style, const size_t widths[COLUMN_NAME],
                      const char *const *cells)
{
    frame_new_line(frame);
    frame_add(frame, PLAIN, "%*s", INDENT, "");
    for (enum process_column column = COLUMN_GPU; column < COLUMN_NAME; column++) {
        if (widths[column] && (column == COLUMN_GPU || column == COLUMN_USER))
            frame_add_cell(frame, style, widths[column], cells[column]);
        else if (widths[column])
            frame_add_right(frame, style, widths[column], cells[column]);
    }
    frame_add(frame, style == DIM ? DIM : BOLD, " %s", cells[COLUMN_NAME]);
}

/* On a Mac the command is only a path, which may have spaces. */
static const char *arguments_of(const struct holder *holder)
{
    const char *slash = holder->command ? strrchr(holder->command, '/') : NULL;
    if (slash && *holder->command == '/' && text_equal(slash + 1, holder->name))
        return NULL;
    return holder->command ? strchr(holder->command, ' ') : NULL;
}

static void add_process(struct frame *frame, const size_t widths[COLUMN_NAME],
                        const struct process_row *row)
{
    struct arena *arena = frame->arena;
    const struct holder *holder = &row->holder;
    struct number load = holder->utilization_percent;
    const char *cells[] = {
        gpus_text(arena, row->gpus),
        arena_printf(arena, "%" PRId64, holder->pid),
        holder_user(arena, holder),
        load.known ? arena_printf(arena, "%.0f%%", load.value) : NULL,
        arena_text(arena, holder->gpu_time_ms.known
                              ? human_duration((int64_t)holder->gpu_time_ms.value).text
                              : human_bytes(number_or(holder->memory_bytes, NAN)).text),
        or_unknown(holder->name),
    };
    add_cells(frame, PLAIN, widths, cells);
    const char *arguments = arguments_of(holder);
    frame_add(frame, DIM, "%s", arguments ? arguments : "");
}

void view_add_processes(struct frame *frame, const struct holders *holders, size_t lines)
{
    if (lines < 2)
        return;
    struct process_rows rows = gather(frame->arena, holders->processes);
    if (!rows.count) {
        frame_new_line(frame);
        frame_add(frame, DIM, "  No %sprocess holds a GPU.", holders->hidden ? "visible " : "");
        return;
    }
    const char *title = "PROCESS";
    if (rows.count >= lines) {
        title = arena_printf(frame->arena, "PROCESS (%zu of %zu)", lines - 1, rows.count);
        rows.count = lines - 1;
    }
    size_t widths[COLUMN_NAME];
    set_widths(frame->arena, widths, rows, frame->columns);
    /* Apple's driver tells each process's GPU time, and not its memory. */
    const char *amount = rows.items->holder.gpu_time_ms.known ? "GPU TIME" : "MEMORY";
    add_cells(frame, DIM, widths, (const char *[]){"GPU", "PID", "USER", "LOAD", amount, title});
    array_each (row, rows)
        add_process(frame, widths, row);
}
