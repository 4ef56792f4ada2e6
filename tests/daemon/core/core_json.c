#include "tests/daemon/core/core_json.h"

cJSON *core_apply_json(struct core *core, const cJSON *fact, int64_t now_ms)
{
    struct arena arena = {0};
    struct events events = {0};
    core_apply(core, DECODE(&arena, fact, fact), now_ms, &arena, &events);
    cJSON *array = cJSON_CreateArray();
    array_each (event, events)
        json_append(array, ENCODE(event, event));
    arena_free(&arena);
    return array;
}

cJSON *core_state_json(const struct core *core)
{
    return ENCODE(state, core_state(core));
}

struct core *core_restarted(struct core *core)
{
    struct arena arena = {0};
    cJSON *saved = ENCODE(cache, core_save(core));
    struct core *successor = core_create(DECODE(&arena, cache, saved));
    cJSON_Delete(saved);
    arena_free(&arena);
    return successor;
}

void core_step(struct core *core, struct probe_step step)
{
    struct arena arena = {0};
    core_apply(core, &(struct fact){FACT_PROBE_STEP, .step = step}, 0, &arena, &(struct events){0});
    arena_free(&arena);
}
