#include "daemon/server/request.h"

#include "protocol/event.h"
#include "protocol/query.h"
#include "protocol/scan.h"
#include "protocol/times.h"

#include <ctype.h>
#include <string.h>

static const struct field params_fields[] = {
    [PARAM_BRIEF - 1] = {FIELD(params, brief)},
    [PARAM_WAIT - 1] = {FIELD(params, wait)},
    [PARAM_WAKE - 1] = {FIELD(params, wake)},
    [PARAM_SINCE - 1] = {COUNT_FIELD(params, since)},
    [PARAM_FROM - 1] = {TIME_FIELD(params, from)},
    [PARAM_COUNT - 1] = {COUNT_FIELD(params, count)},
    [PARAM_SLICES - 1] = {COUNT_FIELD(params, slices)},
    [PARAM_STREAM - 1] = {FIELD(params, stream)},
    [PARAM_TYPES - 1] = {FIELD(params, types)},
    [PARAM_APIS - 1] = {FIELD(params, apis)},
    [PARAM_RESULTS - 1] = {ARRAY_FIELD(params, results, measurement)},
    [PARAM_GPU - 1] = {FIELD(params, gpu)},
    [PARAM_REASON - 1] = {FIELD(params, reason)},
    [PARAM_CLEAR - 1] = {FIELD(params, clear)},
    [PARAM_PARTS - 1] = {FIELD(params, parts)},
    [PARAM_MUST_KNOW - 1] = {FIELD(params, must_know)},
    [PARAM_TIMEOUT_MS - 1] = {COUNT_FIELD(params, timeout_ms)},
};
static const struct schema params_schema = {STRUCT_SCHEMA(params, params_fields)};

struct cursor {
    const char *at, *end;
};

/* The text is known to be valid JSON, with a number still to come. */
static char *next_number(struct cursor *text)
{
    for (bool in_string = false;
         in_string || !(isdigit((unsigned char)*text->at) || *text->at == '-'); text->at++) {
        if (*text->at == '"')
            in_string = !in_string;
        else if (*text->at == '\\')
            text->at++;
    }
    const char *start = text->at;
    while (text->at < text->end && strchr("0123456789+-.eE", *text->at))
        text->at++;
    return xstrndup(start, (size_t)(text->at - start));
}

/* An id must come back as it was sent, and a double would round a 64-bit one. */
static void keep_spellings(cJSON *value, struct cursor *text)
{
    if (cJSON_IsNumber(value))
        value->valuestring = next_number(text);
    json_each (item, value)
        keep_spellings(item, text);
}

cJSON *request_parse(const char *line, size_t length, const char **fault)
{
    cJSON *value = json_parse(line, length, fault);
    if (value)
        keep_spellings(value, &(struct cursor){line, line + length});
    return value;
}

static const cJSON *id_of(const cJSON *request)
{
    return cJSON_IsObject(request) ? cJSON_GetObjectItemCaseSensitive(request, "id") : NULL;
}

static bool is_id(const cJSON *id)
{
    return cJSON_IsString(id) || cJSON_IsNumber(id) || cJSON_IsNull(id);
}

const char *request_fault(const cJSON *request)
{
    const cJSON *params = json_get(request, "params");
    if (!cJSON_IsObject(request))
        return "a request must be an object";
    if (!json_is(request, "jsonrpc", "2.0"))
        return "jsonrpc must be \"2.0\"";
    if (!json_string(request, "method"))
        return "method must be a string";
    if (id_of(request) && !is_id(id_of(request)))
        return "id must be a string, a number or null";
    if (params && !cJSON_IsObject(params) && !cJSON_IsArray(params))
        return "params must be an object or an array";
    return NULL;
}

char *request_id(const cJSON *request)
{
    const cJSON *id = id_of(request);
    if (!id || !is_id(id))
        return NULL;
    return cJSON_IsNumber(id) ? xstrdup(id->valuestring) : json_print(id);
}

/* NULL, or what the value must be instead. */
static const char *type_fault(const struct field *field, const cJSON *value)
{
    enum schema_kind kind = field->schema->kind;
    if (field->shape == SHAPE_ARRAY) {
        json_each (item, cJSON_IsArray(value) ? value : NULL)
            if (kind == SCHEMA_TEXT ? !cJSON_IsString(item) : !cJSON_IsObject(item))
                return kind == SCHEMA_TEXT ? "hold strings" : "hold objects";
        return cJSON_IsArray(value) ? NULL : "be an array";
    }
    if (kind == SCHEMA_COUNT)
        return count_of(cJSON_GetNumberValue(value)).known ? NULL : "be a whole number, 0 or more";
    if (kind == SCHEMA_TIME)
        return timestamp_parse(cJSON_GetStringValue(value), &(int64_t){0})
                   ? NULL
                   : "be a time such as 2026-12-25T17:03:11.204Z";
    if (kind == SCHEMA_BOOL)
        return cJSON_IsBool(value) ? NULL : "be true or false";
    return cJSON_IsString(value) ? NULL : "be a string";
}

/* False if there are more values than names. */
static bool name_positions(cJSON *request, const enum param *allowed)
{
    cJSON *named = cJSON_CreateObject();
    const cJSON *value = json_first(json_get(request, "params"));
    for (; value && *allowed; value = value->next)
        json_set_copy(named, params_fields[*allowed++ - 1].name, value);
    bool all_named = !value;
    json_set(request, "params", named);
    return all_named;
}

const char *request_params(struct arena *arena, cJSON *request, const enum param *allowed,
                           const struct params **params)
{
    static const struct params none;
    if (cJSON_IsArray(json_get(request, "params")) && !name_positions(request, allowed))
        return "too many parameters";
    const cJSON *given = json_get(request, "params");

    /* If a misspelt `since` were ignored, events would be lost silently. */
    json_each (value, given) {
        const enum param *param = allowed;
        while (*param && !text_equal(params_fields[*param - 1].name, value->string))
            param++;
        if (!*param)
            return arena_printf(arena, "%s is no parameter of this method", value->string);
        const char *fault =
            cJSON_IsNull(value) ? NULL : type_fault(&params_fields[*param - 1], value);
        if (fault)
            return arena_printf(arena, "%s must %s", value->string, fault);
    }
    *params = given ? DECODE(arena, params, given) : &none;
    array_each (type, (*params)->types)
        if (!KEYWORD_FIND(event_type, *type))
            return arena_printf(arena, "%s is no type of event", *type);
    array_each (api, (*params)->apis)
        if (!KEYWORD_FIND(api, *api))
            return arena_printf(arena, "%s is no API", *api);
    array_each (part, (*params)->parts)
        if (!KEYWORD_FIND(part, *part))
            return arena_printf(arena, "%s is no part of a query", *part);
    return NULL;
}
