#include "client/commands/ask_events.h"
#include "client/events/hook.h"
#include "client/glance/feed.h"
#include "client/platform/desktop.h"
#include "client/render/event.h"
#include "client/render/headlines.h"
#include "client/terminal/output.h"
#include "protocol/times.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct watch {
    struct filter filter;
    struct notifier notifier;
    struct headlines headlines;
    const char *template, *hook;
    bool json, notifies, groups;
    int64_t remaining;
};

static void deliver(struct watch *watch, struct received *received, bool initial)
{
    const struct event *event = received->event;
    struct gpus gpus = watch->filter.known.gpus;
    if (watch->groups)
        headlines_add(&watch->headlines, received, gpus);
    else if (!watch->hook || watch->json || watch->template)
        event_print(received, gpus, watch->json, watch->template);
    else
        event_warn_if_gap(received);
    output_flush();
    if (watch->notifies)
        notifier_add(&watch->notifier, event, initial, event_describe(received, gpus));
    int status = watch->hook ? hook_run(watch->hook, received->json) : 0;
    if (status)
        complain("--exec failed with status %d on event %" PRId64, status, event->seq);
    watch->remaining--;
}

/* The active GPU, unless --gpu selects only others. */
static const struct gpu *initial_gpu(const struct state *state, const struct filter *filter)
{
    const struct gpu *active = state_gpu(state, state->active);
    array_each (gpu, state->gpus)
        if (!filter_includes_gpu(filter, state->active) && filter_includes_gpu(filter, gpu->id))
            return gpu;
    return active;
}

/* The State with the members of an event added, so that one template or hook serves both. */
static cJSON *initial_event(const struct received *received, const struct filter *filter)
{
    const struct state *state = received->state;
    const struct gpu *gpu = initial_gpu(state, filter);
    bool is_active = !gpu || gpu->active;
    struct event event = {.time = wall_clock_ms(),
                          .type = is_active ? EVENT_SWITCH : EVENT_WAKE,
                          .gpu = gpu ? gpu->id : state->active,
                          .name = gpu ? gpu->name : NULL,
                          .to = {.gpu = state->active, .state = gpu ? gpu->state : STATE_UNKNOWN},
                          .cause = is_active ? state->reason : NULL,
                          .certain = is_active && state->reason ? YES : UNKNOWN};
    cJSON *members = ENCODE(event, &event);
    json_set_string(members, KEY(event, type), "initial");
    cJSON *json = json_copy(received->json);
    json_each (member, members)
        if (!cJSON_HasObjectItem(json, member->string))
            json_set_copy(json, member->string, member);
    cJSON_Delete(members);
    return json;
}

static void follow(struct watch *watch, struct subscription *subscription)
{
    while (watch->remaining > 0) {
        int64_t notify_ms = watch->notifies ? notifier_deadline(&watch->notifier) : NO_DEADLINE;
        int64_t print_ms = headlines_deadline(&watch->headlines);
        enum news news = ask_news(subscription, notify_ms < print_ms ? notify_ms : print_ms);
        notifier_note(&watch->notifier, news, subscription->event.event);
        if (news == NEWS_EVENT && filter_passes(&watch->filter, subscription->event.event))
            deliver(watch, &subscription->event, false);
        if (news == NEWS_LOST || steady_clock_ms() >= headlines_deadline(&watch->headlines))
            headlines_flush(&watch->headlines, watch->filter.known.gpus);
        if (news == NEWS_LOST && isatty(STDERR_FILENO))
            complain("the daemon has stopped; waiting for it to start again");
        if (watch->notifies)
            notifier_show_due(&watch->notifier, subscription->connection);
    }
    headlines_flush(&watch->headlines, watch->filter.known.gpus);
    notifier_finish(&watch->notifier, subscription->connection);
    desktop_notifier_close();
}

