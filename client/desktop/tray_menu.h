/* The icon's menu on the bus: com.canonical.dbusmenu. It has no submenus. */
#pragma once

#include "client/glance/glance.h"

#include <gio/gio.h>

#define TRAY_MENU_PATH "/MenuBar"

void tray_menu_export(GDBusConnection *bus, void (*on_click)(const struct row *row));

/* It copies the rows. */
void tray_menu_update(struct rows rows);
