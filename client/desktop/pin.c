/* The three forms of `whichgpu pin`. FORM, the first word of each, is "json" or "text". */
#include "base/json.h"
#include "client/desktop/desktop.h"
#include "client/desktop/pins.h"
#include "client/terminal/quote.h"
#include "client/terminal/table.h"

#include <stdio.h>

#define BUS_PATIENCE_MS 2000

struct pin_row {
    const char *app, *name, *gpu, *problem;
    struct texts limits;
};

static const struct field pin_row_fields[] = {
    {FIELD(pin_row, app)},
    {FIELD(pin_row, name)},
    {FIELD(pin_row, gpu)},
    {FIELD(pin_row, problem)},
    {FIELD(pin_row, limits), .presence = OPTIONAL},
};
static const struct schema pin_row_schema = {STRUCT_SCHEMA(pin_row, pin_row_fields)};

static struct arena arena;

static bool wants_json(char **words)
{
    return text_equal(words[0], "json");
}

/* A bus does not notice service files in a folder that was made after it started. */
static void reload_bus(void)
{
    if (!g_getenv("DBUS_SESSION_BUS_ADDRESS") && !g_getenv("XDG_RUNTIME_DIR"))
        return;
    g_autoptr(GDBusConnection) bus = g_bus_get_sync(G_BUS_TYPE_SESSION, NULL, NULL);
    g_autoptr(GVariant) reply =
        bus ? g_dbus_connection_call_sync(bus, "org.freedesktop.DBus", "/org/freedesktop/DBus",
                                          "org.freedesktop.DBus", "ReloadConfig", NULL, NULL,
                                          G_DBUS_CALL_FLAGS_NONE, BUS_PATIENCE_MS, NULL, NULL)
            : NULL;
}

static bool has_service(const struct pin *pin)
{
    return pin->services.count &&
           override_owner(override_of(&arena, SERVICE_FOLDER, *pin->services.items));
}

int pin_run(char **words)
{
    const char *name = words[1];
    const char *gpu = words[2];
    struct app app = app_named(&arena, apps_read(&arena), name,
                               arena_printf(&arena,
                                            "no launcher matches '%s'; without one, start the "
                                            "program with: whichgpu run --gpu %s --only -- PROGRAM",
                                            name, arena_adopt(&arena, shell_quote(gpu))));
    if (app.fault)
        fail(EXIT_NO, "cannot pin %s: %s", app.path, app.fault);
    struct pin pin;
    pins_lock(true);
    const char *fault = pin_add(&arena, &app, gpu, &pin);
    if (fault)
        fail(EXIT_NO, "cannot pin %s: %s", app.id, fault);
    pins_unlock();
    if (has_service(&pin))
        reload_bus();

    struct pin_row row = {app.id, app.name, gpu, .limits = pin_limits(&arena, &pin, &app)};
    row.limits.known = true;
    if (wants_json(words)) {
        PRINT_JSON(pin_row, &row);
        return EXIT_YES;
    }
    print_line(PLAIN, "%s (%s) is pinned to %s. If it is running, quit it first.", app.name, app.id,
               gpu);
    array_each (limit, row.limits) /* not wrapped, so that a command can be pasted */
        print_line(YELLOW, "%s", *limit);
    return EXIT_YES;
}

static struct app app_of(const struct pin *pin)
{
    struct app app =
        pin->launcher ? app_read(&arena, pin->launcher) : (struct app){.name = pin->id};
    app.id = pin->id;
    return app;
}

int unpin_run(char **words)
{
    pins_lock(true);
    struct pins pins = pins_read(&arena);
    struct apps pinned = {0};
    array_each (pin, pins) {
        struct app app = app_of(pin);
        *array_add(&arena, &pinned) = app;
    }
    struct app app =
        app_named(&arena, pinned, words[1],
                  arena_printf(&arena, "no pin matches '%s'; 'whichgpu pin' lists them", words[1]));
    const struct pin *pin = array_find(pins, id, app.id);
    bool had_service = has_service(pin);
    const char *fault = pin_remove(&arena, pin);
    if (fault)
        fail(EXIT_NO, "cannot remove the pin of %s: %s", app.id, fault);
    if (had_service)
        reload_bus();
    if (wants_json(words))
        PRINT_JSON(pin_row, (&(struct pin_row){app.id, app.name, .gpu = NULL}));
    else
        print_line(PLAIN, "%s (%s) is no longer pinned.", app.name, app.id);
    return EXIT_YES;
}

int pins_run(char **words)
{
    static const struct column columns[] = {
        {.title = "APP"}, {.title = "NAME", .shrinks = true}, {.title = "GPU"}};
    pins_lock(true);
    struct pins pins = pins_read(&arena);
    struct ARRAY_OF(struct pin_row) rows = {.known = true};
    array_each (pin, pins) {
        struct pin_row row = {pin->id, app_of(pin).name, pin->gpu,
                              .problem = pin_renew(&arena, pin)};
        *array_add(&arena, &rows) = row;
    }
    if (wants_json(words)) {
        print_json_and_free(ENCODE_ARRAY(pin_row, rows));
    } else if (!rows.count) {
        puts("No program is pinned. To pin one: whichgpu pin firefox integrated");
    } else {
        struct table *table = table_create(columns, COUNT(columns));
        array_each (row, rows) {
            table_add_text(table, BOLD, row->app);
            table_add_text(table, PLAIN, row->name);
            table_add_text(table, PLAIN, row->gpu);
            table_add_note(table, row->problem);
        }
        table_finish(table);
    }
    return EXIT_YES;
}
