/* The first line is cache.json, as a starting daemon finds it. Reports follow. */
#include "daemon/pipeline.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

#include <string.h>

static void on_published(void *context, struct events events)
{
    const struct pipeline *pipeline = context;
    INSIST(strspn(pipeline->state->stream, "0123456789abcdef") == STREAM_ID_SIZE - 1);
    INSIST(pipeline->state->seq == pipeline->store.seq);
    cJSON *published = cJSON_CreateArray();
    json_append(published, ENCODE(state, pipeline->state));
    array_each (event, events)
        json_append(published, ENCODE(event, event));
    fuzz_insist_printable(published);
    cJSON_Delete(published);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *end = memchr(data, '\n', size);
    size_t cache_size = end ? (size_t)(end - data) : size;
    const char *folder = fuzz_empty_folder();
    fuzz_write("cache.json", data, cache_size);

    struct pipeline pipeline;
    pipeline_init(&pipeline, uv_default_loop(), false, on_published, &pipeline);
    INSIST(pipeline_open(&pipeline, folder, NULL, &(bool){false}));
    cJSON *facts = fuzz_json_lines(data + cache_size, size - cache_size);
    json_each (fact, facts)
        exercise_apply(pipeline.core, fact);
    pipeline_commit(&pipeline);
    while (!pipeline.state)
        uv_run(uv_default_loop(), UV_RUN_ONCE);
    exercise_read(pipeline.core);

    INSIST(store_stop(&pipeline.store, NULL) && drain_log_stop(&pipeline.drain_log));
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    pipeline_free(&pipeline);
    cJSON_Delete(facts);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return mutate_json_lines(data, size, room, seed);
}
