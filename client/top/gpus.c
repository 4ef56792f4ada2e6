/* The part of a frame that shows the GPUs: their state, figures, graphs and reasons. */
#include "client/top/view.h"

#include "client/render/explanation.h"

#include <string.h>

#define STATE_WIDTH 6
#define INDENT 2
#define NAME_WIDTH 24 /* a name gets this much, if it needs it, before any figure does */
#define WRAPPED_LINES 2
#define WRAPPED_INDENT 4

static const struct {
    const char *title, *heading;
    enum style style;
    size_t figure_width;
} measures[MEASURE_COUNT] = {
    [MEASURE_LOAD] = {"load", "LOAD", GREEN, 4},
    [MEASURE_MEMORY] = {"memory", "MEMORY", CYAN, 8},
    [MEASURE_POWER] = {"power", "POWER", YELLOW, 5},
};

static struct number memory_total(const struct gpu *gpu)
{
    return gpu->live && gpu->live->memory_total_bytes.known ? gpu->live->memory_total_bytes
                                                            : gpu->memory_bytes;
}

static const char *figure_text(struct arena *arena, const struct gpu *gpu, enum measure measure)
{
    struct number figure = point_of(gpu).figures[measure];
    if (!figure.known)
        return "-";
    if (measure == MEASURE_MEMORY)
        return arena_text(arena, human_bytes(figure.value).text);
    return arena_printf(arena, "%.0f%s", figure.value, measure == MEASURE_LOAD ? "%" : " W");
}

static struct graph graph_of(struct view view, const struct gpu *gpu, enum measure measure,
                             size_t width, size_t height)
{
    struct number full = measure == MEASURE_LOAD     ? number_of(100)
                         : measure == MEASURE_MEMORY ? memory_total(gpu)
                                                     : (struct number){0};
    return (struct graph){array_find(view.traces->list, gpu, gpu->id), measure, full, width,
                          height};
}

static enum style state_style(const struct gpu *gpu)
{
    return gpu->health == HEALTH_FAILED ? RED : gpu->state == STATE_AWAKE ? YELLOW : CYAN;
}

static void add_cores(struct frame *frame, const struct gpu *gpu)
{
    if (gpu->cores.known)
        frame_add(frame, PLAIN, "  %.0f cores", gpu->cores.value);
}

static void add_sensors(struct frame *frame, const struct live *live)
{
    if (live->temperature_celsius.known)
        frame_add(frame, PLAIN, "  %.0f°C", live->temperature_celsius.value);
    if (live->clock_mhz.known)
        frame_add(frame, PLAIN, "  %.0f MHz", live->clock_mhz.value);
    if (live->fan_rpm.known)
        frame_add(frame, PLAIN, "  fan %.0f rpm", live->fan_rpm.value);
    else if (live->fan_percent.known)
        frame_add(frame, PLAIN, "  fan %.0f%%", live->fan_percent.value);
}

static void add_title(struct frame *frame, const struct gpu *gpu, const char *state)
{
    const char *name = gpu->name ? gpu->name : gpu->id;
    frame_new_line(frame);
    frame_add(frame, GREEN, "%s ", gpu->active ? "*" : " ");
    frame_add(frame, BOLD, "%s", name);
    if (frame_columns_left(frame) >= text_width(gpu->id) + text_width(state) + strlen("    "))
        frame_add(frame, DIM, "  %s", gpu->id);
    frame_add(frame, state_style(gpu), "  %s", state);
    add_cores(frame, gpu);
    if (gpu->live)
        add_sensors(frame, gpu->live);
}

