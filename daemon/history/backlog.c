#include "daemon/history/backlog.h"

#include "protocol/codec.h"
#include "protocol/limits.h"
#include "protocol/times.h"

#include <stdlib.h>

#define BACKLOG_LIMIT (4 * MIB)

static void add_lines(struct buffer *lines, struct events events)
{
    array_each (event, events) {
        char *line = ENCODE_TEXT(event, event);
        buffer_printf(lines, "%s\n", line);
        free(line);
    }
}

int64_t backlog_add(struct backlog *backlog, struct events events)
{
    add_lines(&backlog->lines, events);
    backlog->count += (int64_t)events.count;
    const char *dropped = NULL;
    size_t length = 0;
    for (; backlog->lines.length > BACKLOG_LIMIT; backlog->count--)
        dropped = buffer_take_line(&backlog->lines, &length);

    int64_t time = 0;
    cJSON *event = json_parse(dropped, length, NULL);
    timestamp_parse(json_string(event, "time"), &time);
    cJSON_Delete(event);
    return time;
}

void backlog_keep_newest(struct backlog *backlog, int64_t count)
{
    for (size_t length; backlog->count > count; backlog->count--)
        buffer_take_line(&backlog->lines, &length);
    if (!backlog->count)
        buffer_free(&backlog->lines);
}

char *backlog_print(const struct backlog *backlog, struct events more)
{
    struct buffer lines = {0};
    buffer_add(&lines, backlog->lines.data, backlog->lines.length);
    add_lines(&lines, more);
    return buffer_finish(&lines);
}
