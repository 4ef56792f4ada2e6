/* Puts a core through all that the daemon asks of it. */
#pragma once

#include "tests/daemon/core/core_json.h"

/* Applies any JSON as a report, with the scheduler's calls around it. */
void exercise_apply(struct core *core, const cJSON *fact);

/* Reads all that it gives out, and starts another core from what it saves. */
void exercise_read(struct core *core);
