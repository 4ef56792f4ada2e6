/* The tray's icons. Hosts do not recolour them, so each must read on both light and dark. */
#pragma once

#include "client/glance/glance.h"

#include <glib.h>

/* In several sizes, as a floating a(iiay): width, height and ARGB pixels. */
GVariant *tray_icon_draw(enum sign sign);

/* What it means, for a screen reader. */
const char *tray_icon_words(enum sign sign);
