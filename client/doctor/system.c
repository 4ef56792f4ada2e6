/* Rules about the display mux, and about the daemon itself. */
#include "client/doctor/rules.h"

static bool would_lose_card(const struct inspection *inspection)
{
    return inspection->discrete_mux && (inspection->card_disabled || inspection->removal_rule);
}

void mux_loses_card(struct check *check)
{
    const struct inspection *inspection = check->inspection;
    if (!would_lose_card(inspection))
        return;
    say(check, "A reboot would give a black screen. The display mux is set to the discrete GPU,");
    if (inspection->card_disabled)
        say(check, "but ASUS's dgpu_disable is 1, which switches that GPU off.");
    else
        say(check, "but the udev rule %s takes that GPU off the bus.", inspection->removal_rule);
    advise(check, "Before you reboot or shut down, set the mux back to hybrid. To use the discrete "
                  "mode, first choose the hybrid mode in your GPU switcher.");
    if (can_change_host(check))
        add_write_step(check, inspection->discrete_mux, "1");
}

void mux_pending(struct check *check)
{
    const char *mode = KEYWORD(mode, check->state->pending_mode);
    if (!mode || would_lose_card(check->inspection))
        return;
    say(check, "The display mux is set to %s, but the machine still runs in %s mode.", mode,
        or_unknown(KEYWORD(mode, check->state->mode)));
    advise(check, "Reboot, and the setting takes effect.");
}

void history_not_stored(struct check *check)
{
    const char *error = check->evidence->status.history.error;
    const char *folder = check->evidence->status.state_dir;
    if (!error)
        return;
    say(check, "Events are not being stored, and will be lost when the daemon stops: %s.", error);
    advise(check, "Check that the state folder is writable and not full, or start the daemon with "
                  "another in WHICHGPU_STATE_DIR.");
    if (folder)
        add_step(check, "ls -la %s && df -h %s", folder, folder);
}

void holders_not_watched(struct check *check)
{
    const char *error = check->evidence->status.holders_error;
    if (!error)
        return;
    say(check, "The daemon is not told when a program opens a GPU: %s.", error);
    say(check, "A job may be noticed late, and a short one not at all.");
    advise(check, "The daemon keeps trying, and recovers by itself once that ends.");
    if (!text_contains(error, "inotify"))
        return;
    advise(check, "If a limit of inotify was reached, raise it, or end a program that uses it up.");
    add_step(check, "sysctl fs.inotify");
}

void scans_late(struct check *check)
{
    const struct lateness *late = check->state->late;
    if (!late)
        return;
    say(check, "The daemon has been unable to look at the machine since %s: %s.",
        human_local_time(late->since).text, late->reason);
    say(check, "Its answers and any other findings describe the machine as it was then.");
    advise(check, "The daemon recovers by itself once that ends.");
    if (!is_macos(check)) {
        advise(check, "If a driver hangs, the kernel's log usually says so.");
        if (!check->inspection->container)
            add_step(check, "sudo dmesg | tail -n 50");
    }
}
