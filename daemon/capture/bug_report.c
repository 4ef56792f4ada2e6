#include "daemon/capture/bug_report.h"

#include "daemon/capture/recording.h"
#include "daemon/history/format.h"
#include "daemon/platform.h"
#include "protocol/limits.h"

#include <errno.h>
#include <string.h>

#define HEADER_SEARCH_BYTES 4096
#define MEMORY_KEY "memory"
#define SHOWED_KEY "showed"
#define OS_KEY "os"
#define NUL_SYMBOL "\xe2\x90\x80" /* U+2400 stands for a NUL, which our JSON cannot hold */
#define PATH_LIMIT 4096
#define ANSWER_LIMIT 65536
#define NODE_LIMIT 100000

/* The core compares each device with each GPU, and an object takes far more memory than text. */
#define DEVICE_LIMIT 256
#define OBJECT_LIMIT 32768

/* The core compares each GPU with every runtime, and with every pair of devices. */
#define GPU_LIMIT 128
#define PAIR_LIMIT 4096

struct bug_report {
    const char *os;           /* as in an inspection */
    struct snapshot snapshot; /* its arena holds the rest */
    const struct core_export *exported;
};

/* The numbers differ between systems, so errors are stored by name. Any other is kept as EIO. */
enum stored_error { STORED_NONE, STORED_OTHER };
static const char *const error_names[] = {NULL,     "EIO",    "EACCES", "EPERM",  "EROFS",
                                          "EINVAL", "ENODEV", "ENXIO",  "EBUSY",  "ENODATA",
                                          "EAGAIN", "ENOMEM", "EMFILE", "ENOENT", "ETIMEDOUT"};
static const int error_numbers[COUNT(error_names)] = {0,      EIO,    EACCES, EPERM,  EROFS,
                                                      EINVAL, ENODEV, ENXIO,  EBUSY,  ENODATA,
                                                      EAGAIN, ENOMEM, EMFILE, ENOENT, ETIMEDOUT};
static const struct schema stored_error_schema = {KEYWORD_SCHEMA(error_names)};

/* It has one of `folder`, `file`, `link` and `ask`. */
struct line {
    const char *folder, *file, *text, *link, *to;
    enum stored_error lookup_error, read_error, access_error;
    const char *ask, *about, *answer;
};

static const struct field line_fields[] = {
    {FIELD(line, folder), .presence = OPTIONAL},
    {FIELD(line, file), .presence = OPTIONAL},
    {FIELD(line, text), .presence = OPTIONAL},
    {FIELD(line, link), .presence = OPTIONAL},
    {FIELD(line, to), .presence = OPTIONAL},
    {ENUM_FIELD(line, lookup_error, stored_error), .presence = OPTIONAL},
    {ENUM_FIELD(line, read_error, stored_error), .presence = OPTIONAL},
    {ENUM_FIELD(line, access_error, stored_error), .presence = OPTIONAL},
    {FIELD(line, ask), .presence = OPTIONAL},
    {FIELD(line, about), .presence = OPTIONAL},
    {FIELD_AS("answer", line, answer, json_schema, SHAPE_VALUE), .presence = OPTIONAL},
};
static const struct schema line_schema = {STRUCT_SCHEMA(line, line_fields)};

/* Writing */

static enum stored_error store_error(int error)
{
    for (size_t i = 0; i < COUNT(error_numbers); i++)
        if (error_numbers[i] == error)
            return (enum stored_error)i;
    return STORED_OTHER;
}

static const char *with_nul_symbols(struct arena *arena, const struct node *file)
{
    struct buffer text = {0};
    for (const char *part = file->text; part <= file->text + file->length; part += strlen(part) + 1)
        buffer_printf(&text, "%s%s", part > file->text ? NUL_SYMBOL : "", part);
    return arena_adopt(arena, buffer_finish(&text));
}

/* A folder's line is implied by the lines of its entries. */
static void write_node(struct arena *arena, const struct node *node, const char *path, cJSON *lines)
{
    struct line line = {.lookup_error = store_error(node->lookup_error),
                        .read_error = store_error(node->read_error),
                        .access_error = store_error(node->access_error)};
    if (node->kind == NODE_FOLDER) {
        line.folder = path;
    } else if (node->kind == NODE_LINK) {
        line.link = path;
        line.to = node->text;
    } else {
        line.file = path;
        line.text = node->text ? with_nul_symbols(arena, node) : NULL;
    }
    if (!node->first_child || node->read_error || node->access_error)
        json_append(lines, ENCODE(line, &line));
    for (const struct node *child = node->first_child; child; child = child->sibling)
        write_node(arena, child, arena_printf(arena, "%s/%s", path, child->name), lines);
}

static void write_snapshot(const struct snapshot *snapshot, cJSON *lines)
{
    struct arena arena = {0};
    for (const struct node *top = snapshot->files.first_child; top; top = top->sibling)
        write_node(&arena, top, arena_printf(&arena, "/%s", top->name), lines);
    for (const struct node *topic = snapshot->answers.first_child; topic; topic = topic->sibling) {
        for (const struct node *each = topic->first_child; each; each = each->sibling) {
            struct line line = {.ask = topic->name, .about = each->name, .answer = each->text};
            json_append(lines, ENCODE(line, &line));
        }
    }
    arena_free(&arena);
}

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
    write_snapshot(snapshot, lines);
    json_set(json_append(lines, cJSON_CreateObject()), SHOWED_KEY, summarize(state));
    json_set(json_append(lines, cJSON_CreateObject()), MEMORY_KEY, ENCODE(core_export, exported));
    return lines;
}

/* Reading */

