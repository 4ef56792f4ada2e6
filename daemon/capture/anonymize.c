#include "daemon/capture/anonymize.h"

#include "base/buffer.h"
#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <uv.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define DIGITS "0123456789"
#define UUID_FORM "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"
#define ADDRESS_FORM "xx:xx:xx:xx:xx:xx" /* of Bluetooth, in the name of a mouse's battery */
#define SERIAL_DIGITS 16
#define NAME_ENDS "/:\"\\\r\n"
#define BEFORE_A_PATH " \t\r\n\"'`([<:=,;"

static const char *const dropped_keys[] = {"user", "uid", "command", "unit"};
static const char *const path_keys[] = {"library", "path", "manifest", "other_manifests"};
static const char *const home_folders[] = {"/home/", "/Users/", "/media/", "/per-user/"};
static const char *const driver_endings[] = {".so", ".json", ".icd", ".dylib"};
static const char *const system_folders[] = {"/usr/lib",     "/usr/share/",  "/lib/",   "/lib64/",
                                             "/etc/OpenCL/", "/etc/vulkan/", "/System/"};

/*
 * Such a name identifies nobody, and is kept unless it is a home folder's. A scan has these words
 * in the paths that it tries, or knows a driver by them, so a replay needs them.
 */
static const char common_names[] =
    " root localhost whichgpu _whichgpu home usr local share lib lib64 etc xdg opt config misc"
    " hwdata libdrm pci ids system library frameworks framework opencl vendors vulkan icd d so json"
    " cuda nvidia nouveau intel amd amdgpu radeon virtio asahi broadcom ";

/* One pass over a text. Each replacer writes the alias for what is at `at`, and gives its length.
 */
struct rewriting {
    struct anonymizer *anonymizer;
    const char *start, *at;
    bool is_path; /* the whole text is one, or a list of them */
    bool in_private_path;
    struct buffer out;
};

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_starts_with(text, prefixes[i]))
            return true;
    return false;
}

/* Identifiers */

/* From 1. */
static size_t number_in(struct anonymizer *anonymizer, struct texts *seen, const char *text,
                        size_t length)
{
    array_each (old, *seen)
        if (strlen(*old) == length && strncasecmp(*old, text, length) == 0)
            return (size_t)(old - seen->items) + 1;
    *array_add(&anonymizer->arena, seen) = arena_adopt(&anonymizer->arena, xstrndup(text, length));
    return seen->count;
}

static void add_uuid_alias(struct anonymizer *anonymizer, struct buffer *out, const char *uuid,
                           size_t length)
{
    if (strspn(uuid, "0-") >= length)
        buffer_add(out, uuid, length);
    else
        buffer_printf(out, "00000000-0000-4000-8000-%012zx",
                      number_in(anonymizer, &anonymizer->uuids, uuid, length));
}

/* The kernel writes one serial number in hexadecimal and in decimal. 0 means that there is none. */
static size_t serial_alias(struct anonymizer *anonymizer, const char *digits, int base)
{
    unsigned long long serial = strtoull(digits, NULL, base);
    char key[SERIAL_DIGITS + 1];
    snprintf(key, sizeof key, "%llx", serial);
    return serial ? number_in(anonymizer, &anonymizer->serials, key, strlen(key)) : 0;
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
        buffer_printf(&text->out, "%016zx", serial_alias(text->anonymizer, text->at, 16));
        return digits;
    }
    if (!length && digits >= SERIAL_DIGITS / 2)
        length = digits;
    if (length)
        add_uuid_alias(text->anonymizer, &text->out, text->at, length);
    return length;
}

static size_t replace_address(struct rewriting *text)
{
    if (!has_form(text->at, ADDRESS_FORM))
        return 0;
    size_t length = strlen(ADDRESS_FORM);
    buffer_printf(&text->out, "00:00:00:00:00:%02zx",
                  number_in(text->anonymizer, &text->anonymizer->addresses, text->at, length));
    return length;
}

/* KFD's properties hold serial numbers, and its list of processes holds every user's pids. A
 * runtime folder is named after a uid. */
static size_t replace_number(struct rewriting *text)
{
    struct anonymizer *anonymizer = text->anonymizer;
    bool is_serial = follows(text, "unique_id ") || follows(text, "hive_id ");
    bool is_id = follows(text, "/kfd/proc/") || follows(text, "/run/user/");
    size_t length = is_serial || is_id ? strspn(text->at, DIGITS) : 0;
    if (length)
        buffer_printf(&text->out, "%zu",
                      is_serial ? serial_alias(anonymizer, text->at, 10)
                                : number_in(anonymizer, &anonymizer->ids, text->at, length));
    return length;
}

