#include "client/desktop/notification.h"

#include "base/text.h"
#include "client/desktop/desktop.h"
#include "client/terminal/quote.h"

#include <gio/gio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SERVICE "org.freedesktop.Notifications"
#define PATH "/org/freedesktop/Notifications"
#define TIMEOUT_MS 10000
#define USUAL_LIFETIME (-1)

/* An id means something only to the server that gave it, and only on the same connection. */
static struct {
    GMutex lock;
    GDBusConnection *bus;
    char *server;
    uint32_t id;
} last;

/* Starts the server if need be. It is sent as a message, whose reply says who answered. */
static bool find_server(bool *reads_markup, GError **error)
{
    g_autoptr(GDBusMessage) call =
        g_dbus_message_new_method_call(SERVICE, PATH, SERVICE, "GetCapabilities");
    g_autoptr(GDBusMessage) reply = g_dbus_connection_send_message_with_reply_sync(
        last.bus, call, G_DBUS_SEND_MESSAGE_FLAGS_NONE, TIMEOUT_MS, NULL, NULL, error);
    if (!reply || g_dbus_message_to_gerror(reply, error))
        return false;
    if (!text_equal(g_dbus_message_get_sender(reply), last.server)) {
        g_free(last.server);
        last.server = g_strdup(g_dbus_message_get_sender(reply));
        last.id = 0;
    }
    g_autofree const char **capabilities = NULL;
    if (text_equal(g_dbus_message_get_signature(reply), "as"))
        g_variant_get(g_dbus_message_get_body(reply), "(^a&s)", &capabilities);
    *reads_markup = capabilities && g_strv_contains(capabilities, "body-markup");
    return true;
}

static void send_notification(const char *title, const char *body, GError **error)
{
    bool reads_markup;
    if (!last.bus)
        last.bus = g_bus_get_sync(G_BUS_TYPE_SESSION, NULL, error);
    if (!last.bus || !find_server(&reads_markup, error))
        return;
    struct buffer markup = {0};
    if (reads_markup)
        markup_add_text(&markup, body);
    char *text = reads_markup ? buffer_finish(&markup) : text_to_printable(body);
    GVariant *arguments = g_variant_new("(susssasa{sv}i)", "whichgpu", last.id, "whichgpu", title,
                                        text, NULL, NULL, USUAL_LIFETIME);
    g_autoptr(GVariant) reply = g_dbus_connection_call_sync(
        last.bus, last.server, PATH, SERVICE, "Notify", arguments, G_VARIANT_TYPE("(u)"),
        G_DBUS_CALL_FLAGS_NONE, TIMEOUT_MS, NULL, error);
    if (reply)
        g_variant_get(reply, "(u)", &last.id);
    free(text);
}

void notification_show(const char *title, const char *body)
{
    g_autoptr(GError) error = NULL;
    g_mutex_lock(&last.lock);
    send_notification(title, body, &error);
    g_mutex_unlock(&last.lock);
    if (!error)
        return;
    g_dbus_error_strip_remote_error(error);
    complain("cannot show a notification: %s", error->message);
}

int notify_run(char **words)
{
    (void)words;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        char *body = line;
        const char *title = strsep(&body, "\t");
        if (body && g_utf8_validate(title, -1, NULL))
            notification_show(title, text_trim(body));
    }
    free(line);
    return EXIT_YES;
}
