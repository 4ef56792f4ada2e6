#include "daemon/load.h"

#include <string.h>

#define MARK_SPACING_MS 700 /* so that the marks reach back through the job window */
#define LEAST_PERCENT 0.1   /* that survives rounding */
#define USUAL_WINDOW_MS 950 /* just under the time between two regular readings */

static void add_mark(struct load_history *history)
{
    size_t count = history->mark_count;
    if (count && history->read_ms - history->marks[count - 1].at_ms < MARK_SPACING_MS)
        return;
    if (count == COUNT(history->marks))
        memmove(history->marks, history->marks + 1, --count * sizeof *history->marks);
    history->marks[count] = (struct load_mark){history->read_ms, history->busy_ms};
    history->mark_count = count + 1;
}

void load_history_add(struct load_history *history, double busy_ms, int64_t now_ms)
{
    /* Work at some time in a long gap says nothing about the present. */
    if (busy_ms > 0 && now_ms - history->read_ms > JOB_WINDOW_MS)
        history->mark_count = 0;
    else if (busy_ms > 0)
        history->grew_ms = now_ms;
    history->busy_ms += busy_ms;
    history->read_ms = now_ms;
    add_mark(history);
}

static double percent_since(const struct load_history *history, const struct load_mark *mark,
                            int64_t least_ms)
{
    int64_t window_ms = history->read_ms - mark->at_ms;
    window_ms = window_ms > least_ms ? window_ms : least_ms;
    return 100 * (history->busy_ms - mark->busy_ms) / (double)window_ms;
}

struct number load_percent(const struct load_history *history)
{
    if (!history->mark_count || history->read_ms - history->marks[0].at_ms < MEASURING_MS)
        return (struct number){0};
    size_t index = history->mark_count - 1;
    while (index > 0 && history->read_ms - history->marks[index].at_ms < USUAL_WINDOW_MS)
        index--;
    return number_of(percent_since(history, &history->marks[index], 1));
}

static double window_percent(const struct load_history *history, bool is_new)
{
    for (size_t i = 0; i < history->mark_count; i++)
        if (history->read_ms - history->marks[i].at_ms <= JOB_WINDOW_MS)
            return percent_since(history, &history->marks[i],
                                 is_new ? JOB_WINDOW_MS : MEASURING_MS);
    return 0;
}

double load_recent_percent(const struct load_history *history, bool is_new)
{
    if (!history->grew_ms || history->read_ms - history->grew_ms >= JOB_WINDOW_MS)
        return 0;
    double percent = window_percent(history, is_new);
    return percent > LEAST_PERCENT ? percent : LEAST_PERCENT;
}

struct number load_round_percent(double percent)
{
    return number_of(percent < 100 ? (double)(int64_t)(10 * percent + 0.5) / 10 : 100);
}
