#include "daemon/core/causes.h"

#define MEMORY_MS 5000 /* what happened longer ago explains nothing */

/* Each event type has an ordered list of possible causes. */
static const enum cause possible_causes[EVENT_TYPE_COUNT][CAUSE_COUNT] = {
    [EVENT_SWITCH] = {CAUSE_REMOVED, CAUSE_DRIVER, CAUSE_ADDED, CAUSE_SETTING, CAUSE_NEW_HOLDER,
                      CAUSE_LIGHTING, CAUSE_DEMAND, CAUSE_LAST_HOLDER, CAUSE_PROFILE, CAUSE_DISPLAY,
                      CAUSE_SOURCE, CAUSE_RESUME, CAUSE_MUX, CAUSE_ON_OR_OFF},
    [EVENT_MODE] = {CAUSE_SWITCH, CAUSE_REMOVED, CAUSE_ADDED, CAUSE_DRIVER, CAUSE_ON_OR_OFF,
                    CAUSE_DISPLAY, CAUSE_RESUME},
    [EVENT_ADDED] = {CAUSE_SETTING, CAUSE_PROFILE, CAUSE_RESUME},
    [EVENT_REMOVED] = {CAUSE_SETTING, CAUSE_PROFILE, CAUSE_RESUME},
    [EVENT_WAKE] = {CAUSE_NEW_HOLDER, CAUSE_DEMAND, CAUSE_REFRESH, CAUSE_DRIVER, CAUSE_DISPLAY,
                    CAUSE_SETTING, CAUSE_PROFILE, CAUSE_SOURCE, CAUSE_SWITCH, CAUSE_RESUME},
    [EVENT_SLEEP] = {CAUSE_LAST_HOLDER, CAUSE_DISPLAY, CAUSE_SETTING, CAUSE_PROFILE, CAUSE_SWITCH,
                     CAUSE_RESUME},
    [EVENT_DISPLAY] = {CAUSE_DRIVER, CAUSE_DISPLAY, CAUSE_SWITCH, CAUSE_RESUME},
    [EVENT_POWER] = {CAUSE_RESUME},
    [EVENT_CAPABILITY] = {CAUSE_DRIVER, CAUSE_SETTING, CAUSE_PROFILE, CAUSE_ADDED, CAUSE_REMOVED,
                          CAUSE_SWITCH, CAUSE_ON_OR_OFF, CAUSE_SOURCE, CAUSE_RESUME},
};

/* The possible causes are tried twice: first what happened in this scan, then the recent past. */
enum pass { THIS_SCAN, RECENT_PAST };

struct evidence {
    struct arena *arena;
    struct causes *causes;
    const struct scan *before, *after;
    const struct suspects *suspects;
    int64_t now_ms;
};

void causes_move(struct arena *arena, struct causes *causes)
{
    for (enum cause cause = CAUSE_NONE; cause < CAUSE_COUNT; cause++) {
        causes->latest[cause].words = arena_text(arena, causes->latest[cause].words);
        causes->latest[cause].gpu = arena_text(arena, causes->latest[cause].gpu);
    }
}

static const char *recall(const struct causes *causes, enum cause cause, int64_t now_ms,
                          enum pass pass)
{
    int64_t age_ms = now_ms - causes->latest[cause].at_ms;
    /* A GPU being switched on or off is usually an effect, so it is tried late. */
    if (pass == THIS_SCAN && (age_ms != 0 || cause == CAUSE_ON_OR_OFF))
        return NULL;
    return age_ms >= 0 && age_ms <= MEMORY_MS ? causes->latest[cause].words : NULL;
}

static void note(const struct evidence *evidence, enum cause cause, const char *gpu_id,
                 const char *words)
{
    if (words)
        evidence->causes->latest[cause] = (struct happening){words, gpu_id, evidence->now_ms};
}

static void note_event(const struct evidence *evidence, const struct event *event)
{
    struct arena *arena = evidence->arena;
    const struct event_value *from = &event->from;
    const struct event_value *to = &event->to;
    if (event->type == EVENT_ADDED)
        note(evidence, CAUSE_ADDED, event->gpu, arena_printf(arena, "%s was added", event->name));
    if (event->type == EVENT_REMOVED)
        note(evidence, CAUSE_REMOVED, event->gpu,
             arena_printf(arena, "%s was removed", event->name));
    if (event->type == EVENT_SLEEP) /* the wake that was asked for is over */
        evidence->causes->latest[CAUSE_REFRESH].words = NULL;
    if (from->state == STATE_OFF || to->state == STATE_OFF)
        note(evidence, CAUSE_ON_OR_OFF, event->gpu,
             arena_printf(arena, "%s was switched %s", event->name,
                          to->state == STATE_OFF ? "off" : "on"));
    /* Members that this type of event does not use are equal, and so give no phrase. */
    note(evidence, CAUSE_DRIVER, event->gpu, phrase_driver(arena, from->driver, to->driver));
    note(evidence, CAUSE_DISPLAY, event->gpu, phrase_displays(arena, from->displays, to->displays));
    note(evidence, CAUSE_PROFILE, NULL,
         phrase_setting(arena, "power profile", KEYWORD(power_profile, from->power.profile),
                        KEYWORD(power_profile, to->power.profile)));
    note(evidence, CAUSE_SOURCE, NULL,
         phrase_setting(arena, "power source", KEYWORD(power_source, from->power.source),
                        KEYWORD(power_source, to->power.source)));
}

