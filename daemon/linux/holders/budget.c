#include "daemon/linux/holders/budget.h"

#include <time.h>

double thread_time_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static double still_spent_ms(const struct budget *budget, int64_t now_ms)
{
    double spent_ms = budget->spent_ms - budget->share * (double)(now_ms - budget->at_ms);
    return spent_ms > 0 ? spent_ms : 0;
}

void budget_spend(struct budget *budget, double cost_ms, int64_t now_ms)
{
    budget->spent_ms = still_spent_ms(budget, now_ms) + cost_ms;
    budget->at_ms = now_ms;
}

int64_t budget_pause_ms(const struct budget *budget, int64_t now_ms)
{
    double excess_ms = still_spent_ms(budget, now_ms) - budget->burst_ms;
    return excess_ms > 0 ? (int64_t)(excess_ms / budget->share) + 1 : 0;
}
