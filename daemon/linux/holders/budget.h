/* Limits some work of this thread to a share of a core, while allowing bursts. */
#pragma once

#include <stdint.h>

struct budget {
    double share, burst_ms; /* set these first */
    double spent_ms;
    int64_t at_ms;
};

/* How much processor time this thread has used. */
double thread_time_ms(void);

void budget_spend(struct budget *budget, double cost_ms, int64_t now_ms);

/* How long the work must pause; 0 if it may go on. */
int64_t budget_pause_ms(const struct budget *budget, int64_t now_ms);
