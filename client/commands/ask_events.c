#include "client/commands/ask_events.h"

#include "client/arguments/gpu_operand.h"
#include "client/arguments/suggest.h"

#include <string.h>

const struct flag filter_flags[] = {
    {"--type", "TYPE,...", "only events of these types"},
    {"--gpu", "GPU", "only events about that GPU"},
    {0},
};

enum event_type event_type_parse(const char *text)
{
    return 1 + (unsigned)choice_parse("event type", text, event_type_schema.keywords + 1,
                                      EVENT_TYPE_COUNT - 1);
}

/* Only the first name of a path is checked, because a later release may put anything below it. */
const char *flag_event_format(const struct arguments *arguments)
{
    struct schema names = event_schema;
    struct field *fields = arena_alloc(arguments->arena, names.count * sizeof *fields);
    for (size_t i = 0; i < names.count; i++)
        fields[i] = (struct field){.name = names.fields[i].name, .schema = &json_schema};
    names.fields = fields;
    return flag_format(arguments, &names);
}

struct filter filter_parse(const struct arguments *arguments)
{
    struct filter filter = {.selector = selector_checked(flag_text(arguments, "--gpu"))};
    for (const struct given_flag *flag = arguments->flags; flag->name; flag++) {
        if (!text_equal(flag->name, "--type"))
            continue;
        char *rest;
        char *name = strtok_r(arena_text(arguments->arena, flag->value), ", \t", &rest);
        if (!name)
            fail(EXIT_USAGE, "--type '%s' names no event type", flag->value);
        for (; name; name = strtok_r(NULL, ", \t", &rest))
            filter.types |= BIT(event_type_parse(name));
    }
    return filter;
}

static void learn_removed_gpus(struct filter *filter, struct history_pages pages)
{
    pages.types = BIT(EVENT_REMOVED);
    for (const struct received *removal; (removal = ask_past_event(&pages));)
        known_gpus_learn(&filter->known, removal->event);
    arena_free(&pages.arena);
}

void filter_resolve(struct filter *filter, struct connection *connection, const struct state *state,
                    const struct history_pages *past)
{
    known_gpus_reset(&filter->known, state->gpus);
    if (!filter->selector)
        return;
    if (past)
        learn_removed_gpus(filter, *past);
    if (filter_select(filter))
        return;
    if (past && (past->since > 0 || past->from))
        learn_removed_gpus(filter, (struct history_pages){connection, .since = FROM_THE_START});
    if (filter_select(filter))
        return;

    /* A probe that is still running may find the GPU, its name or its CUDA number. */
    filter->known.gpus =
        ASK(&filter->known.arena, connection, state, "state", params_with("wait", true))->gpus;
    if (!filter_select(filter))
        gpus_fail_unmatched(filter->known.gpus, filter->selector);
}

static enum news quit_if_ended(const struct subscription *subscription, enum news news)
{
    fail_if_set(subscription->failure);
    if (news == NEWS_ENDED)
        quit(EXIT_YES);
    return news;
}

void ask_subscribe(const struct arguments *arguments, struct subscription *subscription)
{
    subscription->socket = flag_text(arguments, "--socket");
    subscription->seq = flag_number(arguments, "--since", FROM_THE_START);
    subscription->connection = daemon_connect(arguments);
    quit_if_ended(subscription, subscription_open(subscription));
}

enum news ask_news(struct subscription *subscription, int64_t deadline_ms)
{
    return quit_if_ended(subscription, subscription_next(subscription, deadline_ms));
}

struct received *ask_past_event(struct history_pages *pages)
{
    struct received *received = history_pages_next(pages);
    if (pages->outcome != ARRIVED)
        connection_fail(pages->connection, pages->outcome);
    return received;
}
