/* Lays out a snapshot for a screen of any size. Pure: no I/O. */
#pragma once

#include "client/top/frame.h"
#include "client/top/graph.h"
#include "client/top/snapshot.h"

#define ANY_ROWS SIZE_MAX /* for a frame that is printed, and so has no keys either */

struct view {
    const struct snapshot *snapshot;
    const struct traces *traces;
    size_t columns, rows;
};

/* It can have more lines than the view has rows, if even the smallest layout needs them. */
struct frame view_compose(struct arena *arena, struct view view);

/* How much room each GPU gets. */
struct gpu_layout {
    size_t graph_height; /* 0: its figures and graphs share one line with its name */
    size_t reason_lines;
};

/* gpus.c */
void view_add_gpus(struct frame *frame, struct view view, struct gpu_layout layout);

/* processes.c. `lines` includes the headings. */
void view_add_processes(struct frame *frame, const struct holders *holders, size_t lines);
