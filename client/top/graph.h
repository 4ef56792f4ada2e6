/* The recent figures of each GPU, and their graphs. */
#pragma once

#include "protocol/state.h"

#define POINT_LIMIT 256

enum measure { MEASURE_LOAD, MEASURE_MEMORY, MEASURE_POWER, MEASURE_COUNT };

struct point {
    bool asleep;
    struct number figures[MEASURE_COUNT];
};

struct trace {
    const char *gpu;
    size_t count;                     /* of all the samples so far */
    struct point points[POINT_LIMIT]; /* the latest ones, in a ring */
};

/* Memory grows with the number of different GPUs, and not with time. The owner frees the arena. */
struct traces {
    struct arena arena;
    struct ARRAY_OF(struct trace) list;
};

struct point point_of(const struct gpu *gpu);

/* Adds a sample to every trace: an unknown one if its GPU is not among `gpus`. */
void traces_add(struct traces *traces, struct gpus gpus);

struct graph {
    const struct trace *trace;
    enum measure measure;
    struct number full; /* the figure at the top; if unknown, the largest in the trace */
    size_t width, height;
};

/* Row 0 is the top one. The newest sample is on the right. Sleep is a dot, and unknown a blank. */
const char *graph_row(struct arena *arena, struct graph graph, size_t row);
