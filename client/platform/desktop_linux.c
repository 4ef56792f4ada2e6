/* One `desktop notify` shows them all, since GNOME lets only its sender replace a notification. */
#include "client/platform/desktop.h"

#include "base/text.h"
#include "client/platform/process.h"
#include "client/terminal/fail.h"
#include "protocol/paths.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t sender;
static int sender_input;

const char *desktop_notifier_lack(void)
{
    char *program = path_helper("desktop");
    bool exists = access(program, X_OK) == 0;
    free(program);
    return exists ? NULL : "GIO (Debian: libglib2.0-dev), and this whichgpu was built without";
}

void desktop_notify(const char *title, const char *body)
{
    if (sender <= 0) {
        char *path = path_helper("desktop");
        struct program program = {(const char *[]){path, "notify", NULL}, .errors = STDERR_FILENO};
        sender = process_start_piped(program, STDIN_FILENO, &sender_input);
        free(path);
    }
    char *line = text_to_printable(body);
    if (sender <= 0 || dprintf(sender_input, "%s\t%s\n", title, line) < 0) {
        complain("cannot show a notification: %s", strerror(errno));
        desktop_notifier_close();
    }
    free(line);
}

void desktop_notifier_close(void)
{
    if (sender <= 0)
        return;
    close(sender_input);
    process_wait(sender);
    sender = 0;
}