static void set_text(struct arena *arena, struct node *node, const char *text)
{
    char *bytes = arena_alloc(arena, strlen(text) + 1);
    node->text = bytes;
    node->length = 0;
    while (*text) {
        bool is_nul = node->kind == NODE_FILE && text_starts_with(text, NUL_SYMBOL);
        if (!is_nul)
            bytes[node->length] = *text;
        node->length++;
        text += is_nul ? strlen(NUL_SYMBOL) : 1;
    }
}

/* Adds the folders above it too. NULL, with `fault` set, if there can be no such node. */
static struct node *add_path(struct snapshot *snapshot, const char *path, const char **fault)
{
    struct node *node = &snapshot->files;
    *fault = *path != '/' ? "a path must start with /" : NULL;
    if (strlen(path) >= PATH_LIMIT)
        *fault = "a path may be at most 4,095 bytes long";
    while (!*fault && *path) {
        size_t length = strcspn(++path, "/");
        if (length <= strlen("..") && strspn(path, ".") == length)
            *fault = "no part of a path may be empty, . or ..";
        else if (node->kind == NODE_FILE || node->kind == NODE_LINK)
            *fault = "the path is below a file or a link; give it with links resolved";
        else if (snapshot->node_count >= NODE_LIMIT)
            *fault = "a report may have at most 100,000 files, folders and links";
        if (*fault)
            break;
        node->kind = NODE_FOLDER;
        node = snapshot_add(snapshot, node, path, length);
        path += length;
    }
    return *fault ? NULL : node;
}

static const char *read_node(struct snapshot *snapshot, const struct line *line)
{
    enum node_kind kind = line->folder ? NODE_FOLDER : line->link ? NODE_LINK : NODE_FILE;
    const char *path = line->folder ? line->folder : line->link ? line->link : line->file;
    if (line->link && (!line->to || !*line->to || strlen(line->to) >= PATH_LIMIT))
        return "a link needs a target \"to\" of 1 to 4,095 bytes";
    const char *fault = NULL;
    struct node *node = add_path(snapshot, path, &fault);
    if (!node)
        return fault;
    if (node->kind && (node->kind != NODE_FOLDER || kind != NODE_FOLDER))
        return "an earlier line has this path already";

    node->kind = kind;
    node->lookup_error = error_numbers[line->lookup_error];
    node->read_error = error_numbers[line->read_error];
    node->access_error = error_numbers[line->access_error];
    if (line->link || (line->file && line->text))
        set_text(&snapshot->arena, node, line->link ? line->to : line->text);
    return NULL;
}

static const char *take_line(struct snapshot *snapshot, const struct line *line)
{
    if (!line->folder + !line->file + !line->link + !line->ask != 3)
        return "a line must have one of the texts \"file\", \"folder\", \"link\" and \"ask\"";
    if (!line->ask)
        return read_node(snapshot, line);
    if (line->answer && strlen(line->answer) > ANSWER_LIMIT)
        return "an answer may be at most 64 KiB long";
    snapshot_set_answer(snapshot, line->ask, line->about ? line->about : "",
                        line->answer ? line->answer : "null");
    return NULL;
}

static const char *read_snapshot_line(struct snapshot *snapshot, const cJSON *json)
{
    const cJSON *text = json_get(json, "text");
    if (text && !cJSON_IsString(text))
        return "\"text\" must be a string, also where the file holds a number";
    struct arena scratch = {0};
    const char *fault = codec_find_bad_keyword(&scratch, &line_schema, json);
    fault = fault ? arena_text(&snapshot->arena, fault)
                  : take_line(snapshot, DECODE(&scratch, line, json));
    arena_free(&scratch);
    return fault;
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
    return json_get(line, SHOWED_KEY) ? NULL : read_snapshot_line(&report->snapshot, line);
}

static char *read_report(struct bug_report *report, const char *text, size_t length,
                         const char *path)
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

static const char *size_error(const struct scan *scan, const struct core_export *exported)
{
    size_t count = scan->runtimes.count;
    array_each (runtime, exported->cache.runtimes)
        count += runtime->devices.count;
    if (scan->gpus.count > GPU_LIMIT)
        return "it has over 128 GPUs, the most that a report may have";
    if (scan->gpus.count * count > PAIR_LIMIT)
        return "its GPUs times its runtimes and devices are over 4,096, the most for a report";
    return NULL;
}

static const struct scan *scan_snapshot(struct bug_report *report, const char **error)
{
    struct arena *arena = &report->snapshot.arena;
    const struct scan *scan = NULL;
    snapshot_use(&report->snapshot);
    if (text_equal(report->os, MAC_OS))
        scan = platform_replay_mac(arena, error);
    else if (text_equal(report->os, platform_os))
        scan = platform_scan_anew(arena, error);
    else
        *error = arena_printf(arena, "its \"os\" is %s, whose code this build lacks", report->os);
    snapshot_use(NULL);
    if (snapshot_error(&report->snapshot))
        *error = snapshot_error(&report->snapshot);
    else if (scan)
        *error = size_error(scan, report->exported);
    return *error ? NULL : scan;
}

struct core *bug_report_replay(const char *text, size_t length, const char *path, char **error)
{
    struct bug_report report = {0};
    const char *reason = NULL;
    *error = read_report(&report, text, length, path);
    const struct scan *scan = *error ? NULL : scan_snapshot(&report, &reason);
    if (!scan && !*error)
        *error = xasprintf("%s: its machine cannot be scanned: %s", path, reason);
    struct core *core = scan ? core_rebuild(report.exported, scan) : NULL;
    snapshot_free(&report.snapshot);
    return core;
}
