#include "tests/fuzz/exercise.h"

#include "base/text.h"
#include "tests/fuzz/fuzz.h"

static void start_needed_probes(struct core *core)
{
    struct probe_need need;
    for (size_t i = 0; core_probe_need(core, i, &need); i++) {
        INSIST(need.api && need.name);
        if (need.needed && !need.would_wake)
            core_step(core, (struct probe_step){PROBE_STARTED, .api = need.api, .name = need.name});
    }
}

static void insist_on_one_active(const struct state *state)
{
    int active = 0;
    array_each (gpu, state->gpus) {
        INSIST(gpu->id && gpu->name && state_gpu(state, gpu->id) == gpu);
        INSIST(gpu->active == text_equal(state->active, gpu->id));
        active += gpu->active;
    }
    INSIST(active == (state->gpus.count > 0));
}

void exercise_apply(struct core *core, const cJSON *fact)
{
    cJSON *events = core_apply_json(core, fact, NOW_MS);
    start_needed_probes(core);

    insist_on_one_active(core_state(core));
    json_each (event, events)
        INSIST(KEYWORD_FIND(event_type, json_string(event, "type")));
    fuzz_insist_printable(events);
    cJSON_Delete(events);
}

void exercise_read(struct core *core)
{
    core_step(core, (struct probe_step){PROBES_REFRESHED, ~0U, .wakes = true});
    cJSON *state = core_state_json(core);
    fuzz_insist_printable(state);
    cJSON_Delete(state);

    struct arena arena = {0};
    if (core_scan(core))
        INSIST(core_repeat(core, &arena).count > 0);
    arena_free(&arena);

    struct core *successor = core_restarted(core);
    insist_on_one_active(core_state(successor));
    core_destroy(successor);
}
