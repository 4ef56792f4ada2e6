#include "daemon/capture/snapshot_lines.h"

#include "base/buffer.h"
#include "protocol/codec.h"

#include <errno.h>
#include <string.h>

#define NUL_SYMBOL "\xe2\x90\x80" /* U+2400 stands for a NUL, which our JSON cannot hold */
#define PATH_LIMIT 4096
#define ANSWER_LIMIT 65536
#define NODE_LIMIT 100000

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

void snapshot_write_lines(const struct snapshot *snapshot, cJSON *lines)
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

const char *snapshot_read_line(struct snapshot *snapshot, const cJSON *json)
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
