#include "daemon/history/cursor.h"

#include "daemon/history/format.h"
#include "protocol/event.h"
#include "protocol/times.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SCAN_BYTES ((off_t)4096) /* few enough to read through, rather than bisect */
#define WINDOW 6                 /* a line, and those after it that can show its seq to be wrong */
#define VOTES 3                  /* a search asks this many lines, since one may be damaged */
#define RECENT_EVENTS 64
#define SEQ_KEY "\"seq\":"
#define TYPE_KEY "\"type\":\""

struct slot {
    struct stored_event event;
    char *line;
    size_t capacity;
    cJSON *parsed;
};

struct cursor {
    FILE *files[CURSOR_FILE_LIMIT];
    off_t sizes[CURSOR_FILE_LIMIT], size;
    size_t file_count, current;
    int error;

    int64_t since, until;
    unsigned skipped_types;
    int64_t previous; /* the seq of the last line that was believed */
    struct slot window[WINDOW];
    size_t first, count;
};

struct cursor *cursor_create(void)
{
    return xcalloc(1, sizeof(struct cursor));
}

void cursor_destroy(struct cursor *cursor)
{
    for (size_t i = 0; i < cursor->file_count; i++)
        fclose(cursor->files[i]);
    for (size_t i = 0; i < WINDOW; i++) {
        free(cursor->window[i].line);
        cJSON_Delete(cursor->window[i].parsed);
    }
    free(cursor);
}

void cursor_add_file(struct cursor *cursor, FILE *file)
{
    if (!file)
        return;
    off_t size = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : -1;
    if (size < 0)
        cursor->error = errno;
    cursor->size += cursor->sizes[cursor->file_count] = size > 0 ? size : 0;
    cursor->files[cursor->file_count++] = file;
}

int cursor_error(const struct cursor *cursor)
{
    return cursor->error;
}

void cursor_skip_types(struct cursor *cursor, unsigned types)
{
    cursor->skipped_types = types & ~BIT(EVENT_UNKNOWN);
}

/* The seq of a line that is plainly of one of these types, or 0. Parsing takes ten times longer. */
static int64_t seq_if_of_types(const char *line, unsigned types)
{
    const char *seq = types ? strstr(line, SEQ_KEY) : NULL;
    const char *type = seq ? strstr(seq, TYPE_KEY) : NULL;
    if (!type)
        return 0;
    char name[16] = "";
    size_t length = strcspn(type += strlen(TYPE_KEY), "\"");
    memcpy(name, type, length < sizeof name && type[length] ? length : 0);
    char *end = NULL;
    int64_t value = strtoll(seq + strlen(SEQ_KEY), &end, 10);
    bool fits = *end == ',' && value > 0 && value < SEQ_LIMIT;
    return fits && types & BIT(KEYWORD_FIND(event_type, name)) ? value : 0;
}

static bool parse_line(struct slot *slot, size_t length, unsigned skipped_types)
{
    while (length && (slot->line[length - 1] == '\n' || slot->line[length - 1] == '\r'))
        slot->line[--length] = '\0';
    int64_t skipped = seq_if_of_types(slot->line, skipped_types);
    cJSON_Delete(slot->parsed);
    cJSON *json = slot->parsed = skipped ? NULL : json_parse(slot->line, length, NULL);
    slot->event =
        (struct stored_event){skipped ? skipped : format_seq(json), slot->line, length, json};
    return skipped || (slot->event.seq > 0 && json_string(json, "type"));
}

static bool read_event(struct cursor *cursor, struct slot *slot)
{
    while (cursor->current < cursor->file_count) {
        FILE *file = cursor->files[cursor->current];
        ssize_t length = getline(&slot->line, &slot->capacity, file);
        if (length > 0 && parse_line(slot, (size_t)length, cursor->skipped_types))
            return true;
        if (ferror(file))
            cursor->error = errno;
        if (length <= 0 && ++cursor->current < cursor->file_count)
            rewind(cursor->files[cursor->current]);
    }
    return false;
}

