/* Measures a device: the five figures, and how each is timed. */
#pragma once

#include "helpers/bench/device.h"

/* Takes about `seconds`, and sends the reply before each step. A wrong result ends the reply. */
void figures_measure(struct bench_progress *reply, struct capacity device, double seconds);

struct work {
    void (*run)(unsigned amount); /* returns once the work is done */
    double unit;                  /* the bytes or operations in an amount of 1 */
    unsigned largest_amount;
};

/* The rate of the work, per second. It takes about `seconds`. */
struct figure timing_measure(const struct work *work, double seconds);