static void add_graphs(struct frame *frame, struct view view, const struct gpu *gpu, size_t height)
{
    struct arena *arena = frame->arena;
    size_t width =
        view.columns / MEASURE_COUNT > INDENT ? view.columns / MEASURE_COUNT - INDENT : 1;
    for (size_t row = 0; row < height; row++) {
        frame_new_line(frame);
        for (enum measure measure = MEASURE_LOAD; measure < MEASURE_COUNT; measure++)
            frame_add(frame, measures[measure].style, "%*s%s", INDENT, "",
                      graph_row(arena, graph_of(view, gpu, measure, width, height), row));
    }
    frame_new_line(frame);
    frame_add(frame, PLAIN, "%*s", INDENT, "");
    for (enum measure measure = MEASURE_LOAD; measure < MEASURE_COUNT; measure++) {
        const char *text =
            arena_printf(arena, "%s %s", measures[measure].title, figure_text(arena, gpu, measure));
        if (measure == MEASURE_MEMORY && memory_total(gpu).known)
            text = arena_printf(arena, "%s/%s", text, human_bytes(memory_total(gpu).value).text);
        if (measure == MEASURE_POWER && gpu->live && gpu->live->power_limit_watts.known)
            text = arena_printf(arena, "%s/%.0f W", text, gpu->live->power_limit_watts.value);
        frame_add_cell(frame, PLAIN, width + INDENT - 1, text);
    }
}

/* The widths in a layout with one line for each GPU. */
struct row_widths {
    size_t id, name, graph; /* without room for the id, it is 0 */
    enum measure end;       /* the figures before this one are shown */
};

/* A narrow screen loses the graphs, then the ids unless names repeat, then the last figures. */
static struct row_widths row_widths(struct view view)
{
    struct gpus gpus = view.snapshot->evidence.state.gpus;
    struct row_widths widths = {.id = strlen("GPU"), .name = strlen("NAME"), .end = MEASURE_COUNT};
    bool names_repeat = false;
    array_each (gpu, gpus) {
        if (text_width(gpu->id) > widths.id)
            widths.id = text_width(gpu->id);
        if (gpu->name && text_width(gpu->name) > widths.name)
            widths.name = text_width(gpu->name);
        names_repeat |= array_find(gpus, name, gpu->name) != gpu;
    }
    size_t least_name = widths.name < NAME_WIDTH ? widths.name : NAME_WIDTH;
    size_t fixed = INDENT + widths.id + 1 + 1 + STATE_WIDTH;
    for (enum measure measure = MEASURE_LOAD; measure < MEASURE_COUNT; measure++)
        fixed += measures[measure].figure_width + 2;
    if (fixed + least_name > view.columns && !names_repeat) {
        fixed -= widths.id + 1;
        widths.id = 0;
    }
    while (fixed + least_name > view.columns && widths.end > MEASURE_LOAD)
        fixed -= measures[--widths.end].figure_width + 2;

    size_t spare = view.columns > fixed ? view.columns - fixed : 0;
    bool has_graphs = view.rows != ANY_ROWS && widths.end == MEASURE_COUNT;
    size_t name_limit = !has_graphs ? spare : spare / 2 > least_name ? spare / 2 : least_name;
    widths.name = widths.name < name_limit ? widths.name : name_limit;
    widths.graph = has_graphs ? (spare - widths.name) / MEASURE_COUNT : 0;
    return widths;
}

static void add_headings(struct frame *frame, struct row_widths widths)
{
    frame_new_line(frame);
    frame_add(frame, PLAIN, "%*s", INDENT, "");
    if (widths.id)
        frame_add_cell(frame, DIM, widths.id, "GPU");
    frame_add_cell(frame, DIM, widths.name, "NAME");
    frame_add_cell(frame, DIM, STATE_WIDTH, "STATE");
    for (enum measure measure = MEASURE_LOAD; measure < widths.end; measure++)
        frame_add_right(frame, DIM, widths.graph + 1 + measures[measure].figure_width,
                        measures[measure].heading);
}

static void add_row(struct frame *frame, struct view view, const struct gpu *gpu,
                    struct row_widths widths)
{
    frame_new_line(frame);
    frame_add(frame, GREEN, "%s ", gpu->active ? "*" : " ");
    if (widths.id)
        frame_add_cell(frame, PLAIN, widths.id, gpu->id);
    frame_add_cell(frame, BOLD, widths.name, gpu->name);
    frame_add_cell(frame, state_style(gpu), STATE_WIDTH,
                   gpu->health == HEALTH_FAILED ? "failed" : KEYWORD(gpu_state, gpu->state));
    for (enum measure measure = MEASURE_LOAD; measure < widths.end; measure++) {
        frame_add_cell(frame, measures[measure].style, widths.graph,
                       graph_row(frame->arena, graph_of(view, gpu, measure, widths.graph, 1), 0));
        frame_add_right(frame, PLAIN, measures[measure].figure_width,
                        figure_text(frame->arena, gpu, measure));
    }
    add_cores(frame, gpu);
}

