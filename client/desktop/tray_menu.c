#include "client/desktop/tray_menu.h"

#define INTERFACE "com.canonical.dbusmenu"
#define VERSION_OF_INTERFACE 3
#define ROOT_ID 0

static const char interface_xml[] =
    "<node><interface name='" INTERFACE "'>"
    "<property name='Version' type='u' access='read'/>"
    "<property name='Status' type='s' access='read'/>"
    "<property name='TextDirection' type='s' access='read'/>"
    "<method name='GetLayout'><arg type='i'/><arg type='i'/><arg type='as'/>"
    "<arg type='u' direction='out'/><arg type='(ia{sv}av)' direction='out'/></method>"
    "<method name='GetGroupProperties'><arg type='ai'/><arg type='as'/>"
    "<arg type='a(ia{sv})' direction='out'/></method>"
    "<method name='GetProperty'><arg type='i'/><arg type='s'/>"
    "<arg type='v' direction='out'/></method>"
    "<method name='Event'><arg type='i'/><arg type='s'/><arg type='v'/><arg type='u'/></method>"
    "<method name='EventGroup'><arg type='a(isvu)'/><arg type='ai' direction='out'/></method>"
    "<method name='AboutToShow'><arg type='i'/><arg type='b' direction='out'/></method>"
    "<method name='AboutToShowGroup'><arg type='ai'/>"
    "<arg type='ai' direction='out'/><arg type='ai' direction='out'/></method>"
    "<signal name='LayoutUpdated'><arg type='u'/><arg type='i'/></signal>"
    "</interface></node>";

/* An id always means the same row: hosts keep labels by id, and a click may come late. */
struct entry {
    int32_t id;
    struct row row;
};
struct entries ARRAY_OF(struct entry);

static struct {
    GDBusConnection *bus;
    void (*on_click)(const struct row *row);
    struct arena arena;
    struct entries entries;
    int32_t last_id;
    uint32_t revision;
} menu;

static const struct entry *entry_with(int32_t id)
{
    static const struct entry root = {.id = ROOT_ID};
    array_each (entry, menu.entries)
        if (entry->id == id)
            return entry;
    return id == ROOT_ID ? &root : NULL;
}

/* A single underscore would mark a shortcut key. */
static GVariant *label_of(const struct row *row)
{
    g_auto(GStrv) parts = g_strsplit(row->text, "_", -1);
    return g_variant_new_take_string(g_strjoinv("__", parts));
}

/* All of them, whichever were asked for: there are at most two. */
static GVariant *properties_of(const struct entry *entry)
{
    if (entry->id == ROOT_ID)
        return g_variant_new_parsed("{'children-display': <'submenu'>}");
    if (entry->row.kind == ROW_SEPARATOR)
        return g_variant_new_parsed("{'type': <'separator'>}");
    return g_variant_new_parsed("{'label': %v, 'enabled': <%b>}", label_of(&entry->row),
                                entry->row.kind != ROW_DETAIL);
}

/* Each method gives its result, or NULL if it was asked about something that does not exist. */

static GVariant *get_layout(GVariant *arguments)
{
    int32_t id, depth;
    g_variant_get(arguments, "(iias)", &id, &depth, NULL);
    const struct entry *parent = entry_with(id);
    if (!parent)
        return NULL;
    GVariantBuilder children = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("av"));
    array_each (entry, menu.entries)
        if (id == ROOT_ID && depth != 0)
            g_variant_builder_add(
                &children, "v",
                g_variant_new("(i@a{sv}av)", entry->id, properties_of(entry), NULL));
    return g_variant_new("(u(i@a{sv}@av))", menu.revision, id, properties_of(parent),
                         g_variant_builder_end(&children));
}

/* No ids means all of them. */
static GVariant *get_group_properties(GVariant *arguments)
{
    size_t count;
    g_autoptr(GVariant) list = g_variant_get_child_value(arguments, 0);
    const int32_t *ids = g_variant_get_fixed_array(list, &count, sizeof *ids);
    GVariantBuilder found = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ia{sv})"));
    for (size_t i = 0; i < (count ? count : menu.entries.count); i++) {
        const struct entry *entry = count ? entry_with(ids[i]) : &menu.entries.items[i];
        if (entry)
            g_variant_builder_add(&found, "(i@a{sv})", entry->id, properties_of(entry));
    }
    return g_variant_new("(@a(ia{sv}))", g_variant_builder_end(&found));
}

static GVariant *get_one_property(GVariant *arguments)
{
    int32_t id;
    const char *name;
    g_variant_get(arguments, "(i&s)", &id, &name);
    const struct entry *entry = entry_with(id);
    if (!entry)
        return NULL;
    g_autoptr(GVariant) all = g_variant_ref_sink(properties_of(entry));
    g_autoptr(GVariant) value = g_variant_lookup_value(all, name, NULL);
    return value ? g_variant_new("(v)", value) : NULL;
}

