#include "daemon/linux/holders/sysfs_files.h"

#include "base/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>

#define ROUND_MS 250

/* From the kernel's pci-sysfs.c and amdgpu_pm.c. */
static const char *const device_patterns[] = {
    "config",  "current_link_*", "max_link_width", "*_busy_percent", "gpu_metrics",
    "pcie_bw", "power_dpm_*",    "pp_*",           "smartshift_*",
};

/* Labels and limits are kept in memory. The other drivers do not wake a GPU for a sensor. */
static const char *const sensor_patterns[] = {"hwmon/*/*_input", "hwmon/*/*_average",
                                              "hwmon/*/pwm*"};
static const char *const sensor_drivers[] = {"amdgpu", "i915", "xe"};

static bool matches(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, FNM_PATHNAME) == 0)
            return true;
    return false;
}

static bool wakes(const struct scanned_gpu *gpu, const char *name)
{
    return matches(name, device_patterns, COUNT(device_patterns)) ||
           (matches(name, sensor_patterns, COUNT(sensor_patterns)) && gpu->driver &&
            text_index(gpu->driver->name, sensor_drivers, COUNT(sensor_drivers)) >= 0);
}

static void add_names(struct arena *arena, struct texts *names, const struct scanned_gpu *gpu,
                      const char *folder)
{
    struct arena scratch = {0};
    struct texts entries = folder_list(&scratch, folder);
    array_each (entry, entries) {
        struct path path = path_of("%s/%s", folder, *entry);
        const char *name = path.text + strlen(gpu->syspath) + 1;
        if (*path.text && wakes(gpu, name))
            *array_add(arena, names) = arena_text(arena, name);
    }
    arena_free(&scratch);
}

struct texts sysfs_files_list(struct arena *arena, const struct scanned_gpu *gpu)
{
    struct texts names = {0};
    if (!gpu->syspath || !scanned_gpu_could_be_asleep(gpu))
        return names;
    add_names(arena, &names, gpu, gpu->syspath);
    add_names(arena, &names, gpu, hwmon_folder(gpu->syspath).text);
    if (names.count)
        *array_add(arena, &names) = SYSFS_MARKER;
    return names;
}

/* A longer path is a chroot's view of the file. */
bool sysfs_files_include(const struct scanned_gpu *gpu, const char *link)
{
    const char *folder = strstr(link, gpu->syspath);
    const char *rest = folder ? folder + strlen(gpu->syspath) : "";
    return *rest == '/' && wakes(gpu, rest + 1);
}

uint32_t sysfs_round_follow(struct sysfs_round *round, const char *name, uint32_t mask,
                            int64_t now_ms)
{
    if (text_equal(name, SYSFS_MARKER)) {
        round->ours = mask & IN_OPEN || (round->ours && !(mask & IN_CLOSE));
        return 0;
    }
    if (round->ours)
        return 0;
    /* A read that wakes the GPU waits for it, so the round's time begins only after that. */
    if (round->reading && mask & (IN_ACCESS | IN_CLOSE)) {
        round->reading = false;
        round->ends_ms = now_ms + ROUND_MS;
        return IN_CLOSE;
    }
    if (now_ms < round->ends_ms || !(mask & (IN_OPEN | IN_ACCESS)))
        return 0;
    bool opens = mask & IN_OPEN;
    *round = (struct sysfs_round){
        .reading = opens, .kept_open = !opens, .ends_ms = opens ? 0 : now_ms + ROUND_MS};
    snprintf(round->name.text, sizeof round->name.text, "%s", name);
    return opens ? IN_OPEN : IN_OPEN | IN_CLOSE;
}