static void watch_events(const struct arguments *arguments, int64_t count)
{
    struct watch watch = {
        .filter = filter_parse(arguments),
        .notifier = {desktop_notify, .filter = &watch.filter},
        .template = flag_event_format(arguments),
        .hook = flag_text(arguments, "--exec"),
        .json = arguments->json,
        .notifies = flag_given(arguments, "--notify"),
        .remaining = count,
    };
    watch.groups = !watch.json && !watch.template && !watch.hook && isatty(STDOUT_FILENO);
    if (watch.notifies && desktop_notifier_lack())
        fail(EXIT_NO, "--notify needs %s", desktop_notifier_lack());
    /* So that a whichgpu in the hook asks the same daemon. */
    if (flag_given(arguments, "--socket"))
        setenv("WHICHGPU_SOCKET", flag_text(arguments, "--socket"), true);

    struct subscription subscription = {.ends_with_output = true};
    ask_subscribe(arguments, &subscription);
    struct history_pages past = {subscription.connection, .since = subscription.seq};
    filter_resolve(&watch.filter, subscription.connection, subscription.state.state,
                   flag_given(arguments, "--since") ? &past : NULL);
    if (flag_given(arguments, "--initial") && count > 0) {
        received_event(&subscription.event, initial_event(&subscription.state, &watch.filter));
        deliver(&watch, &subscription.event, true);
    }
    follow(&watch, &subscription);
    headlines_free(&watch.headlines);
    subscription_close(&subscription);
    arena_free(&watch.filter.known.arena);
}

static void watch_for_bar(const struct arguments *arguments, int64_t count,
                          char *(*words_for)(const struct glance *glance, const char *template))
{
    const char *template = flag_format(arguments, &active_schema);
    struct feed feed = {.subscription = {.ends_with_output = true}};
    ask_subscribe(arguments, &feed.subscription);
    subscription_query(&feed.subscription, (struct query){.wait = true});
    char *shown = NULL;
    for (struct glance *glance; count > 0 && (glance = feed_next(&feed));) {
        char *words = words_for(glance, template);
        glance_free(glance);
        if (!text_equal(words, shown)) {
            puts(words);
            output_flush();
            count--;
        }
        free(shown);
        shown = words;
    }
    free(shown);
    subscription_close(&feed.subscription);
}

static int run(const struct arguments *arguments)
{
    static const char *const event_flags[] = {"--type", "--gpu",    "--since",
                                              "--exec", "--notify", NULL};
    flag_excludes(arguments, "--initial", (const char *[]){"--since", NULL});
    flag_excludes(arguments, "--waybar", event_flags);
    flag_excludes(arguments, "--swiftbar", event_flags);
    flag_excludes(arguments, "--swiftbar", (const char *[]){"--waybar", "--json", NULL});
    int64_t count = flag_number(arguments, "--count", INT64_MAX);
    signal(SIGPIPE, SIG_IGN);
    if (flag_given(arguments, "--waybar"))
        watch_for_bar(arguments, count, glance_for_waybar);
    else if (flag_given(arguments, "--swiftbar"))
        watch_for_bar(arguments, count, glance_for_swiftbar);
    else
        watch_events(arguments, count);
    return EXIT_YES;
}

static const struct flag flags[] = {
    {"--since", "SEQ", "begin with the past events after this sequence number"},
    {"--initial", NULL, "begin with the current state"},
    {"--count", "N", "exit after N events"},
    {"--exec", "CMD", "run CMD with sh on each event"},
    {"--notify", NULL, "notify of a switch, a failure, or a card awake on battery"},
    {"--waybar", NULL, "print the current state as Waybar's JSON, on each change"},
    {"--swiftbar", NULL, "print it as a stream of menus for SwiftBar"},
    {0},
};

const struct command watch_command = {
    .name = "watch",
    .summary = "Print each event as it happens",
    .details = "Types: switch, mode, added, removed, wake, sleep, driver, capability, runtime,\n"
               "display, power, resume, busy, idle, health, cordon, gap.\n\n"
               "CMD gets the event as JSON on standard input, and in WHICHGPU_TYPE, _GPU, _NAME,\n"
               "_FROM, _TO, _CAUSE, _ACTIVE, _MODE, _TIME, _SEQ and _STREAM.\n",
    .flags = {filter_flags, flags, format_flags},
    .run = run,
};
