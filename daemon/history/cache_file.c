#include "daemon/history/cache_file.h"

#include "base/files.h"
#include "protocol/limits.h"
#include "protocol/times.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#define CACHE_BYTE_LIMIT (64 * MIB)
#define CHECKSUM_KEY ",\"checksum\":\"" /* the last member */

static const struct field cache_record_fields[] = {
    {MERGED_FIELD(cache_record, header, file_header)},
    {FIELD(cache_record, booted_ms)},
    {FIELD(cache_record, stopped)},
    {FIELD(cache_record, stream)},
    {FIELD(cache_record, stream_start)},
    {FIELD(cache_record, seq)},
    {ARRAY_FIELD(cache_record, events, event)},
    {POINTER_FIELD(cache_record, core, cache)},
};
static const struct schema cache_record_schema = {STRUCT_SCHEMA(cache_record, cache_record_fields)};

static uint32_t bit_of(const struct field *row)
{
    return BIT(row - cache_schema.fields);
}

uint32_t cache_changed_members(const struct cache *before, const struct cache *after)
{
    uint32_t members = 0;
    schema_each (row, &cache_schema)
        members |= field_equal(row, before, after) ? 0 : bit_of(row);
    return members;
}

static cJSON *encode_members(const struct cache *core, uint32_t members)
{
    struct field rows[32];
    struct schema part = {.kind = SCHEMA_STRUCT, .fields = rows};
    schema_each (row, &cache_schema)
        if (members & bit_of(row))
            rows[part.count++] = *row;
    return codec_encode(&part, core);
}

char *cache_print(const struct cache_record *cache, uint32_t members)
{
    struct cache_record without_core = *cache;
    without_core.core = NULL;
    cJSON *object = ENCODE(cache_record, &without_core);
    json_set(object, "core", encode_members(cache->core, members));
    char *json = json_print(object);
    char *text = xasprintf("%.*s" CHECKSUM_KEY "%016" PRIx64 "\"}\n", (int)strlen(json) - 1, json,
                           text_hash(json));
    free(json);
    cJSON_Delete(object);
    return text;
}

/* A changed digit is still JSON, and would be served as a fact. */
static bool fails_checksum(struct arena *arena, const char *text)
{
    const char *key = strstr(text, CHECKSUM_KEY);
    return key && text_hash(arena_printf(arena, "%.*s}", (int)(key - text), text)) !=
                      strtoull(key + strlen(CHECKSUM_KEY), NULL, 16);
}

/* Returns errno. A folder, or a file that is far too large, reads as empty. */
static int read_text(const char *path, struct buffer *text)
{
    struct stat status;
    FILE *file = format_open(path, &status);
    if (!file)
        return errno;
    char chunk[16 * KIB];
    bool readable = S_ISREG(status.st_mode) && status.st_size <= (off_t)CACHE_BYTE_LIMIT;
    buffer_add_text(text, "");
    for (size_t length; readable && (length = fread(chunk, 1, sizeof chunk, file)) > 0;)
        buffer_add(text, chunk, length);
    int reason = ferror(file) ? errno : 0;
    fclose(file);
    return reason;
}

struct cache_file cache_load(struct arena *arena, const char *path, bool is_change)
{
    struct buffer text = {0};
    int reason = read_text(path, &text);
    if (reason || !text.data) {
        buffer_free(&text);
        return (struct cache_file){.read_error = file_is_absent(reason) ? 0 : reason};
    }
    cJSON *json = json_parse(text.data, is_change ? strcspn(text.data, "\n") : text.length, NULL);
    bool usable = format_is_known(&cache_format, json) && json_string(json, "stream") &&
                  format_seq(json) >= 0 && cJSON_IsObject(json_get(json, "core")) &&
                  !fails_checksum(arena, text.data);
    const char *too_new = arena_adopt(arena, format_too_new(&cache_format, json, path));
    if (!usable)
        cJSON_Delete(json);
    buffer_free(&text);
    return (struct cache_file){usable ? json : NULL, 0, too_new, !usable && !too_new};
}

const struct cache_record *cache_decode(struct arena *arena, const cJSON *cache,
                                        const cJSON *change)
{
    if (format_seq(change) <= format_seq(cache))
        return cache ? DECODE(arena, cache_record, cache) : NULL;
    cJSON *merged = json_copy(change);
    cJSON *core = json_get(merged, "core");
    json_each (member, json_get(cache, "core"))
        if (!cJSON_GetObjectItemCaseSensitive(core, member->string))
            json_set_copy(core, member->string, member);
    struct cache_record *decoded = DECODE(arena, cache_record, merged);
    cJSON_Delete(merged);
    if (!cache)
        decoded->core = NULL; /* a part of it would look complete */
    return decoded;
}

int64_t boot_time_ms(void)
{
    double uptime = 0;
    uv_uptime(&uptime);
    return wall_clock_ms() - (int64_t)(uptime * SECOND_MS);
}
