/* Evidence for `whichgpu why`. The kernel answers all of these files from memory. */
#include "daemon/platform.h"

#include "daemon/linux/failures.h"
#include "daemon/linux/files.h"
#include "daemon/linux/nvidia_module.h"
#include "daemon/linux/parse.h"
#include "daemon/linux/power/mux.h"
#include "daemon/linux/power/tlp.h"
#include "protocol/limits.h"

#include <errno.h>
#include <string.h>

#define AUDIO_PARAMETERS "/sys/module/snd_hda_intel/parameters"
#define NVIDIA_FOLDER "/proc/driver/nvidia"

static bool is_pci_folder(const char *folder)
{
    char address[PCI_ADDRESS_SIZE];
    return pci_address_parse(path_name(folder), address) && text_equal(path_name(folder), address);
}

static enum function_kind read_kind(const char *folder)
{
    struct short_text class = file_line(folder, "class");
    return text_starts_with(class.text, "0x0403")   ? FUNCTION_AUDIO
           : text_starts_with(class.text, "0x0c03") ? FUNCTION_USB
           : text_starts_with(class.text, "0x0c80") ? FUNCTION_USB_C
                                                    : FUNCTION_OTHER;
}

static enum tristate read_choice(const char *folder, const char *name, const char *yes,
                                 const char *no)
{
    struct short_text line = file_line(folder, name);
    return text_equal(line.text, yes) ? YES : text_equal(line.text, no) ? NO : UNKNOWN;
}

/* Where the kernel ignores power_save=0, the codec's own setting is still auto. */
static void read_codec(struct arena *arena, struct pci_power *audio, const char *folder)
{
    struct texts names = folder_list(arena, folder);
    array_each (name, names) {
        if (!text_starts_with(*name, "hdaudioC") || audio->codec_may_sleep == NO)
            continue;
        audio->codec_may_sleep =
            read_choice(path_of("%s/%s", folder, *name).text, "power/control", "auto", "on");
    }
}

static struct pci_power *read_power(struct arena *arena, const char *folder, struct tlp tlp)
{
    struct short_text driver = file_link(folder, "driver");
    struct short_text level = file_line(folder, "power_state");
    struct pci_power *power = arena_new(arena, struct pci_power);
    *power = (struct pci_power){
        .id = arena_text(arena, path_name(folder)),
        .driver = arena_text(arena, *driver.text ? driver.text : NULL),
        .kind = read_kind(folder),
        .awake = read_choice(folder, "power/runtime_status", "active", "suspended"),
        .sleep_allowed = read_choice(folder, "power/control", "auto", "on"),
        .powered_off = *level.text == 'D' ? tristate_of(text_equal(level.text, "D3cold")) : UNKNOWN,
        .power_off_allowed = read_choice(folder, "d3cold_allowed", "1", "0"),
    };
    power->held_by_tlp = tlp_holds(tlp, power);
    if (power->kind == FUNCTION_AUDIO)
        read_codec(arena, power, folder);
    return power;
}

/* The functions of one card differ only in the last digit of their address. */
static struct pci_powers read_siblings(struct arena *arena, const char *folder, struct tlp tlp)
{
    struct pci_powers siblings = {.known = true};
    for (int number = 0; number < 8; number++) {
        struct path sibling = path_of("%.*s%d", (int)strlen(folder) - 1, folder, number);
        if (!text_equal(sibling.text, folder) && file_exists(sibling.text, "class"))
            *array_add(arena, &siblings) = *read_power(arena, sibling.text, tlp);
    }
    return siblings;
}

/* Navi and Arc cards have bridges of their own, below the root port. */
static void read_bridges(struct arena *arena, struct gpu_sleep_facts *facts, const char *folder,
                         struct tlp tlp)
{
    for (struct path above = path_parent(folder); is_pci_folder(above.text);
         above = path_parent(above.text)) {
        if (facts->bridge)
            *array_add(arena, &facts->inner_bridges) = *facts->bridge;
        facts->bridge = read_power(arena, above.text, tlp);
    }
}

static const char *read_text(struct arena *arena, const char *path)
{
    return arena_adopt(arena, file_load(path, 16 * KIB, NULL));
}

static enum nvidia_sleep parse_nvidia_sleep(const char *power)
{
    static const struct {
        const char *words;
        enum nvidia_sleep sleep;
    } statuses[] = {
        {"Enabled (fine", NVIDIA_SLEEP_WHEN_IDLE},
        {"Enabled (coarse", NVIDIA_SLEEP_WHEN_CLOSED},
        {"Disabled by default", NVIDIA_SLEEP_DISABLED_BY_DEFAULT},
        {"Disabled", NVIDIA_SLEEP_DISABLED},
        {"Not supported", NVIDIA_SLEEP_UNSUPPORTED},
    };
    const char *status = parse_field(power, "Runtime D3 status:");
    for (size_t i = 0; i < COUNT(statuses); i++)
        if (text_starts_with(status, statuses[i].words))
            return statuses[i].sleep;
    return NVIDIA_SLEEP_UNKNOWN;
}

