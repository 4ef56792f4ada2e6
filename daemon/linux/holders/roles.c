#include "daemon/linux/holders/roles.h"

#include <string.h>

/* Each list has a space before every name. */
static const char *const names[] = {
    [ROLE_INIT] = " systemd init",
    [ROLE_SEAT_MANAGER] = " systemd-logind elogind elogind-daemon seatd",
    [ROLE_DISPLAY_SERVER] =
        " X Xorg Xorg.bin Xwayland gnome-shell gnome-kiosk mutter kwin kwin_wayland kwin_x11"
        " kwin_wayland_wrapper sway Hyprland weston wayfire labwc river niri dwl cage cosmic-comp"
        " gamescope gamescope-wl cinnamon muffin gala budgie-wm marco xfwm4 picom compiz"
        " enlightenment plymouthd kmscon",
    [ROLE_SOUND_SERVER] = " pipewire pipewire-pulse wireplumber pulseaudio jackd alsactl",
    [ROLE_SERVICE] = " nvidia-persistenced nvidia-powerd nv-fabricmanager nvidia-gridd nvidia-imex"
                     " nvidia-vgpu-mgr " MPS_SERVER,
    [ROLE_MONITOR] =
        " nvidia-smi nvidia-settings nvtop nvitop gpustat nv-hostengine dcgm-exporter"
        " nvidia_gpu_exporter rocm-smi amd-smi radeontop amdgpu_top intel_gpu_top xpu-smi btop"
        " conky psensor ksystemstats missioncenter-gatherer missioncenter-magpie lact corectrl"
        " coolercontrold sensors",
};

/* NixOS starts NAME as .NAME-wrapped. */
static bool is_called(const char *name, const char *word, size_t length)
{
    static const char suffix[] = "-wrapped";
    bool wrapped = *name == '.';
    size_t size = strlen(name);
    size_t whole = wrapped ? 1 + length + strlen(suffix) : length;
    if (size != (whole < NAME_LENGTH ? whole : NAME_LENGTH))
        return false;
    name += wrapped;
    size -= wrapped;
    if (size <= length)
        return strncmp(name, word, size) == 0;
    return strncmp(name, word, length) == 0 && strncmp(name + length, suffix, size - length) == 0;
}

enum holder_role role_of_name(const char *name)
{
    for (enum holder_role role = ROLE_INIT; name && role < COUNT(names); role++)
        for (const char *space = names[role]; space; space = strchr(space + 1, ' '))
            if (is_called(name, space + 1, strcspn(space + 1, " ")))
                return role;
    return ROLE_NONE;
}
