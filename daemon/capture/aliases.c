#include "daemon/capture/aliases.h"

#include "base/buffer.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define DIGITS "0123456789"
#define UUID_FORM "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
#define ADDRESS_FORM "xx:xx:xx:xx:xx:xx" /* of Bluetooth, in the name of a mouse's battery */
#define SERIAL_DIGITS 16
#define NAME_ENDS "/:\"\\\r\n"
#define BEFORE_A_PATH " \t\r\n\"'(:=,;"

static const char *const home_folders[] = {"/home/", "/Users/", "/media/"};

/* A user may be called nvidia, and these must stay as they are. */
static const char *const system_folders[] = {"/sys/", "/proc/",  "/dev/",    "/etc/",    "/usr/",
                                             "/lib/", "/lib64/", "/System/", "/Library/"};
static const char *const driver_files[] = {".so", ".json", ".icd", ".dylib", ".framework"};

/* One pass over a text. Each replacer writes the alias for what is at `at`, and gives its length.
 */
struct rewriting {
    struct aliases *aliases;
    const char *start, *at;
    bool in_private_path;
    struct buffer out;
};

/* From 1. */
static size_t number_in(struct aliases *aliases, struct texts *seen, const char *text,
                        size_t length)
{
    array_each (old, *seen)
        if (strlen(*old) == length && strncasecmp(*old, text, length) == 0)
            return (size_t)(old - seen->items) + 1;
    *array_add(&aliases->arena, seen) = arena_adopt(&aliases->arena, xstrndup(text, length));
    return seen->count;
}

static const char *uuid_alias(struct aliases *aliases, const char *uuid, size_t length)
{
    if (strspn(uuid, "0-") >= length)
        return arena_adopt(&aliases->arena, xstrndup(uuid, length));
    return arena_printf(&aliases->arena, "00000000-0000-4000-8000-%012zx",
                        number_in(aliases, &aliases->uuids, uuid, length));
}

/* The kernel writes one serial number in hexadecimal and in decimal. 0 means that there is none. */
static size_t serial_alias(struct aliases *aliases, const char *digits, int base)
{
    unsigned long long serial = strtoull(digits, NULL, base);
    const char *key = arena_printf(&aliases->arena, "%llx", serial);
    return serial ? number_in(aliases, &aliases->serials, key, strlen(key)) : 0;
}

static bool has_form(const char *text, const char *form)
{
    while (*form && (*form == 'x' ? isxdigit((unsigned char)*text) : *text == *form))
        form++, text++;
    return !*form;
}

static bool follows(const struct rewriting *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return (size_t)(text->at - text->start) >= length &&
           strncmp(text->at - length, prefix, length) == 0;
}

static size_t replace_uuid(struct rewriting *text)
{
    size_t length = has_form(text->at, UUID_FORM) ? strlen(UUID_FORM) : 0;
    size_t digits = follows(text, "GPU-") ? strspn(text->at, HEX_DIGITS "-") : 0;
    if (!length && digits >= SERIAL_DIGITS / 2 && digits <= SERIAL_DIGITS &&
        digits == strspn(text->at, HEX_DIGITS)) {
        buffer_printf(&text->out, "%016zx", serial_alias(text->aliases, text->at, 16));
        return digits;
    }
    if (!length && digits >= SERIAL_DIGITS / 2)
        length = digits;
    if (length)
        buffer_add_text(&text->out, uuid_alias(text->aliases, text->at, length));
    return length;
}

static size_t replace_address(struct rewriting *text)
{
    if (!has_form(text->at, ADDRESS_FORM))
        return 0;
    size_t length = strlen(ADDRESS_FORM);
    buffer_printf(&text->out, "00:00:00:00:00:%02zx",
                  number_in(text->aliases, &text->aliases->addresses, text->at, length));
    return length;
}

/* KFD's properties hold serial numbers, and its list of processes holds every user's pids. */
static size_t replace_number(struct rewriting *text)
{
    struct aliases *aliases = text->aliases;
    bool is_serial = follows(text, "unique_id ") || follows(text, "hive_id ");
    size_t length = is_serial || follows(text, "/kfd/proc/") ? strspn(text->at, DIGITS) : 0;
    if (length)
        buffer_printf(&text->out, "%zu",
                      is_serial ? serial_alias(aliases, text->at, 10)
                                : number_in(aliases, &aliases->pids, text->at, length));
    return length;
}

