#include "tools/json_schema.h"

#include "base/buffer.h"
#include "base/json.h"
#include "protocol/awake.h"
#include "protocol/event.h"
#include "protocol/holders.h"
#include "protocol/inspection.h"
#include "protocol/query.h"
#include "protocol/timeline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LINE_WIDTH 100

/* The results of methods. Every named schema inside them is defined too. */
static const struct {
    const struct schema *schema;
    bool nullable;
} results[] = {
    {&state_schema, false},       {&active_schema, true},        {&active_brief_schema, true},
    {&history_schema, false},     {&holders_schema, false},      {&inspection_schema, false},
    {&status_schema, false},      {&query_result_schema, false}, {&timeline_schema, false},
    {&sleep_facts_schema, false}, {&awake_result_schema, false},
};

static const char *const type_names[] = {
    [SCHEMA_TEXT] = "string",     [SCHEMA_BOOL] = "boolean",  [SCHEMA_TRISTATE] = "boolean",
    [SCHEMA_INTEGER] = "integer", [SCHEMA_NUMBER] = "number", [SCHEMA_COUNT] = "integer",
    [SCHEMA_TIME] = "string",     [SCHEMA_STRUCT] = "object",
};

static cJSON *describe(cJSON *definitions, const struct schema *schema, bool nullable);

static cJSON *object_with(const char *key, cJSON *value)
{
    cJSON *object = cJSON_CreateObject();
    json_set(object, key, value);
    return object;
}

static cJSON *of_type(const char *type, bool nullable)
{
    const char *types[] = {type, "null"};
    return object_with("type",
                       nullable ? cJSON_CreateStringArray(types, 2) : json_new_string(type));
}

/* The member `key`, which is first made by `create` if it is missing. */
static cJSON *member(cJSON *object, const char *key, cJSON *(*create)(void))
{
    return json_get(object, key) ? json_get(object, key) : json_set(object, key, create());
}

static bool can_be_null(const struct field *field)
{
    enum schema_kind kind = field->schema->kind;
    bool always_known = kind == SCHEMA_BOOL || kind == SCHEMA_INTEGER || kind == SCHEMA_STRUCT;
    return field->presence != REQUIRED && !(always_known && field->shape == SHAPE_VALUE);
}

static cJSON *describe_field(cJSON *definitions, const struct field *field)
{
    if (field->shape != SHAPE_ARRAY && field->shape != SHAPE_MAP)
        return describe(definitions, field->schema, can_be_null(field));

    cJSON *json = of_type(field->shape == SHAPE_MAP ? "object" : "array", can_be_null(field));
    if (field->shape == SHAPE_MAP)
        json_set(json, "additionalProperties",
                 describe_field(definitions, &field->schema->fields[1]));
    else
        json_set(json, "items", describe(definitions, field->schema, false));
    return json;
}

static void add_field(cJSON *definitions, cJSON *object, const struct field *field, bool required)
{
    if (field->shape == SHAPE_MERGED) {
        schema_each (inner, field->schema)
            add_field(definitions, object, inner, required && !inner->only);
        return;
    }
    if (required && field->presence != OPTIONAL)
        json_append(member(object, "required", cJSON_CreateArray), json_new_string(field->name));
    json_set(member(object, "properties", cJSON_CreateObject), field->name,
             describe_field(definitions, field));
}

/* The keywords whose BIT is in `only`; all of them if it is 0. */
static cJSON *describe_keywords(const struct schema *schema, uint32_t only, bool nullable)
{
    cJSON *keywords = cJSON_CreateArray();
    for (unsigned value = 1; value < schema->count; value++)
        if (keyword_text(schema, value) && (!only || only & BIT(value)))
            json_append(keywords, json_new_string(keyword_text(schema, value)));
    if (nullable)
        json_append(keywords, cJSON_CreateNull());
    return object_with("enum", keywords);
}

/* The part of `object` that applies only while `tag` has one of the values in `only`. */
static cJSON *conditional_part(cJSON *object, const struct field *tag, uint32_t only)
{
    cJSON *values = describe_keywords(tag->schema, only, false);
    cJSON *rule = object_with("if", object_with("properties", object_with(tag->name, values)));
    cJSON *rules = member(object, "allOf", cJSON_CreateArray);
    json_each (known, rules) {
        if (json_equal(json_get(known, "if"), json_get(rule, "if"))) {
            cJSON_Delete(rule);
            return json_get(known, "then");
        }
    }
    return json_set(json_append(rules, rule), "then", cJSON_CreateObject());
}