static void add_remark(struct frame *frame, size_t *lines_left, enum style style, const char *label,
                       const char *text)
{
    if (!*lines_left)
        return;
    --*lines_left;
    frame_new_line(frame);
    frame_add(frame, style, "%*s%s", INDENT, "", label);
    frame_add(frame, PLAIN, "%s", *label ? ": " : "");
    *lines_left -= frame_add_wrapped(frame, *label ? PLAIN : DIM, text, WRAPPED_INDENT,
                                     *lines_left < WRAPPED_LINES ? *lines_left : WRAPPED_LINES);
}

/* NULL if none is missing, or if its state says why. */
static const char *why_figures_lack(struct arena *arena, const struct state *state,
                                    const struct gpu *gpu)
{
    struct texts missing = {0};
    for (enum measure measure = MEASURE_LOAD; measure < MEASURE_COUNT; measure++)
        if (!point_of(gpu).figures[measure].known)
            *array_add(arena, &missing) = measures[measure].title;
    if (!missing.count || gpu->state != STATE_AWAKE || !gpu->driver ||
        gpu->health == HEALTH_FAILED || gpu->kind == KIND_BMC || gpu->kind == KIND_DISPLAY)
        return NULL;
    if (!gpu->live && gpu_has_nvml(gpu) && state->sampler.status == RUNTIME_ABSENT)
        return "no figures: NVML (libnvidia-ml.so.1) is not installed";
    if (!gpu->live && gpu_has_nvml(gpu) && status_is_failing(state->sampler.status))
        return "no figures: NVML is failing; see 'whichgpu doctor'";
    if (!gpu->live && state->replay)
        return "no figures: the recording has none";
    if (!gpu->live && gpu->may_sleep == YES && !gpu->displays.count)
        return "no figures: sampling would keep it awake";
    if (missing.count == MEASURE_COUNT)
        return "no figures: its driver gave none";
    return arena_printf(arena, "its driver gives no %s%s%s", missing.items[0],
                        missing.count > 1 ? " or " : "", missing.count > 1 ? missing.items[1] : "");
}

static void add_reasons(struct frame *frame, const struct gpu *gpu,
                        const struct explanation *explanation, const char *lack, size_t lines)
{
    if (gpu->health > HEALTH_OK && gpu->health_reason)
        add_remark(frame, &lines, RED, KEYWORD(health, gpu->health), gpu->health_reason);
    if (gpu->cordoned)
        add_remark(frame, &lines, YELLOW, "cordoned",
                   gpu->cordoned->reason ? gpu->cordoned->reason : "it gets no new job");
    size_t shown = 0;
    /* The first reason matters more than why a figure is missing, and the others less. */
    for (; shown < explanation->reasons.count && lines > (shown && lack); shown++) {
        const struct reason *reason = &explanation->reasons.items[shown];
        add_remark(frame, &lines, YELLOW, KEYWORD(reason_code, reason->code), reason->summary);
    }
    if (shown && shown < explanation->reasons.count)
        frame_add(frame, DIM, " (and %zu more)", explanation->reasons.count - shown);
    if (explanation->note)
        add_remark(frame, &lines, DIM, "", explanation->note);
    if (lack)
        add_remark(frame, &lines, DIM, "", lack);
}

void view_add_gpus(struct frame *frame, struct view view, struct gpu_layout layout)
{
    const struct sleep_evidence *evidence = &view.snapshot->evidence;
    struct row_widths widths = row_widths(view);
    if (!layout.graph_height)
        add_headings(frame, widths);
    array_each (gpu, evidence->state.gpus) {
        struct explanation explanation = explain_gpu(frame->arena, evidence, gpu);
        if (layout.graph_height) {
            frame_new_line(frame);
            add_title(frame, gpu, explanation_state(&explanation, evidence->now_ms).text);
            add_graphs(frame, view, gpu, layout.graph_height);
        } else {
            add_row(frame, view, gpu, widths);
        }
        add_reasons(frame, gpu, &explanation, why_figures_lack(frame->arena, &evidence->state, gpu),
                    layout.reason_lines);
    }
}
