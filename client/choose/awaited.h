/* Which probes a choice has to wait for. A driver that hangs must not delay an unrelated job. */
#pragma once

#include "client/choose/candidate.h"

#define EVERY_API (BIT(API_COUNT) - BIT(API_UNKNOWN + 1))

struct awaited {
    unsigned apis; /* a BIT for each API whose running probes all matter */
    bool driver;   /* one driver of several has yet to give its first answer */
    bool sample;   /* jobs, free memory or NVML's view of health matter */
    bool holders;  /* they break a tie, or tell whether MPS shares an exclusive card */
};

/* `selectors` name the GPUs to choose among; none means all. */
struct awaited awaited_by(const struct allocation *allocation, const struct needs *needs,
                          struct texts selectors);
