#include "daemon/linux/inspect/inspect_system.h"

#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"
#include "daemon/linux/power/mux.h"
#include "protocol/limits.h"
#include "protocol/vendors.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>

#define UDEV_RULES "/etc/udev/rules.d"

/* The module may be compressed, and Debian renames it. It prints nothing if it cannot tell. */
#define MODINFO                                                                                    \
    "PATH=$PATH:/usr/sbin:/sbin; exec timeout -s KILL 2 sh -c 'modinfo -F version nvidia || "      \
    "modinfo -F version nvidia-current || { [ $? -gt 125 ] || echo none; }' 2>/dev/null"
#define MODINFO_WAIT_MS 2500 /* for one that hangs in the kernel, and so outlives the signal */

static void ask_modinfo(struct arena *arena, struct inspection *found)
{
    char line[64] = "";
    FILE *output = popen(MODINFO, "re"); /* NOLINT(cert-env33-c): the command is a constant */
    if (output) {
        struct pollfd answer = {fileno(output), .events = POLLIN};
        if (poll(&answer, 1, MODINFO_WAIT_MS) <= 0 || !fgets(line, sizeof line, output))
            *line = '\0';
        pclose(output);
    }
    const char *version = text_trim(line);
    found->modinfo_failed = !*version;
    if (*version && !text_equal(version, "none"))
        found->nvidia_installed = arena_text(arena, version);
}

/* The closed module taints the kernel as proprietary. */
static enum tristate is_nvidia_open(void)
{
    struct short_text banner = file_line("/proc/driver/nvidia", "version");
    if (text_starts_with(banner.text, "NVRM"))
        return tristate_of(text_contains(banner.text, "Open Kernel Module"));
    struct short_text taint = file_line("/sys/module/nvidia", "taint");
    return *taint.text ? tristate_of(!strchr(taint.text, 'P')) : UNKNOWN;
}

/* GPU switchers write a rule that removes NVIDIA's devices of class 03. */
static bool removes_a_gpu(char *rules)
{
    for (char *rule; (rule = strsep(&rules, "\n"));)
        if (*text_trim(rule) != '#' && text_contains(rule, "ATTR{remove}=\"1\"") &&
            text_contains(rule, "ATTR{class}==\"0x03"))
            return true;
    return false;
}

static const char *find_removal_rule(struct arena *arena)
{
    struct texts names = folder_list(arena, UDEV_RULES);
    array_each (name, names) {
        const char *path = arena_printf(arena, UDEV_RULES "/%s", *name);
        if (text_equal(strrchr(*name, '.'), ".rules") &&
            removes_a_gpu(arena_adopt(arena, file_load(path, 64 * KIB, NULL))))
            return path;
    }
    return NULL;
}

void inspect_kernel(struct arena *arena, const struct scan *scan, struct inspection *found)
{
    struct short_text loaded = file_line("/sys/module/nvidia", "version");
    found->nvidia_loaded = *loaded.text ? arena_text(arena, loaded.text) : NULL;
    found->nvidia_open = is_nvidia_open();
    if (array_find(scan->gpus, vendor_id, VENDOR_NVIDIA))
        ask_modinfo(arena, found);
    found->has_kfd = file_exists("/sys/devices/virtual", "kfd");
    if (!scanned_gpu_of_kind(scan->gpus, KIND_DISCRETE)) {
        found->removal_rule = find_removal_rule(arena);
        found->card_disabled = mux_read_asus_settings().card_off;
    }
}
