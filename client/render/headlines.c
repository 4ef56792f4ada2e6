#include "client/render/headlines.h"

#include "client/connection/connection.h"
#include "client/render/event.h"
#include "client/terminal/output.h"
#include "protocol/times.h"

#define GATHER_MS 50 /* the daemon sends the events of one scan together */

/* The probes that follow a switch take this long at most. */
#define SIDE_EFFECT_MS (5 * SECOND_MS)

static bool is_side_effect(const struct event *headline, const struct event *event)
{
    if (!headline || event->type == EVENT_SWITCH || event->type == EVENT_GAP ||
        event->time < headline->time || event->time - headline->time > SIDE_EFFECT_MS)
        return false;
    return event->time == headline->time || event->type == EVENT_CAPABILITY ||
           (event->type == EVENT_SLEEP && text_equal(event->gpu, headline->from.gpu)) ||
           (event->cause && text_equal(event->cause, headline->cause));
}

/* Takes `json`. */
static void print(struct headlines *headlines, cJSON *json, struct gpus gpus)
{
    struct received received = {0};
    received_event(&received, json);
    if (is_side_effect(headlines->headline.event, received.event)) {
        event_print_side_effect(&received, gpus, headlines->headline.event);
        received_free(&received);
        return;
    }
    event_print(&received, gpus, false, NULL);
    received_free(&headlines->headline);
    if (text_equal(received.type, KEYWORD(event_type, EVENT_SWITCH)) &&
        event_is_switch(received.event))
        headlines->headline = received;
    else
        received_free(&received);
}

void headlines_add(struct headlines *headlines, const struct received *received, struct gpus gpus)
{
    const struct event *event = received->event;
    if (event->time != headlines->held_time || event->type == EVENT_GAP)
        headlines_flush(headlines, gpus);
    if (!headlines->held)
        headlines->held = cJSON_CreateArray();
    headlines->held_time = event->time;
    headlines->due_ms = steady_clock_ms() + GATHER_MS;
    if (event_is_switch(event) && headlines->held->child)
        cJSON_InsertItemInArray(headlines->held, 0, json_copy(received->json));
    else
        json_append(headlines->held, json_copy(received->json));
}

int64_t headlines_deadline(const struct headlines *headlines)
{
    return headlines->held ? headlines->due_ms : NO_DEADLINE;
}

void headlines_flush(struct headlines *headlines, struct gpus gpus)
{
    json_each (json, headlines->held)
        print(headlines, json_copy(json), gpus);
    cJSON_Delete(headlines->held);
    headlines->held = NULL;
    output_flush();
}

void headlines_free(struct headlines *headlines)
{
    received_free(&headlines->headline);
}
