#include "daemon/linux/power/cardwire.h"

#include "daemon/linux/failures.h"
#include "daemon/linux/parse.h"
#include "protocol/limits.h"

#define STATE_FOLDER "/var/lib/cardwire"

static const char *read_if_allowed(struct arena *arena, const char *path)
{
    const char *text = arena_adopt(arena, file_load(path, MIB, NULL));
    if (error_is_refusal(file_last_error()))
        file_excuse_last_error();
    return text;
}

/* It does not hide this list, which the kernel writes from memory, a line for each function. */
static bool sysfs_lacks_functions(struct arena *arena)
{
    const char *line = read_if_allowed(arena, "/proc/bus/pci/devices");
    size_t count = 0;
    for (; line && *line; line = parse_next_line(line))
        count++;
    return count > folder_list(arena, "/sys/bus/pci/devices").count;
}

/* Its own unit lets only root read the mode. */
static bool mode_blocks_the_card(struct arena *arena, struct sysfs_gpus gpus)
{
    array_each (gpu, gpus)
        if (kind_is_discrete(gpu->fixed.kind))
            return false;
    const char *mode = read_if_allowed(arena, STATE_FOLDER "/mode.json");
    return text_contains(mode, "\"integrated\"") || text_contains(mode, "\"smart\"");
}

enum tristate cardwire_is_blocking(struct sysfs_gpus gpus)
{
    if (!file_exists("/var/lib", "cardwire"))
        return UNKNOWN;
    struct arena arena = {0};
    bool blocks = sysfs_lacks_functions(&arena) || mode_blocks_the_card(&arena, gpus);
    arena_free(&arena);
    return tristate_of(blocks);
}
