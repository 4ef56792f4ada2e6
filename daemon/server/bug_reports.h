/* The `report` method: takes a snapshot of the machine, and answers with a bug report's lines. */
#pragma once

#include "daemon/capture/bug_report.h"
#include "daemon/server/rpc.h"

/* What all the calls of one round are answered from. */
struct gathered_report {
    struct snapshot snapshot;
    struct core_export *exported;
    const struct state *state;
    const char *user_name;
    const char *error;
};

/* Set `exported` before. It may hang, so it runs on a worker thread. */
void bug_report_gather(struct arena *arena, struct gathered_report *gathered,
                       const struct scan *last_scan, const struct state *state);

void bug_report_answer(const struct gathered_report *gathered, struct call *call);
