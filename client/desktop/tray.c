/* `whichgpu tray`. A second thread asks the daemon, so that the menu opens even if that hangs. */
#include "client/desktop/desktop.h"

#include "client/desktop/notification.h"
#include "client/desktop/tray_item.h"
#include "client/desktop/tray_menu.h"
#include "client/glance/feed.h"

#define OWN_NAME "org.whichgpu.Tray"
#define PANEL_PATIENCE_MS 10000 /* at login, the panel may start after us */
#define NO_HOST_ADVICE                                                                             \
    "On GNOME, install and enable the AppIndicator extension "                                     \
    "(gnome-shell-extension-appindicator). "                                                       \
    "Elsewhere, add a status tray to the panel."

static struct {
    GDBusConnection *bus;
    GMainLoop *loop;
    const char *client;
    bool is_exported, has_had_host;
    unsigned no_host_timer;
} tray;

/* What the client says is the user's only way to learn how a click went. */
static void on_client_ended(GObject *object, GAsyncResult *result, void *title)
{
    g_autoptr(GSubprocess) client = G_SUBPROCESS(object);
    g_autofree char *output = NULL;
    bool worked = g_subprocess_communicate_utf8_finish(client, result, &output, NULL, NULL) &&
                  g_subprocess_get_successful(client);
    if (title || !worked)
        notification_show(worked ? title : "That did not work", output ? text_trim(output) : "");
}

/* Without a `title`, only a failure is shown. */
static void run_client(const char *const *argv, const char *title)
{
    g_autoptr(GError) error = NULL;
    GSubprocess *client = g_subprocess_newv(
        argv, G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE, &error);
    if (client)
        g_subprocess_communicate_utf8_async(client, NULL, NULL, on_client_ended, (void *)title);
    else
        notification_show("That did not work", error->message);
}

static void on_click(const struct row *row)
{
    if (row->kind == ROW_PIN)
        run_client((const char *[]){tray.client, "pin", "--", row->program, "integrated", NULL},
                   "Pinned to the integrated GPU");
    else if (row->kind == ROW_START_DAEMON)
        run_client((const char *[]){tray.client, "list", NULL}, NULL);
    else if (row->kind == ROW_QUIT)
        g_main_loop_quit(tray.loop);
}

static gboolean notify_of_no_host(void *data)
{
    (void)data;
    tray.no_host_timer = 0;
    notification_show("No tray for whichgpu's icon", NO_HOST_ADVICE);
    return G_SOURCE_REMOVE;
}

static void on_host(GDBusConnection *bus, const char *name, const char *owner, void *data)
{
    (void)bus, (void)name, (void)data;
    tray.has_had_host = true;
    g_clear_handle_id(&tray.no_host_timer, g_source_remove);
    tray_item_register(owner);
}

/* A host that goes is being restarted, or is GNOME's while the screen is locked. */
static void on_no_host(GDBusConnection *bus, const char *name, void *data)
{
    (void)bus, (void)name, (void)data;
    if (tray.has_had_host)
        return;
    complain("this desktop has no tray yet, so the icon waits for one");
    complain_more(NO_HOST_ADVICE);
    tray.no_host_timer = g_timeout_add(PANEL_PATIENCE_MS, notify_of_no_host, NULL);
}

static gboolean show(void *data)
{
    struct glance *glance = data;
    array_remove_if(row, glance->rows, row->kind == ROW_TO_TYPE);
    *array_add(&glance->arena, &glance->rows) = (struct row){ROW_SEPARATOR, .text = ""};
    *array_add(&glance->arena, &glance->rows) = (struct row){ROW_QUIT, .text = "Quit"};
    if (!tray.is_exported) {
        tray_menu_export(tray.bus, on_click);
        tray_item_export(tray.bus);
        g_bus_watch_name_on_connection(tray.bus, TRAY_WATCHER, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                       on_host, on_no_host, NULL, NULL);
        tray.is_exported = true;
    }
    tray_menu_update(glance->rows);
    tray_item_update(glance);
    glance_free(glance);
    return G_SOURCE_REMOVE;
}

static void *follow_daemon(void *unused)
{
    struct notifier notifier = {notification_show, .filter = &(struct filter){0}};
    struct feed feed = {{.never_pings = true, .seq = FROM_THE_START}, .notifier = &notifier};
    feed_connect(&feed);
    for (struct glance *glance; (glance = feed_next(&feed));)
        g_idle_add(show, glance);
    return unused;
}

static void on_name_owned(GDBusConnection *bus, const char *name, void *data)
{
    (void)bus, (void)name, (void)data;
    g_thread_unref(g_thread_new("feed", follow_daemon, NULL));
}

/* Without a bus, the session has ended. */
static void on_name_taken(GDBusConnection *bus, const char *name, void *data)
{
    (void)name, (void)data;
    if (bus)
        complain("the icon is being shown already");
    g_main_loop_quit(tray.loop);
}

int tray_run(char **words)
{
    g_autoptr(GError) error = NULL;
    tray.client = words[0] ? words[0] : "whichgpu";
    tray.bus = g_bus_get_sync(G_BUS_TYPE_SESSION, NULL, &error);
    if (!tray.bus)
        fail(EXIT_NO, "the tray needs a desktop session, and its bus cannot be reached: %s",
             error->message);
    g_dbus_connection_set_exit_on_close(tray.bus, false);
    tray.loop = g_main_loop_new(NULL, false);
    g_bus_own_name_on_connection(tray.bus, OWN_NAME, G_BUS_NAME_OWNER_FLAGS_DO_NOT_QUEUE,
                                 on_name_owned, on_name_taken, NULL, NULL);
    g_main_loop_run(tray.loop);
    g_dbus_connection_flush_sync(tray.bus, NULL, NULL);
    return EXIT_YES;
}
