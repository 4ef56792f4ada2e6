#include "client/commands/ask.h"
#include "client/commands/desktop.h"
#include "protocol/os.h"

static int run(const struct arguments *arguments)
{
    flag_excludes(arguments, "--autostart", (const char *[]){"--no-autostart", "--socket", NULL});
    const char *client = arena_adopt(arguments->arena, os_program_path());
    client = client ? client : BINDIR "/whichgpu";
    if (flag_given(arguments, "--autostart"))
        desktop_exec(arguments, (const char *[]){"autostart", client, NULL});
    if (flag_given(arguments, "--no-autostart"))
        desktop_exec(arguments, (const char *[]){"autostart", NULL});

    /* The program below neither starts a daemon nor replaces one that is out of date. */
    if (!flag_given(arguments, "--no-start")) {
        struct connection *connection = daemon_connect(arguments);
        TRY_ASK(arguments->arena, connection, awake_result, "awake", NULL);
        connection_close(connection);
    }
    desktop_exec(arguments, (const char *[]){"tray", client, NULL});
}

static const struct flag flags[] = {
    {"--autostart", NULL, "only make it start at each login"},
    {"--no-autostart", NULL, "only undo that"},
    {0},
};

const struct command tray_command = {
    .name = "tray",
    .summary = "Show an icon in the desktop's tray, and notifications",
    .details = "The icon shows whether the discrete GPU is awake, and its menu says why. It runs\n"
               "until it is ended, and never wakes a GPU. GNOME needs the AppIndicator\n"
               "extension. On macOS, use 'whichgpu watch --swiftbar'.\n",
    .flags = {flags},
    .run = run,
};
