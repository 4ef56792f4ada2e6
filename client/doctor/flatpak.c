/* Flatpak's programs cannot use the system's copy of NVIDIA's libraries, and need one of their own.
 */
#include "client/doctor/rules.h"

#include <string.h>

/* `kind` is "GL." or "GL32.". */
static bool lacks(const struct check *check, const char *kind, const char *driver)
{
    bool is_used = false;
    array_each (installed, check->caller->flatpak_drivers)
        is_used |= text_starts_with(*installed, kind);
    return is_used && !texts_contain(check->caller->flatpak_drivers,
                                     arena_printf(check->arena, "%s%s", kind, driver));
}

/* Flatpak takes the name from the loaded module, unless FLATPAK_GL_DRIVERS gives another. */
void flatpak_driver_missing(struct check *check)
{
    const char *version = check->inspection->nvidia_loaded;
    const char *chosen = check->caller->variable("FLATPAK_GL_DRIVERS");
    if (!version || !driver_is(check->gpu->driver, "nvidia") || (chosen && *chosen) ||
        !check->caller->has_program("flatpak"))
        return;
    char *driver = arena_printf(check->arena, "nvidia-%s", version);
    for (char *dot; (dot = strchr(driver, '.'));)
        *dot = '-';
    const char *kind = lacks(check, "GL.", driver) ? "GL." : "GL32.";
    if (!lacks(check, kind, driver))
        return;
    say(check,
        "Flatpak's %sprograms cannot use it, and draw on the CPU or another GPU. They need the "
        "runtime for the loaded driver, org.freedesktop.Platform.%s%s, which is not installed.",
        text_equal(kind, "GL.") ? "" : "32-bit ", kind, driver);
    advise(check, "Update Flatpak's runtimes. That is needed after every update of the driver.");
    add_step(check, "flatpak update");
}
