/* A bug report is refused by name, or else replays to a State, and can be anonymized again. */
#include "daemon/capture/anonymize.h"
#include "daemon/capture/bug_report.h"
#include "protocol/codec.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

static void anonymize_again(const uint8_t *data, size_t size)
{
    struct anonymizer anonymizer = {0};
    anonymizer_add_name(&anonymizer, "ana");
    cJSON *lines = fuzz_json_lines(data, size);
    anonymize(&anonymizer, lines);
    anonymizer_free(&anonymizer);
    json_each (line, lines)
        fuzz_insist_printable(line);
    cJSON_Delete(lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    anonymize_again(data, size);
    if (!bug_report_starts((const char *)data, size))
        return 0;
    char *error = NULL;
    struct core *core = bug_report_replay((const char *)data, size, "FILE", &error);
    INSIST(core ? !error : text_starts_with(error, "FILE"));
    if (core) {
        cJSON *state = ENCODE(state, core_state(core));
        fuzz_insist_printable(state);
        cJSON_Delete(state);
        core_destroy(core);
    }
    free(error);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return mutate_json_lines(data, size, room, seed);
}