/* As in "Serial : 1234" or NVIDIA's "GPU PDI: 0x1234". Nothing reads these values. */
static size_t replace_serial_line(struct rewriting *text)
{
    size_t key = text->at == text->start || follows(text, "\n") ? strcspn(text->at, ":/{\n") : 0;
    if (!key || text->at[key] != ':')
        return 0;
    char *name = xstrndup(text->at, key);
    bool is_serial = text_contains(name, "serial") || strstr(name, "PDI");
    if (is_serial)
        buffer_printf(&text->out, "%s: hidden", name);
    free(name);
    return is_serial ? strcspn(text->at, "\n") : 0;
}

/* Names and paths */

static bool is_common_name(const char *name)
{
    char *word = xasprintf(" %s ", name);
    bool common = !*name || text_contains(common_names, word);
    free(word);
    return common;
}

/* No user chooses a name there. */
static bool is_kernel_path(const char *path)
{
    static const char *const folders[] = {"/sys/", "/proc/", "/dev/"};
    return starts_with_any(path, folders, COUNT(folders)) && !text_starts_with(path, "/dev/shm/");
}

static bool follows_home_folder(const struct rewriting *text)
{
    for (size_t i = 0; i < COUNT(home_folders); i++)
        if (follows(text, home_folders[i]))
            return *text->at != '.';
    return false;
}

static bool starts_word(const struct rewriting *text)
{
    return text->at == text->start || strchr(BEFORE_A_PATH, text->at[-1]);
}

/* A relative one must end in a driver's file, since the names of GPUs have slashes too. */
static bool starts_path(const char *word)
{
    size_t length = strcspn(word, BEFORE_A_PATH);
    if (length < 2 || !memchr(word, '/', length))
        return false;
    bool is_path = strchr("/.~", *word);
    for (const char *at = word; !is_path && at < word + length; at++)
        is_path = starts_with_any(at, driver_endings, COUNT(driver_endings));
    return is_path;
}

/* A folder's name may have spaces, so a private path lasts until another path starts. */
static void note_start_of_path(struct rewriting *text)
{
    if (starts_word(text) && (text->is_path || starts_path(text->at)))
        text->in_private_path = !is_kernel_path(text->at);
}

/* For the same reason, this cuts up to the text's last slash. */
static size_t cut_folders(struct rewriting *text)
{
    bool cuts = text->anonymizer->cuts_folders && text->in_private_path && starts_word(text) &&
                (text->is_path || starts_path(text->at)) &&
                !starts_with_any(text->at, system_folders, COUNT(system_folders));
    const char *slash = cuts ? strrchr(text->at, '/') : NULL;
    return slash ? (size_t)(slash + 1 - text->at) : 0;
}

/* A whole word, as in /data/ana-env. Of several names that fit, the longest is meant. */
static size_t replace_name(struct rewriting *text)
{
    bool is_home = follows_home_folder(text);
    bool is_in_word = text->at > text->start && isalnum((unsigned char)text->at[-1]);
    if (!is_home && (!text->in_private_path || is_in_word))
        return 0;
    struct texts names = text->anonymizer->names;
    size_t longest = 0;
    size_t number = 0;
    array_each (name, names) {
        size_t length = strlen(*name);
        if (length > longest && strncasecmp(text->at, *name, length) == 0 &&
            !isalnum((unsigned char)text->at[length]) && (is_home || !is_common_name(*name))) {
            longest = length;
            number = (size_t)(name - names.items) + 1;
        }
    }
    if (longest)
        buffer_printf(&text->out, "hidden-%zu", number);
    return longest;
}

static char *rewrite(struct anonymizer *anonymizer, const char *original, bool is_path)
{
    static size_t (*const replacers[])(struct rewriting *) = {replace_serial_line, cut_folders,
                                                              replace_name,        replace_uuid,
                                                              replace_address,     replace_number};
    struct rewriting text = {anonymizer, original, original, .is_path = is_path};
    while (*text.at) {
        note_start_of_path(&text);
        size_t length = 0;
        for (size_t i = 0; i < COUNT(replacers) && !length; i++)
            length = replacers[i](&text);
        if (!length)
            buffer_add(&text.out, text.at, ++length);
        text.at += length;
    }
    return buffer_finish(&text.out);
}

/* The walk through the JSON */

