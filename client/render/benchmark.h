/* What `bench` shows: its progress, and a bar chart that compares the results. */
#pragma once

#include "client/bench/bench.h"
#include "protocol/holders.h"

#define FIGURE_COUNT 5

struct figure_kind {
    const char *key;
    size_t offset; /* in struct measurement */
    const char *title, *unit;
};

extern const struct figure_kind figure_kinds[FIGURE_COUNT];

/* NULL if it was not measured. */
const struct figure *figure_of(const struct measurement *result, const struct figure_kind *kind);

void chart_print(struct measurements results);

/* Says on standard error that the GPU is busy, and with what. `holders` may be NULL. */
void busy_warn(const struct gpu *gpu, const struct holders *holders);

/* One line on standard error, if that is a terminal. `step` is a figure's key, or NULL at first. */
void progress_show(const struct task *task, const char *step);
void progress_clear(void);
