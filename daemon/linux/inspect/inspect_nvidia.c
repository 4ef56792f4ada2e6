#include "daemon/linux/inspect/inspect_system.h"

#include "daemon/linux/files.h"
#include "daemon/linux/nvidia_module.h"
#include "daemon/linux/parse.h"
#include "daemon/sources/helper.h"
#include "protocol/limits.h"
#include "protocol/vendors.h"

#include <stdlib.h>
#include <string.h>

#define COMMAND_TIMEOUT_MS 2000
#define DPKG_STATUS_LIMIT (64 * MIB)

/* The module may be compressed, and Debian renames it. */
#define MODINFO(field)                                                                             \
    "for module in nvidia nvidia-current nvidia-current-open nvidia-tesla nvidia-tesla-535 "       \
    "nvidia-tesla-470 nvidia-legacy-390xx; do modinfo -F " field " $module && break; done"

struct output {
    enum tristate succeeded; /* unknown if the command could not run, or hung */
    struct texts words;
};

/* A status over 125 is the shell's, not the command's own. */
static struct output run(struct arena *arena, const char *command)
{
    const char *script =
        arena_printf(arena,
                     "PATH=$PATH:/usr/sbin:/sbin\n"
                     "if v=$(%s); then\n"
                     "    v=$(printf %%s \"$v\" | tr -c '0-9A-Za-z._+-' ' ')\n"
                     "    printf '{\"status\": \"ok\", \"version\": \"%%s\"}' \"$v\" >&3\n"
                     "elif [ $? -le 125 ]; then\n"
                     "    echo '{\"status\": \"absent\"}' >&3\n"
                     "fi",
                     command);
    const struct probe_outcome *reply = helper_run_script(arena, script, COMMAND_TIMEOUT_MS);
    if (reply->status == RUNTIME_OK)
        return (struct output){YES, parse_words(arena, reply->version)};
    return (struct output){.succeeded = reply->status == RUNTIME_ABSENT ? NO : UNKNOWN};
}

static void ask_modinfo(struct arena *arena, struct inspection *found)
{
    struct output version = run(arena, MODINFO("version"));
    if (!version.words.count) {
        found->modinfo_failed = version.succeeded != NO;
        return;
    }
    found->nvidia_installed = version.words.items[0];
    if (!found->signatures_required)
        return;
    struct output signer = run(arena, MODINFO("signer"));
    if (signer.succeeded == YES)
        found->nvidia_signed = tristate_of(signer.words.count > 0);
}

/* It prints "Fabric Manager version is : 535.161.08". */
static void ask_fabric_manager(struct arena *arena, struct inspection *found)
{
    struct output output = run(arena, "nv-fabricmanager --version; [ $? != 127 ]");
    found->lacks_fabric_manager = output.succeeded == NO;
    array_each (word, output.words)
        if (strchr(*word, '.') && !(*word)[strspn(*word, "0123456789.")])
            found->fabric_manager = *word;
}

static bool is_nvidias(const char *package)
{
    return text_contains(package, "nvidia") || text_equal(package, "libcuda1");
}

/* A removed package keeps its paragraph while its settings remain. */
static void add_dpkg_packages(struct arena *arena, struct packages *packages)
{
    char *text = file_load("/var/lib/dpkg/status", DPKG_STATUS_LIMIT, NULL);
    for (char *paragraph = text, *end; paragraph; paragraph = end ? end + 2 : NULL) {
        end = strstr(paragraph, "\n\n");
        if (end)
            *end = '\0';
        struct texts name = parse_words(arena, parse_field(paragraph, "Package:"));
        if (!name.count || !is_nvidias(name.items[0]))
            continue;
        struct texts status = parse_words(arena, parse_field(paragraph, "Status:"));
        struct texts version = parse_words(arena, parse_field(paragraph, "Version:"));
        if (version.count && !texts_contain(status, "config-files") &&
            !texts_contain(status, "not-installed"))
            *array_add(arena, packages) = (struct package){name.items[0], version.items[0]};
    }
    free(text);
}

/* Each has a folder called NAME-VERSION-RELEASE. */
static void add_pacman_packages(struct arena *arena, struct packages *packages)
{
    struct texts folders = folder_list(arena, "/var/lib/pacman/local");
    array_each (folder, folders) {
        char *name = is_nvidias(*folder) ? arena_text(arena, *folder) : NULL;
        char *dash = name ? strrchr(name, '-') : NULL;
        if (dash)
            *dash = '\0';
        if (!dash || !(dash = strrchr(name, '-')))
            continue;
        *dash = '\0';
        *array_add(arena, packages) = (struct package){name, dash + 1};
    }
}

static void add_rpm_packages(struct arena *arena, struct packages *packages)
{
    struct texts words = run(arena, "rpm -qa --qf '%{NAME} %{VERSION} ' 'xorg-x11-drv-nvidia*' "
                                    "'akmod-nvidia*' '*nvidia*dkms'")
                             .words;
    for (size_t i = 0; i + 1 < words.count; i += 2)
        *array_add(arena, packages) = (struct package){words.items[i], words.items[i + 1]};
}

void inspect_nvidia(struct arena *arena, const struct scan *scan, struct inspection *found)
{
    struct short_text loaded = file_line("/sys/module/nvidia", "version");
    found->nvidia_loaded = *loaded.text ? arena_text(arena, loaded.text) : NULL;
    found->nvidia_open = nvidia_module_is_open();
    if (!array_find(scan->gpus, vendor_id, VENDOR_NVIDIA))
        return;
    ask_modinfo(arena, found);
    if (found->container)
        return;
    if (found->nvidia_loaded)
        ask_fabric_manager(arena, found);
    found->nvidia_run_file = file_exists("/usr/bin", "nvidia-uninstall");
    found->nvidia_packages.known = true;
    if (texts_contain(found->distribution, "fedora"))
        add_rpm_packages(arena, &found->nvidia_packages);
    else if (texts_contain(found->distribution, "arch"))
        add_pacman_packages(arena, &found->nvidia_packages);
    else
        add_dpkg_packages(arena, &found->nvidia_packages);
}
