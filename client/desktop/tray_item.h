/* The icon on the bus: org.kde.StatusNotifierItem. */
#pragma once

#include "client/glance/glance.h"

#include <gio/gio.h>

#define TRAY_WATCHER "org.kde.StatusNotifierWatcher"

/* Call tray_item_update before the main loop next runs. */
void tray_item_export(GDBusConnection *bus);
void tray_item_update(const struct glance *glance);

/* Asks the watcher with this unique name to show it. */
void tray_item_register(const char *watcher);