/* When something other than a process last did what could cause this event. */
static int64_t last_rival_ms(const struct evidence *evidence, const struct event *event)
{
    int64_t last_ms = 0;
    for (const enum cause *cause = possible_causes[event->type]; *cause; cause++) {
        const struct happening *latest = &evidence->causes->latest[*cause];
        if (latest->words && latest->at_ms > last_ms &&
            (!latest->gpu || text_equal(latest->gpu, event->gpu)))
            last_ms = latest->at_ms;
    }
    return last_ms;
}

static const char *blame_holder(const struct evidence *evidence, struct event *event, bool opened)
{
    bool is_switch = event->type == EVENT_SWITCH;
    const char *id = is_switch && !opened ? event->from.gpu : event->gpu;
    const struct scanned_gpu *gpu = scan_gpu(opened ? evidence->before : evidence->after, id);
    /* A process causes a switch only where the system switches on demand. */
    if (is_switch && !(gpu && gpu->switches_on_use))
        return NULL;
    int64_t rival_ms = last_rival_ms(evidence, event);
    const struct action *action = opened ? suspects_waker(evidence->suspects, id, rival_ms)
                                         : suspects_last_holder(evidence->suspects, id, rival_ms);
    return action ? blame(evidence->arena, event, action) : NULL;
}

static const char *try_cause(const struct evidence *evidence, struct event *event, enum cause cause,
                             enum pass pass)
{
    const struct scanned_gpu *gpu = scan_gpu(evidence->after, event->gpu);
    if (cause == CAUSE_NEW_HOLDER || cause == CAUSE_LAST_HOLDER)
        return pass == THIS_SCAN ? blame_holder(evidence, event, cause == CAUSE_NEW_HOLDER) : NULL;
    if (cause == CAUSE_DEMAND) {
        event->certain = tristate_of(gpu && gpu->demand);
        return gpu ? gpu->demand : NULL;
    }
    if (cause == CAUSE_LIGHTING)
        return phrase_lighting(evidence->arena, evidence->before, evidence->after, event);
    if (cause == CAUSE_MUX)
        return pass == RECENT_PAST && gpu && gpu->mux ? "the graphics mux was switched" : NULL;

    /* What happened to one GPU explains nothing about another. */
    const struct happening *latest = evidence->causes->latest;
    const char *about = latest[cause].gpu;
    bool related = !about || event->type == EVENT_MODE || text_equal(about, event->gpu) ||
                   text_equal(about, event->from.gpu);
    /* What explained the last switch does not explain the next. */
    bool used_up = pass == RECENT_PAST && event->type == EVENT_SWITCH &&
                   latest[cause].at_ms <= latest[CAUSE_SWITCH].at_ms;
    return related && !used_up ? recall(evidence->causes, cause, evidence->now_ms, pass) : NULL;
}

static void explain(const struct evidence *evidence, struct event *event)
{
    /* A change of driver, or a monitor being plugged in, needs no further explanation. */
    event->cause = event->type == EVENT_DRIVER
                       ? phrase_driver(evidence->arena, event->from.driver, event->to.driver)
                       : phrase_displays(evidence->arena, event->from.displays, event->to.displays);
    event->certain = tristate_of(event->cause != NULL);
    for (enum pass pass = THIS_SCAN; pass <= RECENT_PAST; pass++)
        for (const enum cause *cause = possible_causes[event->type]; !event->cause && *cause;
             cause++)
            event->cause = try_cause(evidence, event, *cause, pass);
}

/* The switch goes first, because its cause is also that of the changes that come with it. */
static void explain_switch(const struct evidence *evidence, struct event *event)
{
    explain(evidence, event);
    if (event->cause && !event->process)
        note(evidence, CAUSE_SWITCH, NULL, event->cause);
    else if (event->name)
        note(evidence, CAUSE_SWITCH, NULL,
             arena_printf(evidence->arena, "the display moved to %s", event->name));
}

void causes_explain_scan(struct arena *arena, struct causes *causes, struct events events,
                         const struct scan *before, const struct scan *after,
                         const struct suspects *suspects, int64_t now_ms)
{
    struct evidence evidence = {arena, causes, before, after, suspects, now_ms};
    for (size_t i = 0; before && i < after->settings.count; i++) {
        const struct setting *setting = &after->settings.items[i];
        const struct setting *old = array_find(before->settings, name, setting->name);
        note(&evidence, CAUSE_SETTING, NULL,
             phrase_setting(arena, setting->name, old ? old->value : NULL, setting->value));
    }
    array_each (event, events)
        note_event(&evidence, event);
    array_each (event, events)
        if (event->type == EVENT_SWITCH)
            explain_switch(&evidence, event);
    array_each (event, events)
        if (event->type != EVENT_SWITCH)
            explain(&evidence, event);
}

const char *causes_for_probe(const struct causes *causes, int64_t now_ms)
{
    const char *words = NULL;
    for (enum pass pass = THIS_SCAN; pass <= RECENT_PAST; pass++)
        for (const enum cause *cause = possible_causes[EVENT_CAPABILITY]; !words && *cause; cause++)
            words = recall(causes, *cause, now_ms, pass);
    return words;
}

void causes_explain_probe(struct arena *arena, struct events events,
                          const struct probe_outcome *before, const struct probe_outcome *after,
                          const char *expected_cause)
{
    const char *cause = phrase_update(arena, before->library_version, after->library_version);
    cause = cause ? cause : expected_cause;
    cause = cause ? cause : phrase_update(arena, before->version, after->version);
    array_each (event, events) {
        event->certain = tristate_of(event->cause || event->error);
        if (!event->cause)
            event->cause = event->error ? event->error : cause;
    }
}
