#include "daemon/linux/inspect/inspect_system.h"

#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"
#include "daemon/linux/power/mux.h"
#include "daemon/sources/helper.h"
#include "protocol/limits.h"
#include "protocol/vendors.h"

#include <string.h>

#define UDEV_RULES "/etc/udev/rules.d"
#define MODINFO_TIMEOUT_MS 2000

/* The module may be compressed, and Debian renames it. A status over 125 is not modinfo's own. */
static const char modinfo_script[] =
    "PATH=$PATH:/usr/sbin:/sbin\n"
    "if v=$(modinfo -F version nvidia || modinfo -F version nvidia-current); then\n"
    "    printf '{\"status\": \"ok\", \"version\": \"%s\"}' \"${v%%[!0-9A-Za-z._+-]*}\" >&3\n"
    "elif [ $? -le 125 ]; then\n"
    "    echo '{\"status\": \"absent\"}' >&3\n"
    "fi";

static void ask_modinfo(struct arena *arena, struct inspection *found)
{
    const struct probe_outcome *reply =
        helper_run_script(arena, modinfo_script, MODINFO_TIMEOUT_MS);
    if (reply->status == RUNTIME_OK && reply->version && *reply->version)
        found->nvidia_installed = reply->version;
    else
        found->modinfo_failed = reply->status != RUNTIME_ABSENT;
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
