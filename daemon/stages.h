/* What a call can wait for. server/wait.h has how it waits. */
#pragma once

#include "daemon/daemon.h"

/* In the order in which they are taken. */
enum stage_index {
    STAGE_THOROUGH_SCAN,
    STAGE_REFRESH, /* calls for every probe, and then waits as the next does */
    STAGE_PROBES,  /* those that the start or a change has called for */
    STAGE_SCAN,
    STAGE_SLEEP_FACTS,
    STAGE_HOLDERS,
    STAGE_MEASURING, /* until the holders' use is known, and then the table once more */
    STAGE_MEASURED_HOLDERS,
    STAGE_FIGURES,
    STAGE_SAMPLE,
    STAGE_UNOWNED_LOAD, /* until load that no process accounts for has ended, or is a job */
    STAGE_INSPECTION,
    STAGE_REPORT,
    /* The rest need no machine, and are all that a replay has. */
    STAGE_REPLAY_END,
    STAGE_HISTORY, /* which answers the call itself */
    STAGE_PUBLICATION,
};

/* What the task `inspection` gives. The task `report` gives a struct gathered_report. */
struct inspection_run {
    const struct scan *scan;
    const struct inspection *found;
};

void stages_start(struct daemon *daemon);
void stages_stop(struct daemon *daemon);

/* Has the call wait. It takes what the stages need of the call's parameters. */
void stages_wait(struct daemon *daemon, struct call *call, struct call_wait wait);
