#include "daemon/linux/power/tlp.h"

#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"
#include "protocol/limits.h"
#include "protocol/pci.h"

#include <string.h>

#define APPLIED_SETTINGS "/run/tlp/run.conf" /* its defaults and all of its files, merged */

/* Each line is NAME="WORD WORD". */
static bool lists(const char *settings, const char *name, const char *word)
{
    const char *rest = word ? parse_field(settings, path_of("%s=\"", name).text) : NULL;
    for (size_t length; rest && (length = strcspn(rest, " \"\n"));) {
        if (length == strlen(word) && strncmp(rest, word, length) == 0)
            return true;
        rest += length + strspn(rest + length, " ");
    }
    return false;
}

struct tlp tlp_read(struct arena *arena, enum power_source source)
{
    const char *settings = arena_adopt(arena, file_load(APPLIED_SETTINGS, 64 * KIB, NULL));
    return (struct tlp){lists(settings, "TLP_ENABLE", "0") ? NULL : settings,
                        source == SOURCE_BATTERY};
}

bool tlp_holds(struct tlp tlp, const struct pci_power *function)
{
    const char *address = pci_address_short(function->id);
    if (lists(tlp.settings, "RUNTIME_PM_ENABLE", address))
        return false;
    if (lists(tlp.settings, "RUNTIME_PM_DISABLE", address))
        return true;
    return lists(tlp.settings, tlp.on_battery ? "RUNTIME_PM_ON_BAT" : "RUNTIME_PM_ON_AC", "on") &&
           !lists(tlp.settings, "RUNTIME_PM_DENYLIST", address) &&
           !lists(tlp.settings, "RUNTIME_PM_DRIVER_DENYLIST", function->driver);
}

bool tlp_holds_audio(struct tlp tlp)
{
    const char *delay = tlp.on_battery ? "SOUND_POWER_SAVE_ON_BAT" : "SOUND_POWER_SAVE_ON_AC";
    return lists(tlp.settings, delay, "0") ||
           lists(tlp.settings, "SOUND_POWER_SAVE_CONTROLLER", "N");
}