/* As in "Serial : 1234" or NVIDIA's "GPU PDI: 0x1234". Nothing reads these values. */
static size_t replace_serial_line(struct rewriting *text)
{
    size_t key = text->at == text->start || follows(text, "\n") ? strcspn(text->at, ":/{\n") : 0;
    if (!key || text->at[key] != ':')
        return 0;
    const char *name = arena_adopt(&text->aliases->arena, xstrndup(text->at, key));
    if (!text_contains(name, "serial") && !strstr(name, "PDI"))
        return 0;
    buffer_printf(&text->out, "%s: hidden", name);
    return strcspn(text->at, "\n");
}

static bool follows_home_folder(const struct rewriting *text)
{
    for (size_t i = 0; i < COUNT(home_folders); i++)
        if (follows(text, home_folders[i]))
            return *text->at != '.';
    return false;
}

static bool is_in_driver_file(const char *at)
{
    size_t length = strcspn(at, NAME_ENDS " ");
    for (const char *dot = at; dot < at + length; dot++)
        for (size_t i = 0; i < COUNT(driver_files); i++)
            if (text_starts_with(dot, driver_files[i]) &&
                !isalpha((unsigned char)dot[strlen(driver_files[i])]))
                return true;
    return false;
}

/* A whole word, as in /data/ana-env. Of several names that fit, the longest is meant. */
static size_t replace_name(struct rewriting *text)
{
    bool is_home = follows_home_folder(text);
    if (!is_home && (!text->in_private_path || isalnum((unsigned char)text->at[-1])))
        return 0;
    size_t longest = 0;
    size_t number = 0;
    array_each (name, text->aliases->names) {
        size_t length = strlen(*name);
        if (length > longest && strncasecmp(text->at, *name, length) == 0 &&
            !isalnum((unsigned char)text->at[length])) {
            longest = length;
            number = (size_t)(name - text->aliases->names.items) + 1;
        }
    }
    if (!longest || (!is_home && is_in_driver_file(text->at)))
        return 0;
    buffer_printf(&text->out, "hidden-%zu", number);
    return longest;
}

static void note_start_of_path(struct rewriting *text)
{
    if (*text->at != '/' || (text->at > text->start && !strchr(BEFORE_A_PATH, text->at[-1])))
        return;
    text->in_private_path = true;
    for (size_t i = 0; i < COUNT(system_folders); i++)
        text->in_private_path &= !text_starts_with(text->at, system_folders[i]);
}

const char *aliases_apply(struct aliases *aliases, const char *text)
{
    static size_t (*const replacers[])(struct rewriting *) = {
        replace_serial_line, replace_name, replace_uuid, replace_address, replace_number};
    struct rewriting rewriting = {aliases, text, .at = text};
    while (*rewriting.at) {
        size_t length = 0;
        for (size_t i = 0; i < COUNT(replacers) && !length; i++)
            length = replacers[i](&rewriting);
        if (!length) {
            note_start_of_path(&rewriting);
            buffer_add(&rewriting.out, rewriting.at, ++length);
        }
        rewriting.at += length;
    }
    return arena_adopt(&aliases->arena, buffer_finish(&rewriting.out));
}

void aliases_learn_names(struct aliases *aliases, const char *text)
{
    if (text_starts_with(text, "/sys/"))
        return;
    for (struct rewriting place = {.start = text, .at = text};
         (place.at = strchr(place.at, '/'));) {
        place.at++;
        size_t length = follows_home_folder(&place) ? strcspn(place.at, NAME_ENDS) : 0;
        if (length)
            number_in(aliases, &aliases->names, place.at, length);
    }
}

/* The APIs spell one UUID with and without a prefix, and must still agree on its alias. */
const char *aliases_for_uuid(struct aliases *aliases, const char *text)
{
    const char *replaced = aliases_apply(aliases, text);
    if (!text_equal(replaced, text) || strstr(text, "00000000"))
        return replaced;
    int prefix = text_starts_with(text, "GPU-") || text_starts_with(text, "MIG-") ? 4 : 0;
    return arena_printf(&aliases->arena, "%.*s%s", prefix, text,
                        uuid_alias(aliases, text + prefix, strlen(text + prefix)));
}

const char *aliases_for_serial(struct aliases *aliases, const char *hex)
{
    return arena_printf(&aliases->arena, "%016zx\n", serial_alias(aliases, hex, 16));
}
