#include "client/commands/ask_events.h"
#include "client/render/event.h"
#include "client/render/timeline.h"
#include "client/terminal/output.h"
#include "protocol/times.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define WIDENING 8 /* how much further back to look when too few events pass the filter */
#define GAPS_NAMED 3

struct request {
    struct history_pages range; /* from --since; it is copied to be read */
    struct filter filter;
    const struct state *state;
    bool json;
    const char *template;
};

static int64_t midnight_ms(int days_back)
{
    time_t now = time(NULL);
    struct tm day;
    localtime_r(&now, &day);
    day = (struct tm){.tm_year = day.tm_year,
                      .tm_mon = day.tm_mon,
                      .tm_mday = day.tm_mday - days_back,
                      .tm_isdst = -1};
    return mktime(&day) * SECOND_MS;
}

static bool parse_moment(char *text, int64_t *unix_ms)
{
    size_t length = strlen(text);
    if (length > 3 && strcasecmp(text + length - 3, "ago") == 0)
        text[length - 3] = '\0';

    int64_t ago_ms;
    if (strcasecmp(text, "today") == 0 || strcasecmp(text, "yesterday") == 0)
        *unix_ms = midnight_ms(strcasecmp(text, "today") != 0);
    else if (text[strspn(text, "0123456789.")] && duration_parse(text, &ago_ms))
        *unix_ms = wall_clock_ms() - ago_ms;
    else
        return timestamp_parse(text, unix_ms);
    return true;
}

static void parse_since(struct arena *arena, struct history_pages *range, const char *text)
{
    if (!text || number_parse(text, &range->since))
        return;
    if (!parse_moment(text_trim(arena_text(arena, text)), &range->from))
        fail(EXIT_USAGE, "--since: '%s' is not a seq (41), a time ago (2h) or a date (2026-12-25)",
             text);
    range->from = range->from > 0 ? range->from : 1;
}

static void resolve_filter(struct request *request, const struct history_pages *range)
{
    request->filter.selected = (struct texts){0};
    filter_resolve(&request->filter, range->connection, request->state, range);
}

static struct received *next_event(struct request *request, struct history_pages *pages)
{
    struct received *past = ask_past_event(pages);
    while (past && !(filter_passes(&request->filter, past->event) &&
                     (!past->event->time || past->event->time >= pages->from)))
        past = ask_past_event(pages);
    return past;
}

static int64_t print_all(struct request *request, struct history_pages *pages)
{
    int64_t printed = 0;
    resolve_filter(request, pages);
    for (struct received *past; (past = next_event(request, pages)); printed++)
        event_print(past, request->filter.known.gpus, request->json, request->template);
    return printed;
}

/* Returns how many events passed the filter. */
static int64_t keep_newest(struct request *request, struct history_pages *pages, int64_t count,
                           cJSON *newest)
{
    int64_t passed = 0;
    resolve_filter(request, pages);
    for (const struct received *past; (past = next_event(request, pages));) {
        json_append(newest, json_copy(past->json));
        if (++passed > count)
            cJSON_DeleteItemFromArray(newest, 0);
    }
    return passed;
}

/* Reads from further and further back, so that the cost does not depend on how much is kept. */
static int64_t print_newest(struct request *request, struct history_pages *pages, int64_t count)
{
    const struct history_pages whole = *pages;
    cJSON *newest = cJSON_CreateArray();
    int64_t passed = 0;
    for (int64_t span = count;; span *= WIDENING) {
        int64_t since = request->state->seq - span;
        bool is_whole = since <= whole.since || since <= 0;
        pages->since = is_whole ? whole.since : since;
        passed = keep_newest(request, pages, count, newest);
        if (is_whole || passed >= count)
            break;
        while (json_first(newest))
            cJSON_DeleteItemFromArray(newest, 0);
        arena_free(&pages->arena);
        *pages = whole;
    }
    int64_t first = passed < count ? 0 : json_integer(json_first(newest), KEY(event, seq), 0);
    array_remove_if(gap, pages->gaps, gap->to < first);
    for (struct received kept = {0}; json_first(newest); received_free(&kept)) {
        received_event(&kept, cJSON_DetachItemFromArray(newest, 0));
        event_print(&kept, request->filter.known.gpus, request->json, request->template);
    }
    cJSON_Delete(newest);
    return passed;
}

