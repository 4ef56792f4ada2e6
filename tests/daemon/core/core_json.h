/* Lets a test speak to the core in JSON, as a recording and a client do. */
#pragma once

#include "daemon/core/core.h"
#include "protocol/codec.h"

/* Both return what the caller frees: an array of events, and State. */
cJSON *core_apply_json(struct core *core, const cJSON *fact, int64_t now_ms);
cJSON *core_state_json(const struct core *core);

/* A new core that starts from what this one would write to the cache. */
struct core *core_restarted(struct core *core);

void core_step(struct core *core, struct probe_step step);
