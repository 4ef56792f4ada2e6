#include "client/platform/desktop.h"

#include "base/text.h"
#include "client/platform/process.h"
#include "client/terminal/fail.h"

#include <stdlib.h>
#include <unistd.h>

const char *desktop_notifier_lack(void)
{
    return program_is_installed("osascript") ? NULL : "osascript, which is not on PATH";
}

/* The texts are the script's arguments, never a part of it. The title ends the options. */
void desktop_notify(const char *title, const char *body)
{
    char *safe = text_to_printable(body);
    struct program osascript = {
        .argv =
            (const char *[]){"osascript", "-e", "on run argv", "-e",
                             "display notification (item 2 of argv) with title (item 1 of argv)",
                             "-e", "end run", title, safe, NULL},
        .errors = STDERR_FILENO,
    };
    if (process_wait(process_start(&osascript)) != 0)
        complain("osascript could not show a notification");
    free(safe);
}

void desktop_notifier_close(void)
{
}
