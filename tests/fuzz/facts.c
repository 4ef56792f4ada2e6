/* A fact on each line: scans, what probes and NVML print, and whatever else. */
#include "daemon/core/sampling.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

static void take_as_nvml(struct core *core, const cJSON *line)
{
    struct arena arena = {0};
    cJSON *fact = cJSON_IsObject(line) ? json_copy(line) : cJSON_CreateObject();
    json_set_string(fact, "report", "sample");
    exercise_apply(core, fact);
    sampling_allows_nvml(core, (struct sampling){.now_ms = NOW_MS});

    cJSON *who = ENCODE(holders, core_who(core, &arena, NOW_MS));
    fuzz_insist_printable(who);
    cJSON_Delete(who);
    cJSON_Delete(fact);
    arena_free(&arena);
}

static void insist_that_nothing_changes(struct core *core, const cJSON *last_scan)
{
    cJSON *events = core_apply_json(core, last_scan, NOW_MS);
    INSIST(!json_first(events));
    cJSON_Delete(events);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct core *core = core_create(NULL);
    cJSON *facts = fuzz_json_lines(data, size);
    const cJSON *scan = NULL;
    json_each (fact, facts) {
        if (json_is(fact, "report", "scan"))
            scan = fact;
        if (json_get(fact, "report"))
            exercise_apply(core, fact);
        else
            take_as_nvml(core, fact);
    }
    insist_that_nothing_changes(core, scan);
    exercise_read(core);
    cJSON_Delete(facts);
    core_destroy(core);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return mutate_json_lines(data, size, room, seed);
}
