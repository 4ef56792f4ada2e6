#include "daemon/linux/devices/devices.h"

#include "daemon/linux/devices/kfd.h"
#include "daemon/linux/devices/nodes.h"
#include "daemon/linux/power/cardwire.h"
#include "protocol/times.h"

/* The kernel answers all of these files from memory, so only a sandbox makes one fail for good. */
void devices_init(struct devices_reader *reader)
{
    *reader = (struct devices_reader){
        .attempts = {.at_first = {0, FOREVER}, .after_success = {MINUTE_MS, FOREVER}}};
}

void devices_free(struct devices_reader *reader)
{
    attempts_free(&reader->attempts);
    discovery_clear(&reader->found.discovery);
    arena_free(&reader->names.arena);
}

static struct found_devices discover(struct devices_reader *reader)
{
    struct found_devices found = {.mux = mux_discover(reader->found.mux)};
    found.gpus = pci_bus_discover(reader->found.gpus, &reader->names, &found.discovery);
    soc_discover(&found.gpus, &found.discovery);
    drm_discover(&found.gpus, &found.discovery);
    kfd_discover(found.gpus, &found.discovery);
    found.cardwire_blocks = cardwire_is_blocking(found.gpus);
    return found;
}

bool devices_read(struct devices_reader *reader, struct asus_settings asus, struct arena *arena,
                  struct scan *scan)
{
    attempt_begin(&reader->attempts);
    bool rediscover = reader->rediscover || discovery_is_outdated(&reader->found.discovery);
    struct found_devices found = rediscover ? discover(reader) : reader->found;
    scan->gpus = sysfs_gpus_read(arena, found.gpus);
    scan->rocm_in_use = kfd_has_processes(arena, scan->gpus);
    mux_read(found.mux, asus, scan);
    if (found.cardwire_blocks)
        *array_add(arena, &scan->settings) =
            (struct setting){SETTING_CARDWIRE, found.cardwire_blocks == YES ? "on" : "off"};
    if (rediscover)
        device_files_discover(found.gpus, scan->gpus, &found.discovery);
    device_files_check(arena, scan->gpus);
    bool counts = attempt_end(&reader->attempts, rediscover);

    if (rediscover)
        discovery_clear(counts ? &reader->found.discovery : &found.discovery);
    if (counts)
        reader->found = found;
    reader->rediscover = rediscover && !counts;
    return counts;
}
