/* The desktop's notifications, by org.freedesktop.Notifications. */
#pragma once

/* Replaces the last one. `body` may be anything. It complains if it fails. Any thread may call. */
void notification_show(const char *title, const char *body);
