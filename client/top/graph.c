#include "client/top/graph.h"

#include "base/buffer.h"

#define STEPS 8 /* in the height of one character */

struct point point_of(const struct gpu *gpu)
{
    if (!gpu)
        return (struct point){0};
    struct live live = gpu->live ? *gpu->live : (struct live){0};
    return (struct point){gpu->state == STATE_ASLEEP || gpu->state == STATE_OFF,
                          {live.utilization_percent, live.memory_used_bytes, live.power_watts}};
}

void traces_add(struct traces *traces, struct gpus gpus)
{
    array_each (gpu, gpus)
        if (!array_find(traces->list, gpu, gpu->id))
            array_add(&traces->arena, &traces->list)->gpu = arena_text(&traces->arena, gpu->id);
    array_each (trace, traces->list)
        trace->points[trace->count++ % POINT_LIMIT] = point_of(array_find(gpus, id, trace->gpu));
}

static double largest(const struct trace *trace, enum measure measure)
{
    double most = 0;
    for (size_t i = 0; i < POINT_LIMIT; i++)
        if (number_or(trace->points[i].figures[measure], 0) > most)
            most = trace->points[i].figures[measure].value;
    return most;
}

/* A known figure has at least one step, so that zero does not look like unknown. */
static const char *cell(struct graph graph, const struct point *point, size_t rows_below)
{
    static const char *const blocks[STEPS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    struct number figure = point->figures[graph.measure];
    if (!figure.known)
        return point->asleep && !rows_below ? "·" : " ";
    double share = graph.full.value > 0 && figure.value > 0 ? figure.value / graph.full.value : 0;
    size_t step = (size_t)((share < 1 ? share : 1) * (double)(graph.height * STEPS - 1) + 0.5);
    if (step < rows_below * STEPS)
        return " ";
    step -= rows_below * STEPS;
    return blocks[step < STEPS ? step : STEPS - 1];
}

const char *graph_row(struct arena *arena, struct graph graph, size_t row)
{
    const struct trace *trace = graph.trace;
    if (trace && !graph.full.known)
        graph.full = number_of(largest(trace, graph.measure));
    struct buffer text = {0};
    for (size_t age = graph.width; age > 0; age--) {
        bool kept = trace && age <= trace->count && age <= POINT_LIMIT;
        buffer_add_text(&text, kept
                                   ? cell(graph, &trace->points[(trace->count - age) % POINT_LIMIT],
                                          graph.height - 1 - row)
                                   : " ");
    }
    return arena_adopt(arena, buffer_finish(&text));
}
