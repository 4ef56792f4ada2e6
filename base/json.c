#include "base/json.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_EXACT_INTEGER 9007199254740992.0

static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* cJSON takes whatever strtod does, such as 01, -.5 and 1. */
static bool starts_bad_number(const char *at, const char *end, char previous)
{
    if (*at != '.' && *at != '-' && *at != '0')
        return false;
    bool digit_follows = at + 1 < end && isdigit((unsigned char)at[1]);
    if (*at != '0')
        return !digit_follows;
    return digit_follows && !isdigit((unsigned char)previous) && !strchr(".eE+", previous);
}

/* Finds what cJSON would let through, cut short, or recurse too deeply for. */
static const char *find_fault(const char *bytes, size_t length)
{
    const char *end = bytes + length;
    bool in_string = false;
    int depth = 0;
    char previous = ' '; /* outside strings, and not counting a minus sign */

    if (!text_is_utf8(bytes, length))
        return "invalid UTF-8";
    for (const char *at = bytes; at < end; at++) {
        while (in_string && at + 1 < end && *at > '"' && *at != '\\')
            at++;
        if ((unsigned char)*at < 0x20 && (in_string || !is_space(*at)))
            return "a raw control character";
        if (*at == '"') {
            in_string = !in_string;
        } else if (in_string && *at == '\\') {
            if (end - at >= 6 && memcmp(at, "\\u0000", 6) == 0)
                return "a NUL character in a string";
            at++;
        } else if (!in_string) {
            depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
            if (depth > JSON_DEPTH_LIMIT)
                return "nested more than 32 deep";
            if (starts_bad_number(at, end, previous))
                return "a malformed number";
            if (*at != '-')
                previous = *at;
        }
    }
    return NULL;
}

cJSON *json_parse(const char *bytes, size_t length, const char **error)
{
    while (length && is_space(bytes[length - 1]))
        length--;

    const char *end = NULL;
    const char *fault = length ? find_fault(bytes, length) : "empty";
    cJSON *value = fault ? NULL : cJSON_ParseWithLengthOpts(bytes, length, &end, false);
    if (value && end == bytes + length)
        return value;

    if (error)
        *error = fault ? fault : value ? "text after the JSON value" : "malformed JSON";
    cJSON_Delete(value);
    return NULL;
}

char *json_print(const cJSON *value)
{
    return value ? cJSON_PrintUnformatted(value) : xasprintf("null");
}

cJSON *json_copy(const cJSON *value)
{
    return value ? cJSON_Duplicate(value, true) : cJSON_CreateNull();
}

/* cJSON_Compare takes time quadratic in the keys and exponential in the depth. */
bool json_equal(const cJSON *a, const cJSON *b)
{
    if (!a || !b)
        return (!a || cJSON_IsNull(a)) && (!b || cJSON_IsNull(b));
    if (!(cJSON_IsObject(a) && cJSON_IsObject(b)) && !(cJSON_IsArray(a) && cJSON_IsArray(b)))
        return cJSON_Compare(a, b, true);

    const cJSON *left = a->child;
    const cJSON *right = b->child;
    for (; left && right; left = left->next, right = right->next) {
        bool aligned = cJSON_IsArray(a) || text_equal(left->string, right->string);
        if (!json_equal(left, aligned ? right : json_get(b, left->string)))
            return false;
        if (!aligned && !json_equal(right, json_get(a, right->string)))
            return false;
    }
    return !left && !right;
}

cJSON *json_first(const cJSON *container)
{
    return container ? container->child : NULL;
}

/* The hottest function of both programs, so it calls neither strcmp nor cJSON's type tests. */
cJSON *json_get(const cJSON *object, const char *key)
{
    if (!key || !object || !(object->type & cJSON_Object))
        return NULL;
    json_each (member, object) {
        size_t i = 0;
        while (member->string && member->string[i] == key[i] && key[i])
            i++;
        if (member->string && member->string[i] == key[i])
            return member->type & cJSON_NULL ? NULL : member;
    }
    return NULL;
}

const char *json_string(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(json_get(object, key));
}

double json_number(const cJSON *object, const char *key, double unknown)
{
    const cJSON *member = json_get(object, key);
    return member && cJSON_IsNumber(member) && isfinite(member->valuedouble) ? member->valuedouble
                                                                             : unknown;
}

bool json_is_whole(double number)
{
    return number >= -LARGEST_EXACT_INTEGER && number <= LARGEST_EXACT_INTEGER &&
           (double)(int64_t)number == number;
}

int64_t json_integer(const cJSON *object, const char *key, int64_t unknown)
{
    double number = json_number(object, key, NAN);
    return json_is_whole(number) ? (int64_t)number : unknown;
}

bool json_is_true(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

bool json_is_false(const cJSON *object, const char *key)
{
    return cJSON_IsFalse(json_get(object, key));
}

bool json_is(const cJSON *object, const char *key, const char *text)
{
    return text && text_equal(json_string(object, key), text);
}

cJSON *json_new_string(const char *text)
{
    if (!text)
        return cJSON_CreateNull();
    if (text_is_utf8(text, strlen(text)))
        return cJSON_CreateString(text);
    char *repaired = text_to_utf8(text);
    cJSON *value = cJSON_CreateString(repaired);
    free(repaired);
    return value;
}

cJSON *json_set(cJSON *object, const char *key, cJSON *value)
{
    if (!value)
        value = cJSON_CreateNull();
    if (cJSON_GetObjectItemCaseSensitive(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_AddItemToObject(object, key, value);
    return value;
}

void json_set_string(cJSON *object, const char *key, const char *text)
{
    json_set(object, key, json_new_string(text));
}

void json_set_number(cJSON *object, const char *key, double number)
{
    json_set(object, key, isfinite(number) ? cJSON_CreateNumber(number) : NULL);
}

void json_set_bool(cJSON *object, const char *key, bool value)
{
    json_set(object, key, cJSON_CreateBool(value));
}

void json_set_copy(cJSON *object, const char *key, const cJSON *value)
{
    json_set(object, key, json_copy(value));
}

cJSON *json_append(cJSON *array, cJSON *value)
{
    cJSON_AddItemToArray(array, value);
    return value;
}