/* Debian gives the module another name, and options under the usual one do not reach it. */
static const char *read_nvidia_module(struct arena *arena)
{
    const char *name =
        parse_field(read_text(arena, "/etc/modprobe.d/nvidia.conf"), "install nvidia modprobe -i");
    return text_starts_with(name, "nvidia-")
               ? arena_printf(arena, "%.*s", (int)strcspn(name, " \t\r\n"), name)
               : NULL;
}

static void add_nvidia_facts(struct arena *arena, struct sleep_facts *all,
                             struct gpu_sleep_facts *facts, const struct scanned_gpu *gpu)
{
    const char *options = read_text(arena, NVIDIA_FOLDER "/params");
    all->nvidia_avoids_gsp = parse_number(parse_field(options, "EnableGpuFirmware:")) == 0;
    all->nvidia_is_open = nvidia_module_is_open() == YES;
    all->nvidia_module = read_nvidia_module(arena);

    /* This file takes the driver's global lock, and says nothing new about a GPU that sleeps. */
    const char *power =
        gpu->state == STATE_AWAKE
            ? read_text(arena, path_of(NVIDIA_FOLDER "/gpus/%s/power", gpu->id).text)
            : NULL;
    facts->driver_setting =
        number_of(parse_number(parse_field(options, "DynamicPowerManagement:")));
    facts->nvidia_sleep = parse_nvidia_sleep(power);
    facts->held_awake_when_open = facts->nvidia_sleep
                                      ? facts->nvidia_sleep == NVIDIA_SLEEP_WHEN_CLOSED
                                      : number_or(facts->driver_setting, 0) == 1;
    /* With self-refresh it sleeps however much memory is in use. */
    if (text_starts_with(parse_field(power, " Video Memory Self Refresh:"), "Not"))
        facts->memory_limit_bytes = number_of(
            (double)MIB *
            parse_number(parse_field(options, "DynamicPowerManagementVideoMemoryThreshold:")));
}

/* These drivers set an idle delay only where they have a sleep mode. Without one the read fails. */
static enum tristate read_has_sleep_mode(const char *folder)
{
    if (*file_line(folder, "power/autosuspend_delay_ms").text)
        return YES;
    return file_last_error() == EIO ? NO : UNKNOWN;
}

static void add_driver_facts(struct arena *arena, struct sleep_facts *all,
                             struct gpu_sleep_facts *facts, const struct scanned_gpu *gpu)
{
    const char *setting = "runpm";
    if (driver_is(gpu->driver, "nvidia")) {
        setting = "NVreg_DynamicPowerManagement";
        add_nvidia_facts(arena, all, facts, gpu);
    } else if (driver_allows_sleep_itself(gpu->driver)) {
        facts->driver_setting = number_of(
            file_number(path_of("/sys/module/%s/parameters", gpu->driver->name).text, setting));
        facts->has_sleep_mode = read_has_sleep_mode(gpu->syspath);
    }
    facts->set_at_boot = facts->driver_setting.known &&
                         text_contains(read_text(arena, "/proc/cmdline"),
                                       path_of("%s.%s=", gpu->driver->name, setting).text);
}

static enum initramfs_tool find_initramfs_tool(void)
{
    if (file_exists("/usr/sbin", "update-initramfs"))
        return INITRAMFS_DEBIAN;
    if (file_exists("/usr/bin", "mkinitcpio"))
        return INITRAMFS_MKINITCPIO;
    return file_exists("/usr/bin", "dracut") ? INITRAMFS_DRACUT : INITRAMFS_UNKNOWN;
}

void platform_add_sleep_facts(struct arena *arena, struct sleep_facts *facts,
                              const struct scan *scan)
{
    struct tlp tlp = tlp_read(arena, scan->power.source);
    array_each (own, facts->gpus) {
        const struct scanned_gpu *gpu = scan_gpu(scan, own->gpu);
        if (!gpu->syspath || !is_pci_folder(gpu->syspath))
            continue;
        own->function = read_power(arena, gpu->syspath, tlp);
        own->siblings = read_siblings(arena, gpu->syspath, tlp);
        read_bridges(arena, own, gpu->syspath, tlp);
        add_driver_facts(arena, facts, own, gpu);
    }
    facts->tlp_runs = tlp.settings != NULL;
    facts->tlp_holds_audio = tlp_holds_audio(tlp);
    facts->initramfs_tool = find_initramfs_tool();
    double idle_seconds = file_number(AUDIO_PARAMETERS, "power_save");
    facts->audio_power_save = isnan(idle_seconds) ? UNKNOWN : tristate_of(idle_seconds != 0);
    facts->audio_controller_power_save =
        read_choice(AUDIO_PARAMETERS, "power_save_controller", "Y", "N");
    facts->mux_file = mux_setting_file();
}
