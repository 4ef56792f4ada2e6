/* The history on disk. A second header, if there is one, starts the newer of its two files. */
#include "daemon/history/journal.h"

#include "base/files.h"
#include "daemon/history/timeline.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/mutate.h"

#include <stdlib.h>
#include <string.h>

#define HEADER "\n{\"format\""
#define FAR_SEQ 999999999999999 /* beyond all that a machine will count to */

static void write_files(const uint8_t *data, size_t size)
{
    const uint8_t *header = memmem(data, size, HEADER, strlen(HEADER));
    size_t older_size = header ? (size_t)(header - data) + 1 : 0;
    if (header)
        fuzz_write("history.old.jsonl", data, older_size);
    fuzz_write("history.jsonl", data + older_size, size - older_size);
}

static const struct event *decode_next(void *cursor)
{
    static struct arena arena;
    arena_free(&arena);
    const struct stored_event *stored = cursor_next(cursor);
    return stored ? DECODE(&arena, event, stored->json) : NULL;
}

/* Never backwards, and a line that is passed on is JSON. */
static void read_from(struct cursor *cursor, int64_t since, unsigned skipped_types)
{
    cursor_seek(cursor, since, FAR_SEQ);
    cursor_skip_types(cursor, skipped_types);
    for (const struct stored_event *event; (event = cursor_next(cursor)); since = event->seq)
        INSIST(event->seq > since && (event->json || skipped_types));
}

static void build_timeline(struct arena *arena, struct cursor *cursor,
                           const struct journal_summary *summary)
{
    struct timeline_input input = {.to = NOW_MS,
                                   .slice_count = 76,
                                   .state = &(struct state){.seq = summary->newest->seq},
                                   .history_start = summary->since,
                                   .read = decode_next,
                                   .source = cursor};
    cursor_seek_time(cursor, summary->newest->time, 0, input.state->seq);
    struct timeline timeline = timeline_build(arena, &input, &(int64_t){0});
    array_each (row, timeline.gpus)
        INSIST(row->awake_ms <= row->observed_ms &&
               row->observed_ms <= timeline.to - timeline.from);
}

/* However damaged the files are, the next event is stored whole, or an error says why not. */
static void append_after(struct arena *arena, const char *folder, int64_t seq)
{
    const char *line =
        arena_printf(arena, "{\"seq\":%lld,\"type\":\"wake\"}\n", (long long)seq + 1);
    char *error = journal_append(&(struct journal){.folder = folder}, line, seq);
    struct buffer text = {0};
    file_read(arena_printf(arena, "%s/history.jsonl", folder), SIZE_MAX, &text);
    const char *last = text.data + text.length - (error ? 0 : strlen(line));
    INSIST(error || (last[-1] == '\n' && text_equal(last, line)));
    buffer_free(&text);
    free(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *folder = fuzz_empty_folder();
    write_files(data, size);

    struct arena arena = {0};
    struct journal_summary summary = journal_summarise(&arena, folder);
    struct cursor *cursor = cursor_create();
    journal_read(folder, cursor);
    read_from(cursor, 0, BIT(EVENT_WAKE));
    read_from(cursor, summary.newest->seq / 2, 0);
    build_timeline(&arena, cursor, &summary);
    cursor_destroy(cursor);
    append_after(&arena, folder, summary.newest->seq);
    arena_free(&arena);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return mutate_json_lines(data, size, room, seed);
}
