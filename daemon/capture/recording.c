#include "daemon/capture/recording.h"

#include "daemon/history/format.h"
#include "protocol/times.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FENCE "```"
#define LONGEST_MS (36500 * DAY_MS)

static const struct field recorded_fields[] = {
    {FIELD(recorded, at)},
    {MERGED_FIELD(recorded, fact, fact)},
};
const struct schema recorded_schema = {STRUCT_SCHEMA(recorded, recorded_fields)};

/* One that was pasted into an issue comes back between Markdown's fences. */
static bool is_blank_or_fence(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\t' || *at == '\r'))
        at++;
    return at == end ||
           ((size_t)(end - at) >= strlen(FENCE) && memcmp(at, FENCE, strlen(FENCE)) == 0);
}

bool recording_next_line(struct recording_reader *reader, cJSON **value, const char **fault)
{
    while (reader->at < reader->end) {
        const char *line = reader->at;
        const char *end = memchr(line, '\n', (size_t)(reader->end - line));
        reader->at = end ? end + 1 : reader->end;
        reader->line_number++;
        if (!is_blank_or_fence(line, end ? end : reader->end)) {
            *value = json_parse(line, (size_t)(reader->at - line), fault);
            return true;
        }
    }
    return false;
}

struct recording_reader recording_from_the_top(const char *text, size_t length)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    bool marked = length >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0;
    return (struct recording_reader){text + (marked ? mark : 0), text + length, 0};
}

static char *header_fault(struct recording_reader *reader, const char *path)
{
    cJSON *header = NULL;
    const char *fault = NULL;
    if (memchr(reader->at, '\0', reader->end - reader->at < 4 ? 0 : 4))
        return xasprintf("%s: line 1: it is in UTF-16 or is not text; save it as UTF-8", path);
    if (!recording_next_line(reader, &header, &fault))
        return xasprintf("%s: line 1: it is empty, so it is not a recording", path);

    char *error = format_too_new(&recording_format, header, path);
    if (!error && !format_is_known(&recording_format, header))
        error = xasprintf("%s: line %zu: %s, where a recording or a bug report has its header",
                          path, reader->line_number, header ? "other JSON" : fault);
    cJSON_Delete(header);
    return error;
}

static const char *holders_fault(const struct holders *holders)
{
    array_each (process, holders->processes)
        if (process->pid < 1)
            return "every process must have a \"pid\"";
    return NULL;
}

static const char *scan_fault(const struct scan *scan)
{
    if (!scan->gpus.known)
        return "a scan must have an array \"gpus\"";
    array_each (gpu, scan->gpus)
        if (!gpu->id)
            return "every GPU must have an \"id\"";
    array_each (runtime, scan->runtimes)
        if (!runtime->api)
            return "every runtime must have an \"api\"";
    return scan->holders ? holders_fault(scan->holders) : NULL;
}

static const char *line_fault(const struct recorded *line, double earliest_ms, bool first)
{
    const struct fact *fact = &line->fact;
    const struct probe_answer *probe = &fact->probe;
    if (!fact->type)
        return "\"report\" must be scan, holders, sample, probe, resume, late or measured";
    if (number_or(line->at, -1) < 0 || line->at.value > (double)LONGEST_MS)
        return "\"at\" must be the milliseconds since the start";
    if (line->at.value < earliest_ms)
        return "\"at\" is earlier than on the line before";
    if (fact->type == FACT_SCAN)
        return scan_fault(&fact->scan);
    if (first)
        return "the first line after the header must be a scan";
    if (fact->type == FACT_HOLDERS)
        return holders_fault(&fact->holders.table);
    if (fact->type == FACT_RESUME && !(fact->resume.from && fact->resume.to))
        return "\"from\" and \"to\" must be times such as 2026-12-25T17:03:11.204Z";
    if (fact->type == FACT_LATE && !fact->late.since)
        return "\"since\" must be a time such as 2026-12-25T17:03:11.204Z";
    if (fact->type == FACT_PROBE && !(probe->api && probe->name && probe->outcome.status))
        return "a probe must have an \"api\", a \"name\" and a \"status\"";
    return NULL;
}

char *recording_fault(const char *text, size_t length, const char *path)
{
    struct recording_reader reader = recording_from_the_top(text, length);
    char *error = header_fault(&reader, path);
    const char *fault = NULL;
    double last_ms = 0;
    bool first = true;
    for (cJSON *json; !error && recording_next_line(&reader, &json, &fault); first = false) {
        struct arena arena = {0};
        const struct recorded *line = DECODE(&arena, recorded, json);
        if (json && !(fault = codec_find_bad_keyword(&arena, &recorded_schema, json)))
            fault = line_fault(line, last_ms, first);
        if (fault)
            error = xasprintf("%s: line %zu: %s", path, reader.line_number, fault);
        last_ms = line->at.value;
        arena_free(&arena);
        cJSON_Delete(json);
    }
    if (!error && first)
        error = xasprintf("%s: line %zu: the recording ends before its first scan", path,
                          reader.line_number);
    return error;
}

struct recording_reader recording_open(const char *text, size_t length)
{
    struct recording_reader reader = recording_from_the_top(text, length);
    cJSON *header = NULL;
    recording_next_line(&reader, &header, NULL);
    cJSON_Delete(header);
    return reader;
}

const struct recorded *recording_next(struct recording_reader *reader, struct arena *arena)
{
    cJSON *json = NULL;
    const struct recorded *line =
        recording_next_line(reader, &json, NULL) ? DECODE(arena, recorded, json) : NULL;
    cJSON_Delete(json);
    return line;
}
