/* A recording is refused by name, or else plays to its end and can be recorded again. */
#include "base/text.h"
#include "daemon/capture/anonymize.h"
#include "daemon/capture/recording.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

static void play(const char *text, size_t length)
{
    struct core *core = core_create(NULL);
    struct anonymizer anonymizer = {.cuts_folders = true};
    struct recording_reader reader = recording_open(text, length);
    struct arena arena = {0};
    for (const struct recorded *line; (line = recording_next(&reader, &arena));
         arena_free(&arena)) {
        cJSON *fact = ENCODE(recorded, line);
        exercise_apply(core, fact);
        anonymize(&anonymizer, fact);
        fuzz_insist_printable(fact);
        cJSON_Delete(fact);
    }
    INSIST(reader.at == reader.end);
    anonymizer_free(&anonymizer);
    core_destroy(core);
}

static bool plays_with_crlf(const char *text, size_t length)
{
    struct buffer converted = {0};
    buffer_add_text(&converted, "");
    for (const char *at = text; at < text + length; at++)
        buffer_add(&converted, *at == '\n' ? "\r\n" : at, *at == '\n' ? 2 : 1);
    char *fault = recording_fault(converted.data, converted.length, "FILE");
    bool plays = !fault;
    free(fault);
    buffer_free(&converted);
    return plays;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    char *fault = recording_fault(text, size, "FILE");
    if (fault)
        INSIST(text_starts_with(fault, "FILE: line ") || text_contains(fault, "newer whichgpu"));
    else
        play(text, size);
    INSIST(plays_with_crlf(text, size) == !fault);
    free(fault);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return mutate_json_lines(data, size, room, seed);
}
