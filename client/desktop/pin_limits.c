/* What a pin cannot do, as sentences for the user who has just made it. */
#include "client/connection/locate.h"
#include "client/connection/query.h"
#include "client/desktop/pins.h"
#include "client/environment/drivers.h"
#include "client/environment/steps.h"
#include "client/terminal/quote.h"
#include "protocol/selector.h"

#include <stdlib.h>
#include <unistd.h>

struct limits {
    struct arena *arena;
    const struct pin *pin;
    const struct app *app;
    struct texts texts;
};

#define say(limits, ...)                                                                           \
    (*array_add((limits)->arena, &(limits)->texts) = arena_printf((limits)->arena, __VA_ARGS__))

static void say_leaks(struct limits *limits, const struct state *state, const struct gpu *chosen)
{
    struct arena *arena = limits->arena;
    struct allocation caller = allocation_read(arena, state, getenv);
    struct logical_devices devices = {0};
    *array_add(arena, &devices) = allocation_find(&caller, chosen);
    struct environment environment = environment_for(
        &caller, devices,
        (struct environment_options){.only = true, .command = limits->app->command});
    array_each (other, environment.others) {
        struct texts names = {0};
        array_each (leak, environment.leaks)
            if (text_equal(leak->gpu, other->id) && !texts_contain(names, leak->api))
                *array_add(arena, &names) = leak->api;
        if (names.count && kind_is_discrete(other->kind) && other->may_sleep != NO)
            say(limits,
                "The pin cannot keep %s closed: a driver for %s may still open it, and so wake it.",
                other->name, texts_join(arena, names, " or "));
    }
}

/* Whether the pin is to a GPU that is there, and not to a card. */
static bool say_of_gpus(struct limits *limits)
{
    struct arena *arena = limits->arena;
    struct failure failure = {0};
    struct connection *connection = locate_running(NULL, &failure);
    free(failure.message);
    struct query_result *result = arena_new(arena, struct query_result);
    bool answered = connection &&
                    query_try(arena, connection, (struct query){0}, NO_DEADLINE, result) == ARRIVED;
    if (connection)
        connection_close(connection);
    if (!answered) {
        say(limits, "No daemon answers, so it is not known whether the other GPUs stay closed.");
        return false;
    }
    const struct state *state = &result->state;
    struct gpus gpus = selector_match(arena, state->gpus, limits->pin->gpu);
    if (gpus.count != 1 || !gpus.items->usable) {
        say(limits, "There is no such GPU to use now. Until there is, it starts as it did before.");
        return false;
    }
    only_undo(arena);
    say_leaks(limits, state, state_gpu(state, gpus.items->id));
    return !kind_is_discrete(gpus.items->kind);
}

static void say_of_command(struct limits *limits)
{
    static const char *const choosers[] = {"prime-run",
                                           "switcherooctl",
                                           "nvidia-offload",
                                           "optirun",
                                           "whichgpu",
                                           "DRI_PRIME=*",
                                           "__NV_PRIME_RENDER_OFFLOAD=*"};
    for (char **word = limits->app->command; word && *word; word++) {
        if (text_starts_with(*word, "steam://rungameid/"))
            say(limits,
                "Steam starts this game itself, out of the pin's reach. Put this in its Launch "
                "Options: "
                "whichgpu run --gpu %s --only --fallback -- %%command%%",
                arena_adopt(limits->arena, shell_quote(limits->pin->gpu)));
        for (size_t i = 0; i < COUNT(choosers); i++)
            if (g_pattern_match_simple(choosers[i], path_name(*word)))
                say(limits,
                    "Its own command chooses a GPU too, with %s, and that has the last word.",
                    *word);
    }
}

static void say_of_steam(struct limits *limits)
{
    if (sandbox_of(limits->arena, limits->app->command).kind)
        say(limits, "Its games are kept on that GPU too, and cannot be given the card.");
    else
        say(limits,
            "Its games are kept on that GPU too. To give one the card, put this in its Launch "
            "Options, in place of any prime-run: whichgpu run --gpu discrete --only --fallback -- "
            "%%command%%");
}

static void say_of_other_starts(struct limits *limits)
{
    struct arena *arena = limits->arena;
    const char *path = arena_printf(arena, "%s/autostart/%s" LAUNCHER_ENDING,
                                    g_get_user_config_dir(), limits->pin->id);
    g_autoptr(GKeyFile) entry = entry_load(arena, path, NULL);
    if (entry && !entry_is(entry, "Hidden") &&
        !text_contains(entry_text(arena, entry, ENTRY_GROUP, "Exec"), "whichgpu"))
        say(limits,
            "It also starts at login, unpinned. In %s, begin Exec with: whichgpu run --gpu %s "
            "--only --fallback --",
            path, arena_adopt(arena, shell_quote(limits->pin->gpu)));
    struct override service = override_of(arena, SERVICE_FOLDER, *limits->pin->services.items);
    if (override_source(service) && !override_owner(service))
        say(limits, "When D-Bus starts it, through systemd, it is not pinned.");
}

struct texts pin_limits(struct arena *arena, const struct pin *pin, const struct app *app)
{
    struct limits limits = {arena, pin, app, .texts = {0}};
    bool is_steam = text_equal(app->english_name, "Steam") || text_equal(app->id, "steam");
    if (say_of_gpus(&limits) && is_steam)
        say_of_steam(&limits);
    say_of_command(&limits);
    say_of_other_starts(&limits);
    return limits.texts;
}