/* The line that is `distance` after the next, or NULL. */
static const struct stored_event *peek(struct cursor *cursor, size_t distance)
{
    for (; cursor->count <= distance; cursor->count++)
        if (!read_event(cursor, &cursor->window[(cursor->first + cursor->count) % WINDOW]))
            return NULL;
    return &cursor->window[(cursor->first + distance) % WINDOW].event;
}

/* Landing inside a line does no harm: the rest of one is never an event. */
static void move_to(struct cursor *cursor, off_t offset)
{
    cursor->count = cursor->current = 0;
    cursor->previous = 0;
    while (cursor->current < cursor->file_count && offset >= cursor->sizes[cursor->current])
        offset -= cursor->sizes[cursor->current++];
    if (cursor->current < cursor->file_count &&
        fseeko(cursor->files[cursor->current], offset, SEEK_SET) < 0)
        cursor->error = errno;
}

static bool is_not_after(struct cursor *cursor, off_t offset, int64_t seq)
{
    move_to(cursor, offset);
    size_t votes = 0;
    for (size_t i = 0; i < VOTES && peek(cursor, i); i++)
        votes += peek(cursor, i)->seq <= seq;
    return 2 * votes > VOTES;
}

void cursor_seek(struct cursor *cursor, int64_t since, int64_t until)
{
    off_t low = 0;
    cursor_skip_types(cursor, ~0U); /* the search needs only seqs */
    for (off_t high = cursor->size; since > 0 && high - low > SCAN_BYTES;) {
        off_t middle = low + (high - low) / 2;
        *(is_not_after(cursor, middle, since) ? &low : &high) = middle;
    }
    move_to(cursor, low);
    cursor_skip_types(cursor, 0);
    cursor->since = since;
    cursor->until = until;
}

void cursor_seek_end(struct cursor *cursor)
{
    off_t start = cursor->size;
    off_t step = SCAN_BYTES;
    do {
        start = start > step ? start - step : 0;
        step *= 2;
        move_to(cursor, start);
    } while (start > 0 && !peek(cursor, WINDOW - 1));
    cursor->since = 0;
    cursor->until = INT64_MAX;
}

int64_t stored_event_time(const struct stored_event *event)
{
    int64_t time = 0;
    timestamp_parse(json_string(event->json, "time"), &time);
    return time;
}

static bool are_next_before(struct cursor *cursor, int64_t time)
{
    const struct stored_event *event;
    size_t votes = 0;
    while (votes < VOTES && (event = cursor_next(cursor)) && stored_event_time(event) < time)
        votes++;
    return votes == VOTES;
}

/* Times fall when the clock is set back, so this searches from the newest event at first. */
int64_t cursor_seek_time(struct cursor *cursor, int64_t time, int64_t since, int64_t until)
{
    int64_t later = until; /* the events just after this one are not before `time` */
    for (int64_t span = RECENT_EVENTS; until - span > since; span *= 2) {
        cursor_seek(cursor, until - span, until);
        *(are_next_before(cursor, time) ? &since : &later) = until - span;
    }
    while (later - since > 4L * RECENT_EVENTS) {
        int64_t middle = since + (later - since) / 2;
        cursor_seek(cursor, middle, until);
        *(are_next_before(cursor, time) ? &since : &later) = middle;
    }
    cursor_seek(cursor, since, until);
    return since;
}

/* A seq that skips numbers is damaged, unless most of the lines after it go on from there. */
static bool is_believable(struct cursor *cursor, int64_t seq)
{
    if (seq <= cursor->previous + 1)
        return seq > cursor->previous;
    int balance = 0;
    for (size_t distance = 1; distance < WINDOW && peek(cursor, distance); distance++) {
        int64_t later = peek(cursor, distance)->seq;
        if (later > cursor->previous)
            balance += later >= seq + (int64_t)distance ? 1 : -1;
    }
    return balance >= 0;
}

const struct stored_event *cursor_next(struct cursor *cursor)
{
    for (const struct stored_event *event;
         cursor->previous < cursor->until && (event = peek(cursor, 0));) {
        bool believed = is_believable(cursor, event->seq);
        cursor->first = (cursor->first + 1) % WINDOW;
        cursor->count--;
        if (believed)
            cursor->previous = event->seq;
        if (believed && event->seq > cursor->since && event->seq <= cursor->until)
            return event;
    }
    return NULL;
}
