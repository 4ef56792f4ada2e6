#include "daemon/linux/holders/fdinfo.h"

#include "base/text.h"
#include "daemon/linux/parse.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CAPACITY_KEY "drm-engine-capacity-"

/* "12", "12 KiB" or "12 MiB" */
static double parse_size(const char *text)
{
    text += strspn(text, " \t");
    size_t digits = strspn(text, "0123456789");
    const char *unit = text + digits;
    int shift = text_starts_with(unit, " KiB") ? 10 : text_starts_with(unit, " MiB") ? 20 : 0;
    return digits ? parse_number(text) * (1 << shift) : NAN;
}

/* Adds up the keys that start with `prefix`, such as drm-total-vram0 and drm-total-vram1. */
static double sum_sizes(const char *text, const char *prefix)
{
    double sum = NAN;
    for (const char *line = text; line; line = parse_next_line(line)) {
        const char *colon = line + strcspn(line, ":\n");
        double size = text_starts_with(line, prefix) && *colon == ':' ? parse_size(colon + 1) : NAN;
        if (!isnan(size))
            sum = isnan(sum) ? size : sum + size;
    }
    return sum;
}

/* The sum for the first of `prefixes` that the text has. */
static double first_sum(const char *text, const char *const *prefixes, size_t count)
{
    double size = NAN;
    for (size_t i = 0; i < count && isnan(size); i++)
        size = sum_sizes(text, prefixes[i]);
    return size;
}

/* The card's own memory where it has any, and what is resident before what is only allocated. */
static double parse_memory(const char *text, bool is_apu)
{
    static const char *const own[] = {"drm-resident-vram", "drm-memory-vram", "drm-total-vram",
                                      "drm-resident-local", "drm-total-local"};
    static const char *const gtt[] = {"drm-resident-gtt", "drm-memory-gtt", "drm-total-gtt"};
    static const char *const any[] = {"drm-resident-", "drm-total-system", "drm-total-memory"};
    double size = first_sum(text, own, COUNT(own));
    if (isnan(size))
        return first_sum(text, any, COUNT(any));
    double gtt_size = is_apu ? first_sum(text, gtt, COUNT(gtt)) : NAN;
    return isnan(gtt_size) ? size : size + gtt_size;
}

/* The value of the key that is `prefix` and `name`; NAN if there is none. */
static double engine_value(const char *text, const char *prefix, const char *name)
{
    char key[64];
    snprintf(key, sizeof key, "%s%s:", prefix, name);
    const char *value = parse_field(text, key);
    return value && *value >= '0' && *value <= '9' ? (double)strtoull(value, NULL, 10) : NAN;
}

/* Only xe gives total cycles. Drivers that give cycles without them also give nanoseconds. */
static void add_engine(struct fdinfo *info, const char *text, const char *line)
{
    char name[32];
    bool counts_cycles = sscanf(line, "drm-total-cycles-%31[^:\n]", name) == 1;
    if (!counts_cycles &&
        (text_starts_with(line, CAPACITY_KEY) || sscanf(line, "drm-engine-%31[^:\n]", name) != 1))
        return;
    double capacity = engine_value(text, CAPACITY_KEY, name);
    struct engine engine = {
        .name_hash = text_hash(name) + counts_cycles,
        .busy = engine_value(text, counts_cycles ? "drm-cycles-" : "drm-engine-", name),
        .total_cycles = counts_cycles ? engine_value(text, "drm-total-cycles-", name) : 0,
        .capacity = capacity >= 1 ? capacity : 1,
        .counts_cycles = counts_cycles,
    };
    if (!isnan(engine.busy) && !isnan(engine.total_cycles))
        info->engines[info->engine_count++] = engine;
}

struct fdinfo fdinfo_parse(const char *text, bool is_apu)
{
    double client = parse_number(parse_field(text, "drm-client-id:"));
    struct fdinfo info = {.client = client >= 0 && client < 1e18 ? (int64_t)client : NO_CLIENT,
                          .memory_bytes = parse_memory(text, is_apu)};
    for (const char *line = text; line && info.engine_count < COUNT(info.engines);
         line = parse_next_line(line))
        add_engine(&info, text, line);
    info.has_engines =
        info.engine_count > 0 ||
        (info.client != NO_CLIENT && text_starts_with(parse_field(text, "drm-driver:"), "amdgpu"));
    return info;
}

static const struct engine *same_engine(const struct fdinfo *info, const struct engine *engine)
{
    for (size_t i = 0; i < info->engine_count; i++)
        if (info->engines[i].name_hash == engine->name_hash)
            return &info->engines[i];
    return NULL;
}

/* A counter may fall for a while. Its highest value then stands, as the kernel's manual asks. */
static double growth_ms(struct engine *engine, const struct engine *old, int64_t elapsed_ms)
{
    double before = old ? old->busy : 0; /* amdgpu lists an engine only once it has worked */
    if (engine->busy < before)
        engine->busy = before;
    double growth = (engine->busy - before) / engine->capacity;
    if (!engine->counts_cycles)
        return growth / 1e6;
    double cycles = old ? engine->total_cycles - old->total_cycles : 0;
    return cycles > 0 ? growth / cycles * (double)elapsed_ms : 0;
}

void meter_take(struct meter *meter, const struct fdinfo *reading, int64_t now_ms)
{
    struct fdinfo info = *reading;
    if (!info.has_engines || info.client != meter->last.client)
        *meter = (struct meter){0};
    int64_t elapsed_ms = now_ms - meter->load.read_ms;
    double busy_ms = 0;
    for (size_t i = 0; meter->load.mark_count && i < info.engine_count; i++) {
        struct engine *engine = &info.engines[i];
        double its_ms = growth_ms(engine, same_engine(&meter->last, engine), elapsed_ms);
        busy_ms = its_ms > busy_ms ? its_ms : busy_ms;
    }
    meter->last = info;
    if (info.has_engines)
        load_history_add(&meter->load, busy_ms, now_ms);
}
