#include "daemon/capture/bug_report.h"

#include "daemon/capture/recording.h"
#include "daemon/history/format.h"
#include "protocol/limits.h"

#define HEADER_SEARCH_BYTES 4096
#define MEMORY_KEY "memory"
#define SHOWED_KEY "showed"
#define OS_KEY "os"

/* The core compares each device with each GPU, and an object takes far more memory than text. */
#define DEVICE_LIMIT 256
#define OBJECT_LIMIT 32768

static void keep_members(cJSON *object, const char *const *names, size_t count)
{
    for (cJSON *member = json_first(object), *next; member; member = next) {
        next = member->next;
        if (text_index(member->string, names, count) < 0)
            cJSON_Delete(cJSON_DetachItemViaPointer(object, member));
    }
}

/* The main facts of State. A replay does not read them; a test compares its result with them. */
static cJSON *summarize(const struct state *state)
{
    static const char *const of_state[] = {"active", "mode", "power", "gpus"};
    static const char *const of_gpu[] = {"id",     "name",      "kind",     "state",   "driver",
                                         "usable", "can_sleep", "displays", "supports"};
    cJSON *summary = ENCODE(state, state);
    keep_members(summary, of_state, COUNT(of_state));
    json_each (gpu, json_get(summary, "gpus"))
        keep_members(gpu, of_gpu, COUNT(of_gpu));
    return summary;
}

cJSON *bug_report_lines(const char *os, const struct snapshot *snapshot,
                        const struct core_export *exported, const struct state *state)
{
    cJSON *lines = cJSON_CreateArray();
    struct file_header header = format_header(&bug_report_format);
    header.recorded_by = PACKAGE_STRING;
    json_set_string(json_append(lines, ENCODE(file_header, &header)), OS_KEY, os);
    snapshot_write_lines(snapshot, lines);
    json_set(json_append(lines, cJSON_CreateObject()), SHOWED_KEY, summarize(state));
    json_set(json_append(lines, cJSON_CreateObject()), MEMORY_KEY, ENCODE(core_export, exported));
    return lines;
}

bool bug_report_starts(const char *text, size_t length)
{
    struct recording_reader reader =
        recording_from_the_top(text, length < HEADER_SEARCH_BYTES ? length : HEADER_SEARCH_BYTES);
    cJSON *header = NULL;
    recording_next_line(&reader, &header, NULL);
    bool is_report = json_is(header, "format", bug_report_format.name);
    cJSON_Delete(header);
    return is_report;
}

static char *read_header(struct bug_report *report, struct recording_reader *reader,
                         const char *path)
{
    cJSON *header = NULL;
    recording_next_line(reader, &header, NULL);
    report->os = arena_text(&report->snapshot.arena, json_string(header, OS_KEY));
    char *error = format_too_new(&bug_report_format, header, path);
    if (!error && (!format_is_known(&bug_report_format, header) || !report->os))
        error = xasprintf("%s: line %zu: a report's header needs a \"version\" and an \"os\"", path,
                          reader->line_number);
    cJSON_Delete(header);
    return error;
}

/* Items count too, since any of them may be decoded as a struct. */
static size_t count_objects(const cJSON *value, bool in_list)
{
    size_t count = cJSON_IsObject(value) || in_list;
    json_each (member, value)
        count += count_objects(member, cJSON_IsArray(value));
    return count;
}

static const char *read_memory(struct bug_report *report, const cJSON *json)
{
    struct arena *arena = &report->snapshot.arena;
    if (!cJSON_IsObject(json))
        return "\"memory\" must be an object";
    if (count_objects(json, false) > OBJECT_LIMIT)
        return "\"memory\" may have at most 32,768 objects and items";
    report->exported = DECODE(arena, core_export, json);
    size_t count = report->exported->measured.count;
    array_each (runtime, report->exported->cache.runtimes)
        count += runtime->devices.count;
    if (count > DEVICE_LIMIT)
        return "\"memory\" may have at most 256 devices and benchmarks";
    return codec_find_bad_keyword(arena, &core_export_schema, json);
}

static const char *read_line(struct bug_report *report, const cJSON *line)
{
    if (report->exported)
        return "there is more after \"memory\", which must be the last line";
    if (json_get(line, MEMORY_KEY))
        return read_memory(report, json_get(line, MEMORY_KEY));
    return json_get(line, SHOWED_KEY) ? NULL : snapshot_read_line(&report->snapshot, line);
}

char *bug_report_read(struct bug_report *report, const char *text, size_t length, const char *path)
{
    if (length > BUG_REPORT_LIMIT_MIB * MIB)
        return xasprintf("%s is larger than %d MiB, the most that a report may be", path,
                         BUG_REPORT_LIMIT_MIB);
    struct recording_reader reader = recording_from_the_top(text, length);
    char *error = read_header(report, &reader, path);
    const char *fault = NULL;
    for (cJSON *line; !error && !fault && recording_next_line(&reader, &line, &fault);) {
        if (line)
            fault = read_line(report, line);
        cJSON_Delete(line);
    }
    if (!error && !fault && !report->exported)
        fault = "the report is cut short: its last line must be \"memory\"";
    return fault ? xasprintf("%s: line %zu: %s", path, reader.line_number, fault) : error;
}
