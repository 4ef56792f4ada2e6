#include "client/desktop/tray_item.h"

#include "client/desktop/tray_icon.h"
#include "client/desktop/tray_menu.h"
#include "client/terminal/fail.h"

#define INTERFACE "org.kde.StatusNotifierItem"
#define PATH "/StatusNotifierItem"

/* It has no method Activate, so that every host opens the menu at the first click. */
static const char interface_xml[] = "<node><interface name='" INTERFACE "'>"
                                    "<property name='Category' type='s' access='read'/>"
                                    "<property name='Id' type='s' access='read'/>"
                                    "<property name='Title' type='s' access='read'/>"
                                    "<property name='Status' type='s' access='read'/>"
                                    "<property name='IconName' type='s' access='read'/>"
                                    "<property name='IconPixmap' type='a(iiay)' access='read'/>"
                                    "<property name='IconAccessibleDesc' type='s' access='read'/>"
                                    "<property name='ToolTip' type='(sa(iiay)ss)' access='read'/>"
                                    "<property name='ItemIsMenu' type='b' access='read'/>"
                                    "<property name='Menu' type='o' access='read'/>"
                                    "<signal name='NewIcon'/>"
                                    "<signal name='NewToolTip'/>"
                                    "</interface></node>";

/* Hosts hide an item that is not Active, and prefer a named icon to a pixmap. */
static const char fixed_properties[] =
    "{'Category': <'Hardware'>, 'Id': <'whichgpu'>, 'Title': <'whichgpu'>, 'Status': <'Active'>,"
    " 'IconName': <''>, 'ItemIsMenu': <true>, 'Menu': <objectpath '" TRAY_MENU_PATH "'>}";

static struct {
    GDBusConnection *bus;
    GVariantDict *properties;
    enum sign sign;
} item;

static GVariant *get_property(GDBusConnection *bus, const char *sender, const char *path,
                              const char *interface, const char *name, GError **error, void *data)
{
    (void)bus, (void)sender, (void)path, (void)interface, (void)error, (void)data;
    return g_variant_dict_lookup_value(item.properties, name, NULL);
}

void tray_item_export(GDBusConnection *bus)
{
    static const GDBusInterfaceVTable functions = {.get_property = get_property};
    g_autoptr(GVariant) fixed = g_variant_parse(NULL, fixed_properties, NULL, NULL, NULL);
    g_autoptr(GDBusNodeInfo) node = g_dbus_node_info_new_for_xml(interface_xml, NULL);
    item.bus = bus;
    item.properties = g_variant_dict_new(fixed);
    g_dbus_connection_register_object(bus, PATH, node->interfaces[0], &functions, NULL, NULL, NULL);
}

/* Hosts follow these signals, and not PropertiesChanged. */
static void set_property(const char *name, GVariant *value, const char *signal)
{
    g_autoptr(GVariant) new = g_variant_ref_sink(value);
    g_autoptr(GVariant) old = g_variant_dict_lookup_value(item.properties, name, NULL);
    g_variant_dict_insert_value(item.properties, name, new);
    if (old && !g_variant_equal(old, new))
        g_dbus_connection_emit_signal(item.bus, NULL, PATH, INTERFACE, signal, NULL, NULL);
}

void tray_item_update(const struct glance *glance)
{
    g_variant_dict_insert(item.properties, "IconAccessibleDesc", "s",
                          tray_icon_words(glance->sign));
    if (glance->sign != item.sign || !g_variant_dict_contains(item.properties, "IconPixmap"))
        set_property("IconPixmap", tray_icon_draw(glance->sign), "NewIcon");
    item.sign = glance->sign;

    /* Some hosts read a tooltip's title as markup and others do not, so escaping would show. */
    g_autofree char *title = g_strdelimit(g_strdup(glance->text), "<>&", '?');
    set_property("ToolTip", g_variant_new("(sa(iiay)ss)", "", NULL, title, ""), "NewToolTip");
}

static void on_registered(GObject *bus, GAsyncResult *result, void *data)
{
    (void)data;
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply =
        g_dbus_connection_call_finish(G_DBUS_CONNECTION(bus), result, &error);
    if (!reply)
        complain("the tray did not take the icon: %s", error->message);
}

/* Without waiting, because some watchers ask for the properties before they reply. */
void tray_item_register(const char *watcher)
{
    g_dbus_connection_call(item.bus, watcher, "/StatusNotifierWatcher", TRAY_WATCHER,
                           "RegisterStatusNotifierItem", g_variant_new("(s)", PATH), NULL,
                           G_DBUS_CALL_FLAGS_NONE, -1, NULL, on_registered, NULL);
}
