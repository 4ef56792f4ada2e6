#include "client/platform/service.h"

#include "base/memory.h"
#include "client/platform/process.h"
#include "protocol/os.h"

#include <stdlib.h>
#include <unistd.h>

/* Not the socket unit, which would outlive `stop` and let `status` start the daemon again. */
#define UNIT "whichgpu.service"

const char service_system_restart[] =
    "sudo systemctl daemon-reload && sudo systemctl restart " UNIT;

static bool has_unit(const char *folder, const char *below)
{
    if (!folder)
        return false;
    char *path = xasprintf("%s%s/systemd/user/" UNIT, folder, below);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

/* Asking systemctl would cost as much as starting the daemon does. */
static bool is_installed(void)
{
    static const char *const folders[] = {"/etc", "/usr/lib", "/usr/share", "/usr/local/lib",
                                          "/usr/local/share"};
    for (size_t i = 0; i < COUNT(folders); i++)
        if (has_unit(folders[i], ""))
            return true;
    return has_unit(getenv("XDG_CONFIG_HOME"), "") || has_unit(getenv("HOME"), "/.config") ||
           has_unit(getenv("XDG_DATA_HOME"), "") || has_unit(getenv("HOME"), "/.local/share");
}

bool service_start(void)
{
    char *runtime_dir = os_runtime_dir();
    struct program systemctl = {
        .argv = (const char *[]){"systemctl", "--user", "start", UNIT, NULL},
        .variables = (const char *[]){"XDG_RUNTIME_DIR", runtime_dir, NULL}, /* cron sets none */
    };
    bool started = runtime_dir && is_installed() && process_wait(process_start(&systemctl)) == 0;
    free(runtime_dir);
    return started;
}