/* Warns if --since asks for events that are gone. Returns the seq up to which it has said so. */
static int64_t warn_of_dropped_events(const struct request *request)
{
    struct history_pages pages = {request->range.connection, .since = 0, .page_size = 1};
    const struct received *past = ask_past_event(&pages);
    int64_t newest = request->state->seq;
    int64_t oldest = past ? past->event->seq : newest + 1;
    int64_t time = past ? past->event->time : 0;
    history_pages_free(&pages);
    arena_free(&pages.arena);

    int64_t since = request->range.since;
    if (since > newest)
        complain("there is no event %" PRId64 "; the newest is %" PRId64, since, newest);
    else if (oldest > 1 && since < oldest - 1 && (!time || time >= request->range.from))
        complain("the events before %" PRId64 " are no longer kept", oldest);
    return oldest - 1;
}

/* It is normal that the oldest events have been dropped, but not that all have. */
static void warn_of_gaps(struct gaps gaps, int64_t dropped, int64_t newest)
{
    array_remove_if(gap, gaps, gap->to <= dropped || (!gap->from && gap->to < newest));
    for (size_t i = 0; i < gaps.count && i < GAPS_NAMED; i++) {
        struct gap gap = gaps.items[i];
        if (gap.to == gap.from + 1)
            complain("event %" PRId64 " is missing from the history", gap.to);
        else
            complain("any events from %" PRId64 " to %" PRId64 " are missing from the history",
                     gap.from + 1, gap.to);
    }
    if (gaps.count > GAPS_NAMED)
        complain("the history has %zu more gaps", gaps.count - GAPS_NAMED);
}

static void print_events(struct request *request, int64_t count, int64_t dropped)
{
    struct history_pages pages = request->range;
    pages.types = request->filter.types;
    int64_t passed = count < 0 ? print_all(request, &pages) : print_newest(request, &pages, count);
    warn_of_gaps(pages.gaps, dropped, request->state->seq);
    arena_free(&pages.arena);
    if (!passed && count && !request->json && !request->template)
        complain("no events");
}

static void print_timeline(struct arena *arena, struct request *request)
{
    cJSON *params = params_from(params_since(request->range.since), request->range.from);
    json_set_number(params, "slices", (double)timeline_width());
    struct timeline *timeline = ASK(arena, request->range.connection, timeline, "timeline", params);
    bool has_removed = false;
    array_each (row, timeline->gpus)
        has_removed |= !state_gpu(request->state, row->id);
    /* Without a removed GPU in it, the history need not be read again. */
    resolve_filter(request, has_removed ? &request->range
                                        : &(struct history_pages){request->range.connection,
                                                                  .since = request->state->seq});
    array_remove_if(row, timeline->gpus, !filter_includes_gpu(&request->filter, row->id));
    if (request->json)
        PRINT_JSON(timeline, timeline);
    else
        timeline_print(timeline);
    if (timeline->gaps)
        complain("events are missing from the history; the time around them counts as unobserved");
}

static int run(const struct arguments *arguments)
{
    flag_excludes(arguments, "--timeline", (const char *[]){"--type", "--count", "--format", NULL});
    struct request request = {.json = arguments->json, .template = flag_event_format(arguments)};
    int64_t count = flag_number(arguments, "--count", -1);
    request.filter = filter_parse(arguments);
    request.range.since = FROM_THE_START;
    parse_since(arguments->arena, &request.range, flag_text(arguments, "--since"));

    struct connection *connection = request.range.connection = daemon_connect(arguments);
    request.state = ASK(arguments->arena, connection, state, "state", NULL);
    int64_t dropped = flag_given(arguments, "--since") ? warn_of_dropped_events(&request) : 0;
    if (flag_given(arguments, "--timeline"))
        print_timeline(arguments->arena, &request);
    else
        print_events(&request, count, dropped);
    arena_free(&request.filter.known.arena);
    connection_close(connection);
    return EXIT_YES;
}

static const struct flag flags[] = {
    {"--since", "WHEN", "event number (41), time ago (2h) or date (2026-12-25)"},
    {"--count", "N", "only the newest N events"},
    {"--timeline", NULL, "draw when each GPU was awake, or on a server busy"},
    {0},
};

const struct command history_command = {
    .name = "history",
    .summary = "Print past events, or draw them as a timeline",
    .flags = {filter_flags, flags, format_flags},
    .run = run,
};
