#include "base/text.h"

#include "base/buffer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_contains(const char *text, const char *part)
{
    return text && part && strcasestr(text, part);
}

int text_index(const char *text, const char *const *names, size_t count)
{
    for (size_t i = 0; text && i < count; i++)
        if (text_equal(text, names[i]))
            return (int)i;
    return -1;
}

const char *path_name(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? slash + 1 : path;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

static _Thread_local const char *(*variable_reader)(const char *name);

const char *variable_get(const char *name)
{
    return variable_reader ? variable_reader(name) : getenv(name);
}

void variables_read_with(const char *(*reader)(const char *name))
{
    variable_reader = reader;
}

const char *text_from_environment(const char *name, const char *otherwise)
{
    const char *value = variable_get(name);
    return value && *value ? value : otherwise;
}

uint64_t text_hash(const char *text)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    while (*text)
        hash = (hash ^ (unsigned char)*text++) * UINT64_C(0x100000001b3);
    return hash;
}

/* The length of the character at `bytes`, or 0. Unlike mbrtowc, it needs no locale. */
static size_t decode(const char *bytes, size_t available, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t code = (unsigned char)bytes[0];
    size_t length = code < 0x80 ? 1 : code < 0xc0 ? 0 : code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;
    if (length == 0 || length > available || code >= 0xf8)
        return 0;
    if (length > 1)
        code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | ((uint32_t)bytes[i] & 0x3f);
    }
    *character = code;
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

bool text_is_utf8(const char *bytes, size_t length)
{
    uint32_t character;
    for (size_t at = 0, step; at < length; at += step) {
        step = (unsigned char)bytes[at] < 0x80 ? 1 : decode(bytes + at, length - at, &character);
        if (!step)
            return false;
    }
    return true;
}

size_t text_decode(const char *text, uint32_t *character)
{
    return decode(text, strnlen(text, 4), character);
}

bool text_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

static char *repair(const char *text, bool keep_controls)
{
    struct buffer repaired = {0};
    for (size_t at = 0, length = strlen(text); at < length;) {
        uint32_t character;
        size_t step = decode(text + at, length - at, &character);
        if (step && (keep_controls || !text_is_control(character)))
            buffer_add(&repaired, text + at, step);
        else
            buffer_add_text(&repaired,
                            isspace((unsigned char)text[at]) ? " " : REPLACEMENT_CHARACTER);
        at += step ? step : 1;
    }
    return buffer_finish(&repaired);
}

char *text_to_utf8(const char *text)
{
    return repair(text, true);
}

char *text_to_printable(const char *text)
{
    return repair(text, false);
}
