#include "client/render/benchmark.h"

#include "base/buffer.h"
#include "client/terminal/fail.h"
#include "client/terminal/table.h"
#include "client/terminal/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WIDEST_BAR 20
#define EIGHTHS 8
#define MOST_HOLDERS_NAMED 3
#define ERASE_LINE "\r\033[K"

#define FIGURE(member) #member, offsetof(struct measurement, member)
const struct figure_kind figure_kinds[FIGURE_COUNT] = {
    {FIGURE(host_to_device), "Host to device", "B/s"},
    {FIGURE(device_to_host), "Device to host", "B/s"},
    {FIGURE(on_device), "On the device", "B/s"},
    {FIGURE(fp32), "Single precision", "FLOP/s"},
    {FIGURE(fp64), "Double precision", "FLOP/s"},
};

const struct figure *figure_of(const struct measurement *result, const struct figure_kind *kind)
{
    return *(const struct figure *const *)(const void *)((const char *)result + kind->offset);
}

static double median_of(const struct figure *figure)
{
    return figure ? number_or(figure->median, 0) : 0;
}

/* The id and the driver are shown only where two rows would otherwise look the same. */
static void add_labels(struct table *table, struct measurements results,
                       const struct measurement *result)
{
    bool show_id = false;
    bool show_driver = false;
    array_each (other, results) {
        bool same_gpu = text_equal(other->gpu, result->gpu);
        if (other->api == result->api) {
            show_id |= !same_gpu && text_equal(other->name, result->name);
            show_driver |= same_gpu && !text_equal(other->runtime, result->runtime);
        }
    }
    table_add(table, PLAIN, "  %s%s%s", show_id ? result->gpu : "", show_id ? " " : "",
              result->name);
    table_add(table, DIM, "%s%s%s", apis[result->api].title, show_driver ? " " : "",
              show_driver ? result->runtime : "");
}

/* Even the slowest result gets a thin bar. */
static void add_bar(struct table *table, enum style style, double share)
{
    static const char *const blocks[EIGHTHS + 1] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    size_t columns = output_width() / 4 < WIDEST_BAR ? output_width() / 4 : WIDEST_BAR;
    struct buffer bar = {0};

    for (int left = 1 + (int)(share * ((double)columns * EIGHTHS - 0.5)); left > 0; left -= EIGHTHS)
        buffer_add_text(&bar, blocks[left < EIGHTHS ? left : EIGHTHS]);
    table_add_text(table, style, bar.data);
    buffer_free(&bar);
}

static void add_figure(struct table *table, const struct measurement *result,
                       const struct figure_kind *kind, double best)
{
    const struct figure *figure = figure_of(result, kind);
    double median = median_of(figure);

    if (median > 0) {
        double range = number_or(figure->max, 0) - number_or(figure->min, 0);
        add_bar(table, result->api == API_CUDA ? GREEN : CYAN, median / best);
        table_add_text(table, PLAIN, human_si(median, kind->unit).text);
        table_add(table, DIM, "±%.1f%%", 100 * range / 2 / median);
    } else {
        table_add_text(table, DIM, "not supported");
        table_add_text(table, PLAIN, "");
        table_add_text(table, PLAIN, "");
    }
    table_add_text(table, YELLOW, result->busy == YES ? "busy" : "");
}

void chart_print(struct measurements results)
{
    static const struct column columns[] = {
        {.shrinks = true}, {.shrinks = true}, {0},
        {.right = true},   {.right = true},   {.optional = true},
    };
    struct table *table = table_create(columns, COUNT(columns));

    for (const struct figure_kind *kind = figure_kinds; kind < figure_kinds + FIGURE_COUNT;
         kind++) {
        double best = 0;
        array_each (result, results)
            if (median_of(figure_of(result, kind)) > best)
                best = median_of(figure_of(result, kind));
        for (size_t column = 0; column < COUNT(columns); column++)
            table_add_text(table, BOLD, column == 0 ? kind->title : "");
        array_each (result, results) {
            add_labels(table, results, result);
            add_figure(table, result, kind, best);
        }
    }
    table_finish(table);
}

void busy_warn(const struct gpu *gpu, const struct holders *holders)
{
    struct holder_list processes = holders ? holders->processes : (struct holder_list){0};
    struct buffer users = {0};
    int count = 0;

    array_each (process, processes)
        if (process->job == YES && text_equal(process->gpu, gpu->id) &&
            count++ < MOST_HOLDERS_NAMED)
            buffer_printf(&users, "%s%s (%lld)", users.length ? ", " : " with ",
                          process->name ? process->name : "a process", (long long)process->pid);
    if (count > MOST_HOLDERS_NAMED)
        buffer_printf(&users, " and %d more", count - MOST_HOLDERS_NAMED);
    complain("%s is busy%s; its figures may be low", gpu->name, count ? users.data : "");
    buffer_free(&users);
}

static bool is_progress_shown(void)
{
    return isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
}

static const char *step_title(const char *step)
{
    for (size_t i = 0; i < FIGURE_COUNT; i++)
        if (text_equal(step, figure_kinds[i].key))
            return figure_kinds[i].title;
    return "Building kernels";
}

void progress_show(const struct task *task, const char *step)
{
    if (!is_progress_shown())
        return;
    char *line = xasprintf("[%zu/%zu] %s, %s: %s…", task->number, task->total, task->gpu->name,
                           apis[task->runtime->api].title, step_title(step));
    char *safe = text_to_printable(line);

    /* A line that wrapped could not be erased. */
    fprintf(stderr, ERASE_LINE "%.*s", (int)text_fit(safe, output_width() - 1), safe);
    free(safe);
    free(line);
}

void progress_clear(void)
{
    if (is_progress_shown())
        fputs(ERASE_LINE, stderr);
}
