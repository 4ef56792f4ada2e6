/* Evidence for `whichgpu why`. The kernel answers all of these files from memory. */
#include "daemon/platform.h"

#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"
#include "daemon/linux/power/mux.h"
#include "protocol/limits.h"

#include <string.h>

#define AUDIO_PARAMETERS "/sys/module/snd_hda_intel/parameters"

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

static struct pci_power *read_power(struct arena *arena, const char *folder)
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
    return power;
}

/* The functions of one card differ only in the last digit of their address. */
static struct pci_powers read_siblings(struct arena *arena, const char *folder)
{
    struct pci_powers siblings = {.known = true};
    for (int number = 0; number < 8; number++) {
        struct path sibling = path_of("%.*s%d", (int)strlen(folder) - 1, folder, number);
        if (!text_equal(sibling.text, folder) && file_exists(sibling.text, "class"))
            *array_add(arena, &siblings) = *read_power(arena, sibling.text);
    }
    return siblings;
}

static const char *read_field(struct arena *arena, const char *path, const char *key)
{
    return parse_field(arena_adopt(arena, file_load(path, 16 * KIB, NULL)), key);
}

/* The file takes the driver's global lock, and says nothing new about a GPU that sleeps. */
static enum nvidia_sleep read_nvidia_sleep(struct arena *arena, const struct scanned_gpu *gpu)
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
    if (gpu->state != STATE_AWAKE)
        return NVIDIA_SLEEP_UNKNOWN;
    struct path file = path_of("/proc/driver/nvidia/gpus/%s/power", gpu->id);
    const char *status = read_field(arena, file.text, "Runtime D3 status:");
    for (size_t i = 0; i < COUNT(statuses); i++)
        if (text_starts_with(status, statuses[i].words))
            return statuses[i].sleep;
    return NVIDIA_SLEEP_UNKNOWN;
}

static void add_nvidia_facts(struct arena *arena, struct gpu_sleep_facts *facts,
                             const struct scanned_gpu *gpu)
{
    const char *mode = read_field(arena, "/proc/driver/nvidia/params", "DynamicPowerManagement:");
    facts->driver_setting = number_of(parse_number(mode));
    facts->nvidia_sleep = read_nvidia_sleep(arena, gpu);
    facts->held_awake_when_open = facts->nvidia_sleep
                                      ? facts->nvidia_sleep == NVIDIA_SLEEP_WHEN_CLOSED
                                      : number_or(facts->driver_setting, 0) == 1;
}

static void add_pci_facts(struct arena *arena, struct gpu_sleep_facts *facts,
                          const struct scanned_gpu *gpu)
{
    struct path parent = path_parent(gpu->syspath);
    facts->function = read_power(arena, gpu->syspath);
    facts->bridge = is_pci_folder(parent.text) ? read_power(arena, parent.text) : NULL;
    facts->siblings = read_siblings(arena, gpu->syspath);
    if (driver_is(gpu->driver, "nvidia"))
        add_nvidia_facts(arena, facts, gpu);
    else if (gpu->driver)
        facts->driver_setting = number_of(
            file_number(path_of("/sys/module/%s/parameters", gpu->driver->name).text, "runpm"));
}

void platform_add_sleep_facts(struct arena *arena, struct sleep_facts *facts,
                              const struct scan *scan)
{
    array_each (own, facts->gpus) {
        const struct scanned_gpu *gpu = scan_gpu(scan, own->gpu);
        if (gpu->syspath && is_pci_folder(gpu->syspath))
            add_pci_facts(arena, own, gpu);
    }
    double idle_seconds = file_number(AUDIO_PARAMETERS, "power_save");
    facts->audio_power_save = isnan(idle_seconds) ? UNKNOWN : tristate_of(idle_seconds != 0);
    facts->audio_controller_power_save =
        read_choice(AUDIO_PARAMETERS, "power_save_controller", "Y", "N");
    facts->mux_file = mux_setting_file();
}
