#include "daemon/history/plain_json.h"

#include "base/json.h"

#include <limits.h>
#include <string.h>

#define DIGIT_LIMIT 15 /* a double holds them exactly */
#define BLOCK 64

/* The text ends with a NUL, which no rule accepts. */
struct parser {
    const char *text, *at;
    char *copy; /* of the text, for strings. Reading where a NUL was just put would stall the CPU */
    cJSON *unused, *end;
};

static cJSON *parse_value(struct parser *parser, int depth);

static bool skip(struct parser *parser, char character)
{
    while (*parser->at == ' ')
        parser->at++;
    if (*parser->at != character)
        return false;
    parser->at++;
    return true;
}

/* From after the opening quote. */
static char *parse_string(struct parser *parser)
{
    const char *start = parser->at;
    const char *end = strchr(start, '"');
    if (!end)
        return NULL;
    parser->copy[end - parser->text] = '\0';
    parser->at = end + 1;
    return parser->copy + (start - parser->text);
}

static bool parse_integer(struct parser *parser, cJSON *node)
{
    const char *start = parser->at;
    int64_t value = 0;
    while (*parser->at >= '0' && *parser->at <= '9' && parser->at - start < DIGIT_LIMIT)
        value = 10 * value + (*parser->at++ - '0');
    node->type = cJSON_Number;
    node->valuedouble = (double)value;
    node->valueint = value < INT_MAX ? (int)value : INT_MAX;
    return parser->at > start && (*start != '0' || parser->at == start + 1);
}

static bool parse_word(struct parser *parser, cJSON *node, const char *word, int type)
{
    if (*parser->at != *word || strncmp(parser->at, word, strlen(word)) != 0)
        return false;
    parser->at += strlen(word);
    node->type = type;
    return true;
}

static bool parse_items(struct parser *parser, cJSON *node, int type, int depth)
{
    char closer = type == cJSON_Object ? '}' : ']';
    node->type = type;
    if (skip(parser, closer))
        return true;
    cJSON **link = &node->child;
    do {
        char *key = NULL;
        if (type == cJSON_Object &&
            !(skip(parser, '"') && (key = parse_string(parser)) && skip(parser, ':')))
            return false;
        if (!(*link = parse_value(parser, depth + 1)))
            return false;
        (*link)->string = key;
        link = &(*link)->next;
    } while (skip(parser, ','));
    return skip(parser, closer);
}

static cJSON *parse_value(struct parser *parser, int depth)
{
    if (parser->unused == parser->end || depth >= JSON_DEPTH_LIMIT)
        return NULL;
    cJSON *node = parser->unused++;
    *node = (cJSON){.type = cJSON_String};
    bool parsed = skip(parser, '"')   ? (node->valuestring = parse_string(parser)) != NULL
                  : skip(parser, '{') ? parse_items(parser, node, cJSON_Object, depth)
                  : skip(parser, '[') ? parse_items(parser, node, cJSON_Array, depth)
                                      : parse_word(parser, node, "null", cJSON_NULL) ||
                                            parse_word(parser, node, "true", cJSON_True) ||
                                            parse_word(parser, node, "false", cJSON_False) ||
                                            parse_integer(parser, node);
    return parsed ? node : NULL;
}

/* Blocks of a fixed size let the compiler use vector instructions. */
static bool is_plain(const char *text, size_t length)
{
    unsigned char unusual = 0;
    for (size_t start = 0; start < length; start += BLOCK) {
        const char *block = text + (start + BLOCK < length ? start : length - BLOCK);
        for (size_t i = 0; i < BLOCK; i++)
            unusual |= (unsigned char)(((signed char)block[i] < ' ') | (block[i] == '\\'));
    }
    return !unusual;
}

const cJSON *plain_json_parse(struct plain_json *memory, const char *text, size_t length)
{
    if (length < BLOCK || length > sizeof memory->text || !is_plain(text, length))
        return NULL;
    struct parser parser = {text, text, memcpy(memory->text, text, length), memory->nodes,
                            memory->nodes + COUNT(memory->nodes)};
    const cJSON *value = parse_value(&parser, 0);
    return parser.at == text + length ? value : NULL;
}
