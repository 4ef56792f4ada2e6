#include "daemon/history/drain_log.h"

#include "base/files.h"
#include "protocol/limits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SPAN_MS (5 * MINUTE_MS)
#define WRITE_AFTER_MS (15 * MINUTE_MS)
#define FILE_BYTE_LIMIT MIB
#define UNWRITTEN_LIMIT 1024
#define OLD_IN_A_ROW 8 /* fewer may be damage, or a clock that was wrong for a while */

static const char *const file_names[] = {"battery.jsonl", "battery.old.jsonl"};

static bool are_same(struct texts a, struct texts b)
{
    bool same = a.count == b.count;
    array_each (text, a)
        same = same && texts_contain(b, *text);
    return same;
}

static bool continues(const struct drain *drain, const struct drain *reading)
{
    return are_same(drain->awake, reading->awake) && are_same(drain->asleep, reading->asleep) &&
           reading->to >= drain->to && reading->to - drain->from < SPAN_MS;
}

/* With the mutex held. */
static void drop_oldest(struct drain_log *log, size_t count)
{
    struct arena old = log->arena;
    struct drains drains = log->drains;
    log->arena = (struct arena){0};
    log->drains = (struct drains){0};
    for (size_t i = count; i < drains.count; i++)
        *array_add(&log->arena, &log->drains) = *COPY(&log->arena, drain, &drains.items[i]);
    log->closed = log->closed > count ? log->closed - count : 0;
    arena_free(&old);
}

void drain_log_add(struct drain_log *log, const struct drain *reading)
{
    uv_mutex_lock(&log->mutex);
    struct drain *last =
        log->drains.count > log->closed ? &log->drains.items[log->drains.count - 1] : NULL;
    if (last && continues(last, reading)) {
        last->to = reading->to;
        last->watts.value += (reading->watts.value - last->watts.value) / (double)++last->readings;
    } else {
        if (log->drains.count >= UNWRITTEN_LIMIT)
            drop_oldest(log, UNWRITTEN_LIMIT / 2);
        *array_add(&log->arena, &log->drains) = *COPY(&log->arena, drain, reading);
    }
    if (!log->due_ms)
        log->due_ms = steady_clock_ms() + WRITE_AFTER_MS;
    uv_mutex_unlock(&log->mutex);
}

bool drain_log_is_due(struct drain_log *log)
{
    uv_mutex_lock(&log->mutex);
    bool due = log->due_ms && steady_clock_ms() >= log->due_ms;
    uv_mutex_unlock(&log->mutex);
    return due;
}

static const char *path_of(struct arena *arena, const char *folder, size_t which)
{
    return arena_printf(arena, "%s/%s", folder, file_names[which]);
}

static bool is_too_new(const char *path)
{
    FILE *file = format_open(path, &(struct stat){0});
    cJSON *header = file ? format_read_header(file) : NULL;
    char *too_new = format_too_new(&battery_format, header, path);
    if (file)
        fclose(file);
    cJSON_Delete(header);
    free(too_new);
    return too_new != NULL;
}

static void append(void *context)
{
    struct drain_log *log = context;
    struct arena arena = {0};
    const char *path = path_of(&arena, log->store->folder.path, 0);
    struct stat status;
    bool full = stat(path, &status) == 0 && status.st_size >= (off_t)FILE_BYTE_LIMIT;
    log->written = !is_too_new(path) &&
                   (!full || rename(path, path_of(&arena, log->store->folder.path, 1)) == 0) &&
                   format_append(&battery_format, path, log->lines);
    free(log->lines);
    arena_free(&arena);
}

static void on_appended(void *context)
{
    struct drain_log *log = context;
    uv_mutex_lock(&log->mutex);
    if (log->written)
        drop_oldest(log, log->closed);
    uv_mutex_unlock(&log->mutex);
}

void drain_log_write(struct drain_log *log)
{
    bool can_write = log->store->opened && !log->store->error && !log->job.running;
    struct buffer lines = {0};
    uv_mutex_lock(&log->mutex);
    log->due_ms = 0;
    for (size_t i = 0; can_write && i < log->drains.count; i++) {
        char *line = ENCODE_TEXT(drain, &log->drains.items[i]);
        buffer_printf(&lines, "%s\n", line);
        free(line);
        log->closed = i + 1;
    }
    uv_mutex_unlock(&log->mutex);
    if (lines.length) {
        log->lines = buffer_finish(&lines);
        disk_job_start(&log->job);
    }
}

struct drains drain_log_unwritten(struct drain_log *log, struct arena *arena)
{
    struct drains copy = {0};
    uv_mutex_lock(&log->mutex);
    array_each (drain, log->drains)
        *array_add(arena, &copy) = *COPY(arena, drain, drain);
    uv_mutex_unlock(&log->mutex);
    return copy;
}

/* It may have been written since it was copied from memory. */
static bool is_among(struct drains drains, size_t count, const struct drain *drain)
{
    for (size_t i = 0; i < count; i++)
        if (drains.items[i].from == drain->from)
            return true;
    return false;
}

struct drains drain_log_read(struct arena *arena, const char *folder, int64_t from,
                             struct drains unwritten)
{
    struct drains drains = unwritten;
    int old_in_a_row = 0;
    for (size_t which = 0; folder && which < COUNT(file_names); which++) {
        const char *path = path_of(arena, folder, which);
        struct buffer text = {0};
        if (old_in_a_row < OLD_IN_A_ROW && !is_too_new(path))
            file_read(path, 2 * FILE_BYTE_LIMIT, &text);
        for (size_t end = text.length, start; end > 0 && old_in_a_row < OLD_IN_A_ROW; end = start) {
            for (start = end - 1; start > 0 && text.data[start - 1] != '\n';)
                start--;
            cJSON *json = json_parse(text.data + start, end - start, NULL);
            const struct drain *drain = DECODE(arena, drain, json);
            cJSON_Delete(json);
            old_in_a_row = drain->to < from ? old_in_a_row + 1 : 0;
            if (!old_in_a_row && !is_among(drains, unwritten.count, drain))
                *array_add(arena, &drains) = *drain;
        }
        buffer_free(&text);
    }
    return drains;
}

static void ignore_lateness(void *context)
{
    (void)context;
}

void drain_log_init(struct drain_log *log, const struct store *store)
{
    *log = (struct drain_log){store, .job = {append, on_appended, ignore_lateness, .context = log}};
    disk_job_init(&log->job, store->loop);
    uv_mutex_init(&log->mutex);
}

bool drain_log_stop(struct drain_log *log)
{
    disk_job_await(&log->job);
    drain_log_write(log);
    bool done = disk_job_await(&log->job);
    disk_job_close(&log->job);
    return done;
}

void drain_log_free(struct drain_log *log)
{
    uv_mutex_destroy(&log->mutex);
    arena_free(&log->arena);
}
