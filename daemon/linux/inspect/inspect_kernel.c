#include "daemon/linux/inspect/inspect_system.h"

#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"
#include "daemon/linux/power/mux.h"
#include "protocol/limits.h"

#include <stdlib.h>
#include <string.h>

#define MODULES "/lib/modules"
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_ATTRIBUTE_BYTES 4

static const char *const gpu_modules[] = {"nvidia", "nouveau", "amdgpu", "radeon", "i915", "xe"};

static char *load(struct arena *arena, const char *path)
{
    return arena_adopt(arena, file_load(path, 64 * KIB, NULL));
}

/* As udev and modprobe find them: a file hides those of its name in later folders. */
static struct texts list_settings(struct arena *arena, const char *folder, const char *ending)
{
    static const char *const tops[] = {"/etc", "/run", "/usr/lib", "/lib"};
    struct texts paths = {0}, seen = {0};
    for (size_t i = 0; i < COUNT(tops); i++) {
        struct texts names = folder_list(arena, path_of("%s/%s", tops[i], folder).text);
        array_each (name, names) {
            if (!text_equal(strrchr(*name, '.'), ending) || texts_contain(seen, *name))
                continue;
            *array_add(arena, &seen) = *name;
            *array_add(arena, &paths) = arena_printf(arena, "%s/%s/%s", tops[i], folder, *name);
        }
    }
    return paths;
}

/* GPU switchers remove a vendor's devices of class 03, or all of NVIDIA's. `card` may be NULL. */
static bool removes_card(const char *rule, const struct scanned_gpu *card)
{
    if (*rule == '#' || !text_contains(rule, "ATTR{remove}=\"1\""))
        return false;
    if (card && text_contains(rule, "ATTR{vendor}==") && !text_contains(rule, card->vendor_id))
        return false;
    return text_contains(rule, "ATTR{class}==\"0x03") ||
           (text_contains(rule, "ATTR{vendor}==\"0x10de") && !text_contains(rule, "ATTR{class}") &&
            !text_contains(rule, "ATTR{device}"));
}

static const char *find_removal_rule(struct arena *arena, const struct scanned_gpu *card)
{
    struct texts paths = list_settings(arena, "udev/rules.d", ".rules");
    array_each (path, paths)
        for (char *rest = load(arena, *path); rest;)
            if (removes_card(text_trim(strsep(&rest, "\n")), card))
                return *path;
    return NULL;
}

static bool option_blocks(struct arena *arena, const char *option, const char *module)
{
    if (text_starts_with(option, "module_blacklist=") ||
        text_starts_with(option, "modprobe.blacklist="))
        return strstr(arena_printf(arena, ",%s,", strchr(option, '=') + 1),
                      arena_printf(arena, ",%s,", module));
    return !text_equal(module, "nvidia") && /* which binds without mode setting */
           (text_equal(option, "nomodeset") ||
            text_equal(option, arena_printf(arena, "%s.modeset=0", module)));
}

/* The words of a line for modprobe: a command, a module, and the rest. */
static bool line_blocks(struct texts words)
{
    if (words.count < 2 || text_index(words.items[1], gpu_modules, COUNT(gpu_modules)) < 0)
        return false;
    const char *command = words.items[0];
    const char *last = path_name(words.items[words.count - 1]);
    return text_equal(command, "blacklist") ||
           (text_equal(command, "alias") && text_equal(last, "off")) ||
           (text_equal(command, "install") &&
            (text_equal(last, "false") || text_equal(last, "true")) && words.count == 3) ||
           (text_equal(command, "options") && texts_contain(words, "modeset=0") &&
            !text_equal(words.items[1], "nvidia"));
}

static struct module_blocks find_blocks(struct arena *arena)
{
    const char *command_line = load(arena, "/proc/cmdline");
    struct module_blocks blocks = {.known = command_line != NULL};
    struct texts options = parse_words(arena, command_line);
    array_each (option, options)
        for (size_t i = 0; i < COUNT(gpu_modules); i++)
            if (option_blocks(arena, *option, gpu_modules[i]))
                *array_add(arena, &blocks) = (struct module_block){gpu_modules[i], *option, NULL};

    struct texts paths = list_settings(arena, "modprobe.d", ".conf");
    array_each (path, paths) {
        for (char *rest = load(arena, *path); rest;) {
            const char *line = text_trim(strsep(&rest, "\n"));
            struct texts words = parse_words(arena, line);
            if (line_blocks(words))
                *array_add(arena, &blocks) = (struct module_block){words.items[1], line, *path};
        }
    }
    return blocks;
}

/* Most distributions lock the kernel down under Secure Boot. Some, such as Arch, do not. */
static void read_signature_rules(struct inspection *found)
{
    size_t length = 0;
    char *variable = file_load(SECURE_BOOT, EFI_ATTRIBUTE_BYTES + 1, &length);
    found->secure_boot = variable && length > EFI_ATTRIBUTE_BYTES && variable[EFI_ATTRIBUTE_BYTES];
    free(variable);
    struct short_text lockdown = file_line("/sys/kernel/security", "lockdown");
    found->signatures_required =
        file_is("/sys/module/module/parameters", "sig_enforce", "Y") ||
        (*lockdown.text ? !text_contains(lockdown.text, "[none]") : found->secure_boot);
}

static void read_kernel(struct arena *arena, struct inspection *found)
{
    struct short_text release = file_line("/proc/sys/kernel", "osrelease");
    if (!*release.text || found->container)
        return;
    found->kernel = arena_text(arena, release.text);
    struct path folder = path_of(MODULES "/%s", release.text);
    struct short_text package = file_line(folder.text, "pkgbase"); /* Arch's */
    found->kernel_package = *package.text ? arena_text(arena, package.text) : NULL;
    found->modules_gone = !file_exists(MODULES, release.text) && folder_list(arena, MODULES).count;
    found->lacks_headers = !file_exists(folder.text, "build");
}

void inspect_kernel(struct arena *arena, const struct scan *scan, struct inspection *found)
{
    bool lacks_driver = false;
    array_each (gpu, scan->gpus)
        lacks_driver |= !gpu->driver || driver_is(gpu->driver, "nouveau");
    if (lacks_driver)
        found->module_blocks = find_blocks(arena);
    read_kernel(arena, found);
    read_signature_rules(found);
    found->has_kfd = file_exists("/sys/devices/virtual", "kfd");

    const struct scanned_gpu *card = scanned_gpu_of_kind(scan->gpus, KIND_DISCRETE);
    struct asus_settings asus = mux_read_asus_settings();
    found->card_disabled = asus.card_off;
    found->discrete_mux = asus.mode == MODE_DISCRETE ? mux_setting_file() : NULL;
    if (!card || found->discrete_mux)
        found->removal_rule = find_removal_rule(arena, card);
}