static void learn_names(struct anonymizer *anonymizer, const cJSON *value)
{
    const char *text = cJSON_GetStringValue(value);
    struct rewriting place = {.start = text, .at = is_kernel_path(text) ? NULL : text};
    while (place.at && (place.at = strchr(place.at, '/'))) {
        place.at++;
        size_t length = follows_home_folder(&place) ? strcspn(place.at, NAME_ENDS) : 0;
        if (length)
            number_in(anonymizer, &anonymizer->names, place.at, length);
    }
    json_each (member, value)
        learn_names(anonymizer, member);
}

/* The APIs spell one UUID with and without a prefix, and must still agree on its alias. */
static char *rewrite_identifier(struct anonymizer *anonymizer, const char *text)
{
    char *replaced = rewrite(anonymizer, text, false);
    if (!text_equal(replaced, text) || strstr(text, "00000000"))
        return replaced;
    free(replaced);
    size_t prefix = text_starts_with(text, "GPU-") || text_starts_with(text, "MIG-") ? 4 : 0;
    struct buffer alias = {0};
    buffer_add(&alias, text, prefix);
    add_uuid_alias(anonymizer, &alias, text + prefix, strlen(text + prefix));
    return buffer_finish(&alias);
}

/* Whether it is a path even if it is relative. A runtime counts, since it is named after a file. */
static bool holds_path(const cJSON *owner, const char *key)
{
    if (text_equal(key, "to"))
        return json_get(owner, "link");
    if (text_equal(key, "answer"))
        return json_is(owner, "ask", "variable");
    if (text_equal(key, "name"))
        return json_get(owner, "api") && (json_get(owner, "library") || json_get(owner, "devices"));
    return text_equal(key, "runtime") || text_index(key, path_keys, COUNT(path_keys)) >= 0;
}

static char *rewrite_member(struct anonymizer *anonymizer, const cJSON *owner, const char *key,
                            const char *text)
{
    /* amdgpu's file holds only the number, with no label to recognise it by. */
    const char *file = text_equal(key, "text") ? json_string(owner, "file") : NULL;
    if (file && text_equal(strrchr(file, '/'), "/unique_id"))
        return xasprintf("%016zx\n", serial_alias(anonymizer, text, 16));
    /* A fingerprint is a hash of a path, against which a guess could be checked. */
    if (text_contains(key, "uuid") || text_equal(key, "fingerprint"))
        return rewrite_identifier(anonymizer, text);
    return rewrite(anonymizer, text, holds_path(owner, key));
}

static void replace_all(struct anonymizer *anonymizer, cJSON *value)
{
    for (size_t i = 0; cJSON_IsObject(value) && i < COUNT(dropped_keys); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(value, dropped_keys[i]);

    /* The target of one of the kernel's links is relative, and would pass for a private path. */
    struct texts names = anonymizer->names;
    if (is_kernel_path(json_string(value, "link")))
        anonymizer->names.count = 0;
    json_each (member, value) {
        if (cJSON_IsString(member)) {
            char *text = member->valuestring;
            const char *key = cJSON_IsArray(value) ? value->string : member->string;
            member->valuestring = rewrite_member(anonymizer, value, key, text);
            free(text);
        }
        replace_all(anonymizer, member);
    }
    anonymizer->names = names;
}

void anonymize(struct anonymizer *anonymizer, cJSON *value)
{
    learn_names(anonymizer, value);
    replace_all(anonymizer, value);
}

void anonymizer_add_name(struct anonymizer *anonymizer, const char *name)
{
    if (name && !is_common_name(name))
        number_in(anonymizer, &anonymizer->names, name, strlen(name));
}

void anonymizer_add_own_names(struct anonymizer *anonymizer)
{
    static const char *const variables[] = {"USER", "LOGNAME", "SUDO_USER"};
    for (size_t i = 0; i < COUNT(variables); i++)
        anonymizer_add_name(anonymizer, getenv(variables[i]));
    const char *home = strrchr(text_from_environment("HOME", "/"), '/');
    anonymizer_add_name(anonymizer, home ? home + 1 : NULL);
    char host[UV_MAXHOSTNAMESIZE];
    if (uv_os_gethostname(host, &(size_t){sizeof host}) == 0) {
        anonymizer_add_name(anonymizer, host);
        host[strcspn(host, ".")] = '\0';
        anonymizer_add_name(anonymizer, host);
    }
}

void anonymizer_free(struct anonymizer *anonymizer)
{
    arena_free(&anonymizer->arena);
}
