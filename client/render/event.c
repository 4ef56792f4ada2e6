#include "client/render/event.h"

#include "base/buffer.h"
#include "client/render/overview.h"
#include "client/terminal/fail.h"
#include "client/terminal/format.h"
#include "client/terminal/units.h"

#include <inttypes.h>

#define TYPE_COLUMN 26 /* after the time and the sequence number */

/* An event is described by its GPU's name, if `has_gpu`, followed by the template. */
static const struct wording {
    enum style style;
    bool has_gpu;
    const char *template;
} wordings[EVENT_TYPE_COUNT] = {
    [EVENT_UNKNOWN] = {PLAIN, true, ": {from} → {to}"},
    [EVENT_SWITCH] = {GREEN, false, ""},
    [EVENT_MODE] = {CYAN, false, "{from} → {to}"},
    [EVENT_ADDED] = {GREEN, true, " appeared"},
    [EVENT_REMOVED] = {RED, true, " is gone"},
    [EVENT_WAKE] = {YELLOW, true, " is {to}"},
    [EVENT_SLEEP] = {CYAN, true, " is {to}"},
    [EVENT_DRIVER] = {YELLOW, true, ": "},
    [EVENT_CAPABILITY] = {YELLOW, true, ""},
    [EVENT_RUNTIME] = {RED, true, ": {from} → {to}"},
    [EVENT_DISPLAY] = {CYAN, true, ": {from.name|no display} → {to.name|no display}"},
    [EVENT_POWER] = {CYAN, false, ""},
    [EVENT_RESUME] = {DIM, false, "not watching"},
    [EVENT_BUSY] = {YELLOW, true, " is busy"},
    [EVENT_IDLE] = {CYAN, true, " is idle"},
    [EVENT_HEALTH] = {RED, true, ": {from|unknown} → {to|unknown}"},
    [EVENT_CORDON] = {YELLOW, true, ""},
    [EVENT_GAP] = {RED, false, "events after {from} may be missing; continuing after {to}"},
};

bool event_is_switch(const struct event *event)
{
    return event->type == EVENT_SWITCH &&
           !(event->mode == MODE_HEADLESS && text_equal(event->cause, CAUSE_HEALTH));
}

static const char *type_words(const struct received *received)
{
    if (received->event->type == EVENT_SWITCH && !event_is_switch(received->event))
        return "active";
    return received->type ? received->type : "?";
}

static const struct wording *wording_for(const struct received *received)
{
    static const struct wording initial = {BOLD, true, ", mode {mode}"};
    static const struct wording initial_inactive = {BOLD, true, " is {to|unknown}, mode {mode}"};
    static const struct wording only_active = {DIM, true, " is now the active GPU"};
    if (received->event->type == EVENT_SWITCH && !event_is_switch(received->event))
        return &only_active;
    if (!text_equal(received->type, "initial"))
        return &wordings[received->event->type];
    return text_equal(received->event->gpu, received->event->active) ? &initial : &initial_inactive;
}

/* Adds the id too if several GPUs have the same name, as in a server. */
static void add_gpu(struct buffer *text, const char *id, const char *name, struct gpus gpus)
{
    const struct gpu *known = array_find(gpus, id, id);
    name = !name && known ? known->name : name;
    bool shared = false;
    array_each (gpu, gpus)
        shared |= id && name && text_equal(gpu->name, name) && gpu != known;
    buffer_add_text(text, name ? name : id ? id : "no GPU");
    if (shared)
        buffer_printf(text, " at %s", id);
}

static bool is_list_of_names(const cJSON *value)
{
    return cJSON_IsArray(value) && cJSON_IsString(json_first(value));
}

static void add_names_only_in(struct buffer *text, char sign, const cJSON *these,
                              const cJSON *those)
{
    json_each (name, these) {
        bool shared = false;
        json_each (other, those)
            shared |= json_equal(name, other);
        if (!shared && cJSON_IsString(name))
            buffer_printf(text, " %c%s", sign, name->valuestring);
    }
}

/* Of a list such as the extensions, only what came and went. */
static void add_difference(struct buffer *text, struct arena *arena, const cJSON *from,
                           const cJSON *to)
{
    size_t length = text->length;
    if (is_list_of_names(from) && is_list_of_names(to)) {
        add_names_only_in(text, '+', to, from);
        add_names_only_in(text, '-', from, to);
    }
    if (text->length == length)
        buffer_printf(text, " %s → %s", arena_adopt(arena, format_value(from, "unknown")),
                      arena_adopt(arena, format_value(to, "unknown")));
}

