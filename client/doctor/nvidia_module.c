/* Rules about an NVIDIA kernel module that is absent, or of the wrong kind for the chip. */
#include "client/doctor/rules.h"

#include <stdlib.h>
#include <string.h>

#define LAST_BRANCH_WITH_KEPLER 470
#define BRANCH_WITHOUT_PASCAL 590
#define BRANCH_WITH_BLACKWELL 570

static bool is_at_least(const struct gpu *gpu, const char *first_chip)
{
    return gpu->device_id && strcmp(gpu->device_id, first_chip) >= 0;
}

static bool is_before(const struct gpu *gpu, const char *first_chip)
{
    return gpu->device_id && !is_at_least(gpu, first_chip);
}

static bool needs_open_module(const struct gpu *gpu)
{
    bool is_grace_hopper = text_equal(gpu->device_id, "2342") || text_equal(gpu->device_id, "2348");
    return is_grace_hopper || is_at_least(gpu, FIRST_BLACKWELL);
}

/* NULL unless such a module cannot drive this chip. */
static const char *module_needed(const struct gpu *gpu, const char *version, enum tristate is_open)
{
    long branch = strtol(version, NULL, 10);
    if (is_at_least(gpu, FIRST_BLACKWELL) && branch < BRANCH_WITH_BLACKWELL)
        return "NVIDIA's open kernel module, 570 or later";
    if (needs_open_module(gpu) && is_open == NO)
        return "NVIDIA's open kernel module, whose packages have -open in their names";
    if (is_before(gpu, FIRST_MAXWELL) && branch > LAST_BRANCH_WITH_KEPLER)
        return "the closed kernel module of a legacy branch (470, 390 or 340)";
    return is_before(gpu, FIRST_TURING) && (is_open == YES || branch >= BRANCH_WITHOUT_PASCAL)
               ? "NVIDIA's closed kernel module, 580 or earlier"
               : NULL;
}

static void advise_replacing(struct check *check, const char *needed)
{
    bool serves_others = false;
    array_each (other, check->state->gpus)
        serves_others |= other != check->gpu && driver_is(other->driver, "nvidia") &&
                         !text_equal(other->device_id, check->gpu->device_id) && is_offered(other);
    advise(check, "Replace it with %s. Then reboot.", needed);
    if (serves_others)
        advise(check, "One module drives all of NVIDIA's GPUs, so first see that the new one "
                      "supports those that work now.");
    can_change_host(check);
}

bool cure_unfit_module(struct check *check)
{
    const char *installed = check->inspection->nvidia_installed;
    const char *needed = installed ? module_needed(check->gpu, installed, UNKNOWN) : NULL;
    if (!needed)
        return false;
    say(check, "The module on disk, NVIDIA's %s, cannot drive this chip.", installed);
    advise_replacing(check, needed);
    return true;
}

void nvidia_module_unfit(struct check *check)
{
    static const char *const flavors[] = {[UNKNOWN] = "", [NO] = "closed ", [YES] = "open "};
    const struct gpu *gpu = check->gpu;
    const struct inspection *inspection = check->inspection;
    if (is_offered(gpu) || (gpu->driver && !driver_is(gpu->driver, "nvidia")))
        return;
    if (!inspection->nvidia_loaded) {
        if (!gpu->driver)
            cure_unfit_module(check);
        return;
    }
    const char *needed = module_needed(gpu, inspection->nvidia_loaded, inspection->nvidia_open);
    if (!needed)
        return;
    say(check, "The loaded module, NVIDIA's %s%s, cannot drive this chip.",
        flavors[inspection->nvidia_open], inspection->nvidia_loaded);
    advise_replacing(check, needed);
}
