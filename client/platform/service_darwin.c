#include "client/platform/service.h"

#include "base/memory.h"
#include "client/platform/process.h"

#include <stdlib.h>
#include <unistd.h>

#define LABEL "org.whichgpu.agent"

const char service_system_restart[] = "sudo launchctl kickstart -k system/org.whichgpu.daemon";

bool service_start(void)
{
    const char *home = getenv("HOME");
    char *plist = xasprintf("%s/Library/LaunchAgents/" LABEL ".plist", home ? home : "");
    char *service = xasprintf("gui/%u/" LABEL, (unsigned)geteuid());
    struct program launchctl = {.argv = (const char *[]){"launchctl", "kickstart", service, NULL}};
    bool started = access(plist, F_OK) == 0 && process_wait(process_start(&launchctl)) == 0;
    free(service);
    free(plist);
    return started;
}