/* Compares the received objects, so that members from a later release are shown too. */
static void add_differences(struct buffer *text, struct received *received)
{
    const char *separator = "";
    json_each (member, json_get(received->json, KEY(event, to))) {
        const cJSON *old = json_get(json_get(received->json, KEY(event, from)), member->string);
        if (!member->string || json_equal(old, member))
            continue;
        buffer_printf(text, "%s%s", separator, member->string);
        add_difference(text, &received->arena, old, member);
        separator = ", ";
    }
}

static void add_capabilities(struct buffer *text, struct received *received)
{
    struct capabilities changed = received->event->to.capabilities;
    enum api api = changed.count == 1 ? KEYWORD_FIND(api, changed.items->name) : API_UNKNOWN;
    bool appeared = api && text_equal(changed.items->value, "true");
    if (appeared || (api && text_equal(changed.items->value, "false"))) {
        buffer_printf(text, " %s %s", appeared ? "appeared in" : "vanished from", apis[api].title);
    } else {
        buffer_add_text(text, ": ");
        add_differences(text, received);
    }
}

/* What a template cannot express. */
static void add_details(struct buffer *text, struct received *received, struct gpus gpus)
{
    const struct event *event = received->event;
    if (event_is_switch(event)) {
        add_gpu(text, event->from.gpu, NULL, gpus);
        buffer_add_text(text, " → ");
        add_gpu(text, event->to.gpu, event->to.gpu ? event->name : NULL, gpus);
    } else if (event->type == EVENT_DRIVER) {
        driver_describe(text, event->from.driver);
        buffer_add_text(text, " → ");
        driver_describe(text, event->to.driver);
    } else if (event->type == EVENT_CAPABILITY) {
        add_capabilities(text, received);
    } else if (event->type == EVENT_CORDON) {
        buffer_add_text(text, event->to.cordon ? " is cordoned" : " is no longer cordoned");
    } else if (event->type == EVENT_POWER) {
        add_differences(text, received);
    } else if (event->from.time && event->to.time >= event->from.time) {
        buffer_printf(text, " for %s", human_duration(event->to.time - event->from.time).text);
    }
}

static const char *describe(struct received *received, struct gpus gpus, bool with_cause)
{
    const struct event *event = received->event;
    const struct wording *wording = wording_for(received);
    struct buffer text = {0};
    if (wording->has_gpu)
        add_gpu(&text, event->gpu, event->name, gpus);
    buffer_add_text(
        &text, arena_adopt(&received->arena, format_expand(wording->template, received->json)));
    add_details(&text, received, gpus);
    if (event->cause && with_cause && event->ran_ms.known)
        buffer_printf(&text, " (%s, after %s)", event->cause,
                      human_duration((int64_t)event->ran_ms.value).text);
    else if (event->cause && with_cause)
        buffer_printf(&text, " (%s)", event->cause);
    if (event->replay)
        buffer_add_text(&text, " [replay]");
    return arena_adopt(&received->arena, buffer_finish(&text));
}

const char *event_describe(struct received *received, struct gpus gpus)
{
    return describe(received, gpus, true);
}

void event_print_side_effect(struct received *received, struct gpus gpus,
                             const struct event *headline)
{
    bool has_own_cause = !text_equal(received->event->cause, headline->cause);
    print_line(DIM, "%*s%-10s  %s", TYPE_COLUMN + 2, "", type_words(received),
               describe(received, gpus, has_own_cause));
}

void event_print(struct received *received, struct gpus gpus, bool json, const char *template)
{
    const struct event *event = received->event;
    if (json) {
        print_json(received->json);
    } else if (template) {
        print_formatted(template, received->json);
        event_warn_if_gap(received); /* the template may not show that events were lost */
    } else {
        print_text(DIM, "%s %4" PRId64 "  ", human_local_time(event->time ? event->time : -1).text,
                   event->seq);
        print_text(wording_for(received)->style, "%-10s", type_words(received));
        print_line(PLAIN, "  %s", event_describe(received, gpus));
    }
}

void event_warn_if_gap(struct received *received)
{
    if (received->event->type == EVENT_GAP)
        complain("%s", event_describe(received, (struct gpus){0}));
}
