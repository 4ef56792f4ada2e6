#include "daemon/server/history.h"

#include "daemon/server/privacy.h"
#include "daemon/server/server.h"
#include "protocol/limits.h"

#define PAGE_BYTES (128 * KIB)
#define READ_BYTES (2 * MIB) /* for one page, if few events are wanted */

static unsigned type_bit(const char *name)
{
    return BIT(KEYWORD_FIND(event_type, name));
}

unsigned history_wanted_types(const struct params *params)
{
    unsigned types = 0;
    array_each (name, params->types)
        types |= type_bit(*name);
    return types ? types : ~0U;
}

/* NULL if this user may see all of it. */
static cJSON *redacted(const struct stored_event *stored, uid_t uid)
{
    struct arena arena = {0};
    struct event *event = server_trusts(uid) ? NULL : DECODE(&arena, event, stored->json);
    cJSON *json = event && privacy_redact_event(&arena, event, uid) ? ENCODE(event, event) : NULL;
    arena_free(&arena);
    return json;
}

/* Stored lines are passed on as they are, so that they keep the members of a later release. */
static const char *line_for(struct reading *reading, const struct stored_event *stored)
{
    cJSON *json = redacted(stored, reading->query.uid);
    /* A stream inherits the numbering of the one before it. */
    bool restream = reading->query.restreams && !json_is(stored->json, "stream", reading->stream);
    if (!json && !restream)
        return arena_text(&reading->arena, stored->line);
    json = json ? json : json_copy(stored->json);
    if (restream)
        json_set_string(json, "stream", reading->stream);
    const char *line = arena_adopt(&reading->arena, json_print(json));
    cJSON_Delete(json);
    return line;
}

static const void *read_page(struct reading *reading, struct cursor *cursor)
{
    const struct history_query *query = &reading->query;
    struct page *page = arena_new(&reading->arena, struct page);
    *page = (struct page){query->since, .until = reading->until};
    if (query->from)
        page->since = cursor_seek_time(cursor, query->from, page->since, page->until);
    else
        cursor_seek(cursor, page->since, page->until);

    const struct stored_event *stored;
    for (size_t sent = 0, read = 0, count = 0;
         sent < PAGE_BYTES && read < READ_BYTES && (stored = cursor_next(cursor));) {
        int64_t time = query->from ? stored_event_time(stored) : 0;
        struct page_item item = {stored->seq, .too_old = time && time < query->from};
        if (!item.too_old)
            cursor_skip_types(cursor, ~query->types);
        const char *type = json_string(stored->json, "type");
        if (!item.too_old && type && query->types & type_bit(type))
            item.line = line_for(reading, stored);
        *array_add(&reading->arena, &page->items) = item;
        sent += item.line ? stored->length : 0;
        read += stored->length;
        if (item.line && ++count == query->count)
            break;
    }
    return page;
}

const struct archive_reader page_reader = {.read = read_page};

/* Where the page ends, and what it lacks. */
static struct history outline(struct arena *arena, const struct page *page)
{
    struct history history = {.next = page->since, .gaps.known = true};
    array_each (item, page->items) {
        if (item->seq != history.next + 1 && !item->too_old)
            *array_add(arena, &history.gaps) = (struct gap){history.next, item->seq - 1};
        history.next = item->seq;
    }
    if (!page->items.count && page->since < page->until)
        *array_add(arena, &history.gaps) = (struct gap){page->since, page->until};
    history.next = page->items.count ? history.next : page->until;
    history.more = history.next < page->until;
    return history;
}

static void answer(struct archive_request *request, const void *result)
{
    const struct page *page = result;
    struct arena arena = {0};
    struct history history = outline(&arena, page);
    cJSON *json = ENCODE(history, &history);
    array_each (item, page->items)
        if (item->line)
            json_append(json_get(json, "events"), cJSON_CreateRaw(item->line));
    call_answer(CONTAINER(request, struct call, reading), json);
    arena_free(&arena);
}

void history_ask(struct archive *pages, struct call *call)
{
    if (number_or(call->params->count, 1) < 1) {
        call_fail(call, RPC_INVALID_PARAMS, "count must be 1 or more");
        return;
    }
    call->reading = (struct archive_request){.query = {.uid = call->peer->uid,
                                                       .since = (int64_t)call->params->since.value,
                                                       .from = call->params->from,
                                                       .count = (size_t)call->params->count.value,
                                                       .types = history_wanted_types(call->params)},
                                             .deliver = answer};
    archive_request(pages, &call->reading);
}