static bool take_event(int32_t id, const char *type)
{
    const struct entry *entry = entry_with(id);
    if (entry && text_equal(type, "clicked"))
        menu.on_click(&entry->row);
    return entry != NULL;
}

static GVariant *event(GVariant *arguments)
{
    int32_t id;
    const char *type;
    g_variant_get(arguments, "(i&svu)", &id, &type, NULL, NULL);
    return take_event(id, type) ? g_variant_new("()") : NULL;
}

static GVariant *event_group(GVariant *arguments)
{
    int32_t id;
    const char *type;
    g_autoptr(GVariantIter) events = NULL;
    g_variant_get(arguments, "(a(isvu))", &events);
    GVariantBuilder unknown = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("ai"));
    while (g_variant_iter_next(events, "(i&svu)", &id, &type, NULL, NULL))
        if (!take_event(id, type))
            g_variant_builder_add(&unknown, "i", id);
    return g_variant_new("(@ai)", g_variant_builder_end(&unknown));
}

/* The menu is always up to date. */
static GVariant *about_to_show(GVariant *arguments)
{
    bool is_group = g_variant_is_of_type(arguments, G_VARIANT_TYPE("(ai)"));
    return is_group ? g_variant_new("(aiai)", NULL, NULL) : g_variant_new("(b)", false);
}

static const struct {
    const char *name;
    GVariant *(*run)(GVariant *arguments);
} methods[] = {
    {"GetLayout", get_layout},           {"GetGroupProperties", get_group_properties},
    {"GetProperty", get_one_property},   {"Event", event},
    {"EventGroup", event_group},         {"AboutToShow", about_to_show},
    {"AboutToShowGroup", about_to_show},
};

/* GIO has checked the name and the types against the interface. */
static void call_method(GDBusConnection *bus, const char *sender, const char *path,
                        const char *interface, const char *name, GVariant *arguments,
                        GDBusMethodInvocation *call, void *data)
{
    (void)bus, (void)sender, (void)path, (void)interface, (void)data;
    GVariant *result = NULL;
    for (size_t i = 0; i < COUNT(methods); i++)
        if (text_equal(methods[i].name, name))
            result = methods[i].run(arguments);
    if (result)
        g_dbus_method_invocation_return_value(call, result);
    else
        g_dbus_method_invocation_return_error_literal(call, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS,
                                                      "no such item or property");
}

static GVariant *get_property(GDBusConnection *bus, const char *sender, const char *path,
                              const char *interface, const char *name, GError **error, void *data)
{
    (void)bus, (void)sender, (void)path, (void)interface, (void)error, (void)data;
    if (text_equal(name, "Version"))
        return g_variant_new_uint32(VERSION_OF_INTERFACE);
    return g_variant_new_string(text_equal(name, "Status") ? "normal" : "ltr");
}

void tray_menu_export(GDBusConnection *bus, void (*on_click)(const struct row *row))
{
    static const GDBusInterfaceVTable functions = {call_method, .get_property = get_property};
    g_autoptr(GDBusNodeInfo) node = g_dbus_node_info_new_for_xml(interface_xml, NULL);
    menu.bus = bus;
    menu.on_click = on_click;
    g_dbus_connection_register_object(bus, TRAY_MENU_PATH, node->interfaces[0], &functions, NULL,
                                      NULL, NULL);
}

/* Takes the id away from the old entry, so that equal rows get different ids. */
static int32_t id_for(const struct row *row, struct entries old)
{
    array_each (entry, old) {
        int32_t id = entry->id;
        if (id != ROOT_ID && entry->row.kind == row->kind &&
            text_equal(entry->row.text, row->text) &&
            text_equal(entry->row.program, row->program)) {
            entry->id = ROOT_ID;
            return id;
        }
    }
    return ++menu.last_id;
}

void tray_menu_update(struct rows rows)
{
    struct arena arena = {0};
    struct entries entries = {0};
    bool has_changed = rows.count != menu.entries.count;
    array_each (row, rows) {
        int32_t old_id = has_changed ? ROOT_ID : menu.entries.items[entries.count].id;
        struct entry *entry = array_add(&arena, &entries);
        entry->id = id_for(row, menu.entries);
        entry->row = (struct row){row->kind, arena_text(&arena, row->text),
                                  arena_text(&arena, row->program)};
        has_changed |= entry->id != old_id;
    }
    arena_free(&menu.arena);
    menu.arena = arena;
    menu.entries = entries;
    if (has_changed)
        g_dbus_connection_emit_signal(menu.bus, NULL, TRAY_MENU_PATH, INTERFACE, "LayoutUpdated",
                                      g_variant_new("(ui)", ++menu.revision, ROOT_ID), NULL);
}
