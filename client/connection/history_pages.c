#include "client/connection/history_pages.h"

#include "protocol/times.h"

cJSON *params_since(int64_t seq)
{
    cJSON *params = cJSON_CreateObject();
    if (seq != FROM_THE_START)
        json_set_number(params, "since", (double)seq);
    return params;
}

cJSON *params_from(cJSON *params, int64_t time)
{
    char text[TIMESTAMP_SIZE];
    if (time)
        json_set_string(params, "from", timestamp_format(time, text));
    return params;
}

static enum outcome ask_page(struct history_pages *pages)
{
    cJSON *params = params_from(params_since(pages->since), pages->from);
    if (pages->page_size)
        json_set_number(params, "count", pages->page_size);
    cJSON *types = pages->types ? json_set(params, "types", cJSON_CreateArray()) : NULL;
    for (enum event_type type = EVENT_SWITCH; type < EVENT_TYPE_COUNT; type++)
        if (pages->types & BIT(type))
            json_append(types, json_new_string(KEYWORD(event_type, type)));
    return connection_try_call(pages->connection, "history", params, NO_DEADLINE, &pages->page);
}

static bool fetch_page(struct history_pages *pages)
{
    pages->since = json_integer(pages->page, KEY(history, next), pages->since);
    history_pages_free(pages);
    pages->outcome = ask_page(pages);
    json_each (gap, json_get(pages->page, KEY(history, gaps)))
        *array_add(&pages->arena, &pages->gaps) = *DECODE(&pages->arena, gap, gap);
    return pages->outcome == ARRIVED;
}

struct received *history_pages_next(struct history_pages *pages)
{
    cJSON *event;
    while (!(event = cJSON_DetachItemFromArray(json_get(pages->page, KEY(history, events)), 0))) {
        if ((pages->page && !json_is_true(pages->page, KEY(history, more))) || !fetch_page(pages)) {
            history_pages_free(pages);
            return NULL;
        }
    }
    received_event(&pages->current, event);
    return &pages->current;
}

void history_pages_free(struct history_pages *pages)
{
    cJSON_Delete(pages->page);
    pages->page = NULL;
    received_free(&pages->current);
}
