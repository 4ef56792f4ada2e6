/*
 * Usage: desktop ACTION [WORD...]
 *
 * All that needs GIO. The client checks the user's command line, and then runs this.
 */
#include "client/desktop/desktop.h"

#include "base/text.h"
#include "client/terminal/output.h"

static const struct action actions[] = {
    {"autostart", autostart_run}, {"notify", notify_run}, {"tray", tray_run},   {"pin", pin_run},
    {"pins", pins_run},           {"start", start_run},   {"unpin", unpin_run}, {0},
};

int main(int argc, char **argv)
{
    memory_init();
    for (const struct action *action = actions; action->name && argc > 1; action++) {
        if (text_equal(action->name, argv[1])) {
            int status = action->run(argv + 2);
            output_flush();
            quit(status);
        }
    }
    fail(EXIT_USAGE, "this program is for 'whichgpu' to run");
}
