/* The desktop's notifications. The build picks desktop_PLATFORM.c. */
#pragma once

/* What is missing, as words that can follow "needs"; or NULL. */
const char *desktop_notifier_lack(void);

/*
 * `title` is our own text; `body` may be anything, and is shown as it is. It complains if it fails.
 * SIGPIPE must be ignored.
 */
void desktop_notify(const char *title, const char *body);

/* Waits until all have been shown. */
void desktop_notifier_close(void);
