#include "daemon/linux/parse.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

const char *parse_next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end ? end + 1 : NULL;
}

double parse_number(const char *text)
{
    if (!text)
        return NAN;
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, text_starts_with(text, "0x") ? 16 : 10);
    bool whole = end != text && errno == 0 && (!*end || isspace((unsigned char)*end));
    return whole ? (double)number : NAN;
}

const char *parse_field(const char *text, const char *key)
{
    for (const char *line = text; line; line = parse_next_line(line))
        if (text_starts_with(line, key))
            return line + strlen(key) + strspn(line + strlen(key), " \t");
    return NULL;
}

enum power_profile parse_profile(const char *word)
{
    static const struct {
        const char *word;
        enum power_profile profile;
    } profiles[] = {
        {"low-power", PROFILE_LOW_POWER},
        {"cool", PROFILE_LOW_POWER},
        {"quiet", PROFILE_LOW_POWER},
        {"balanced", PROFILE_BALANCED},
        {"balanced-performance", PROFILE_PERFORMANCE},
        {"performance", PROFILE_PERFORMANCE},
        {"max-power", PROFILE_PERFORMANCE},
    };
    for (size_t i = 0; i < COUNT(profiles); i++)
        if (text_equal(word, profiles[i].word))
            return profiles[i].profile;
    return PROFILE_UNKNOWN;
}

/* An audio function has an address of its own, so it never matches. */
bool parse_switcheroo(const char *text, const char *id, struct switcheroo_client *client)
{
    for (const char *line = text; line; line = parse_next_line(line)) {
        char mark;
        char power[8];
        char address[PCI_ADDRESS_SIZE];
        if (sscanf(line, "%*[0-9]:%*[^:\n]:%c:%7[^:\n]:%16s", &mark, power, address) == 3 &&
            text_equal(address, id)) {
            *client = (struct switcheroo_client){.active = mark == '+',
                                                 .off = text_equal(power, "Off"),
                                                 .asleep = text_equal(power, "DynOff")};
            return true;
        }
    }
    return false;
}

/* What comes before /dev is ignored: a process in a chroot shows a longer path. */
const char *parse_device_link(const char *target)
{
    static const char *const prefixes[] = {
        "/dev/dri/renderD", "/dev/dri/card",     "/dev/nvidia",         "/dev/kfd",
        "/dev/dxg",         "/dev/snd/",         "/dev/mali",           "/dev/galcore",
        "/dev/kgsl-3d",     "/dev/nvgpu/igpu0/", "/dev/nvhost-ctrl-gpu"};
    for (size_t i = 0; i < COUNT(prefixes); i++) {
        const char *found = strstr(target, prefixes[i]);
        if (found && !strpbrk(found + strlen(prefixes[i]), "/ "))
            return found;
    }
    return NULL;
}

const char *parse_icd(char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (text_starts_with(text, byte_order_mark))
        text += strlen(byte_order_mark);
    text = text_trim(text);
    text[strcspn(text, "\r\n")] = '\0';
    return *text ? text_trim(text) : NULL;
}

static uint32_t word_at(const char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/*
 * The layout is glibc's, in dl-cache.h. Before 2.32 an older table comes first. Of two libraries
 * with one name, the 64-bit one is listed first.
 */
const char *parse_loader_cache(const char *cache, size_t length, const char *name)
{
    static const char magic[] = "glibc-ld.so.cache1.1";
    enum { COUNT_AT = 20, HEADER_SIZE = 48, KEY_AT = 4, VALUE_AT = 8, ENTRY_SIZE = 24 };

    const char *table = memmem(cache, length, magic, strlen(magic));
    size_t size = table ? length - (size_t)(table - cache) : 0;
    if (size < HEADER_SIZE)
        return NULL;
    for (size_t i = 0; i < word_at(table + COUNT_AT) && i < (size - HEADER_SIZE) / ENTRY_SIZE;
         i++) {
        const char *entry = table + HEADER_SIZE + i * ENTRY_SIZE;
        uint32_t key = word_at(entry + KEY_AT);
        uint32_t value = word_at(entry + VALUE_AT);
        if (key < size && value < size && text_equal(table + key, name))
            return table + value;
    }
    return NULL;
}

const char *parse_product_name(char *name)
{
    char *opening = strchr(name, '[');
    char *closing = opening ? strchr(opening, ']') : NULL;
    if (!closing || closing == opening + 1)
        return text_trim(name);
    *closing = '\0';
    return text_trim(opening + 1);
}

struct texts parse_words(struct arena *arena, const char *line)
{
    struct texts words = {.known = true};
    while (line && *(line += strspn(line, " \t\r\"'")) && *line != '\n') {
        size_t length = strcspn(line, " \t\r\"'\n");
        *array_add(arena, &words) = arena_adopt(arena, xstrndup(line, length));
        line += length;
    }
    return words;
}

struct texts parse_distribution(struct arena *arena, const char *os_release)
{
    struct texts words = parse_words(arena, parse_field(os_release, "ID="));
    array_extend(arena, &words, parse_words(arena, parse_field(os_release, "ID_LIKE=")));
    return words;
}