static void add_fields(cJSON *definitions, cJSON *object, const struct schema *schema)
{
    const struct field *tag = NULL;
    schema_each (field, schema)
        if (schema->tagged && field->name && field->offset == schema->tag_offset)
            tag = field;

    /* A field that depends on the tag of an outer struct cannot be required here. */
    schema_each (field, schema)
        if (tag && field->only)
            add_field(definitions, conditional_part(object, tag, field->only), field, true);
        else
            add_field(definitions, object, field, !field->only);
}

static cJSON *describe_in_full(cJSON *definitions, const struct schema *schema, bool nullable)
{
    if (schema->kind == SCHEMA_JSON)
        return cJSON_CreateObject();
    if (schema->kind == SCHEMA_KEYWORD)
        return describe_keywords(schema, 0, nullable);

    cJSON *json = of_type(type_names[schema->kind], nullable);
    if (schema->kind == SCHEMA_INTEGER || schema->kind == SCHEMA_COUNT)
        json_set_number(json, "minimum", 0);
    if (schema->pattern)
        json_set_string(json, "pattern", schema->pattern);
    if (schema->kind == SCHEMA_STRUCT)
        add_fields(definitions, json, schema);
    return json;
}

/* The first use of a named schema decides whether its definition allows null. */
static cJSON *describe(cJSON *definitions, const struct schema *schema, bool nullable)
{
    if (!schema->name)
        return describe_in_full(definitions, schema, nullable);

    cJSON *wanted = describe_in_full(definitions, schema, nullable);
    const cJSON *defined = json_get(definitions, schema->name);
    if (defined && !json_equal(defined, wanted))
        return wanted;

    json_set(definitions, schema->name, wanted);
    cJSON *reference = cJSON_CreateObject();
    char *path = xasprintf("#/$defs/%s", schema->name);
    json_set_string(reference, "$ref", path);
    free(path);
    return reference;
}

/* Adds `json` on one line if `indent` is negative, and otherwise breaks it where it is too long. */
static void lay_out(struct buffer *text, const cJSON *json, int indent);

static bool fits_on_line(const struct buffer *text, const cJSON *json)
{
    struct buffer line = {0};
    buffer_add_text(&line, text->length ? strrchr(text->data, '\n') : "");
    lay_out(&line, json, -1);
    size_t width = line.length;
    buffer_free(&line);
    return width < LINE_WIDTH;
}

static void lay_out(struct buffer *text, const cJSON *json, int indent)
{
    if (!json->child) {
        char *value = json_print(json);
        buffer_add_text(text, value);
        free(value);
        return;
    }

    bool broken = indent >= 0 && !fits_on_line(text, json);
    buffer_add_text(text, cJSON_IsArray(json) ? "[" : "{");
    json_each (item, json) {
        bool first = item == json->child;
        bool is_word = cJSON_IsArray(json) && !item->child;
        buffer_add_text(text, first ? "" : ",");
        if (broken && (first || !is_word || !fits_on_line(text, item)))
            buffer_printf(text, "\n%*s", indent + 2, "");
        else if (!first)
            buffer_add_text(text, " ");
        if (cJSON_IsObject(json))
            buffer_printf(text, "\"%s\": ", item->string);
        lay_out(text, item, broken ? indent + 2 : -1);
    }
    if (broken)
        buffer_printf(text, "\n%*s", indent, "");
    buffer_add_text(text, cJSON_IsArray(json) ? "]" : "}");
}

const char *json_schema_print(const char *template)
{
    const char *error;
    cJSON *document = json_parse(template, strlen(template), &error);
    if (!document)
        return error;

    cJSON *definitions = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT(results); i++)
        cJSON_Delete(describe(definitions, results[i].schema, results[i].nullable));
    json_each (written, json_get(document, "$defs"))
        json_each (part, written)
            json_set_copy(member(definitions, written->string, cJSON_CreateObject), part->string,
                          part);
    json_set(document, "$defs", definitions);

    struct buffer text = {0};
    lay_out(&text, document, 0);
    puts(text.data);
    buffer_free(&text);
    cJSON_Delete(document);
    return NULL;
}
