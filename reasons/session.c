/* Causes in the desktop session: its variables, and the GPU that its compositor draws on. */
#include "reasons/cures.h"

#include <string.h>

#define DRAWING_MS 200    /* less engine time says nothing of where a compositor draws */
#define DRAWING_PERCENT 2 /* nor does less load */
#define COPY_SHARE 4      /* drawing a frame costs at least this many times what showing it does */

const char *const session_variable_names[VARIABLE_COUNT] = {
    [VARIABLE_NV_OFFLOAD] = "__NV_PRIME_RENDER_OFFLOAD",
    [VARIABLE_NV_OPTIMUS] = "__VK_LAYER_NV_optimus",
    [VARIABLE_GLX_VENDOR] = "__GLX_VENDOR_LIBRARY_NAME",
    [VARIABLE_VA_DRIVER] = "LIBVA_DRIVER_NAME",
    [VARIABLE_VDPAU_DRIVER] = "VDPAU_DRIVER",
    [VARIABLE_GBM_BACKEND] = "GBM_BACKEND",
    [VARIABLE_EGL_FILES] = "__EGL_VENDOR_LIBRARY_FILENAMES",
    [VARIABLE_VULKAN_FILES] = "VK_DRIVER_FILES",
    [VARIABLE_OLD_VULKAN_FILES] = "VK_ICD_FILENAMES",
    [VARIABLE_DRI_PRIME] = "DRI_PRIME",
    [VARIABLE_MESA_SELECT] = "MESA_VK_DEVICE_SELECT",
};

/* `list` has names or paths, with colons. */
static bool names_only_nvidia(struct arena *arena, const char *list)
{
    char *rest = arena_printf(arena, "%s", list);
    for (const char *entry; (entry = strsep(&rest, ":"));)
        if (*entry && !text_contains(path_name(entry), "nvidia"))
            return false;
    return text_contains(list, "nvidia");
}

/* Mesa takes vendor:device or a PCI tag, and in DRI_PRIME a number: the other GPU. */
static bool mesa_chooses(const struct inquiry *inquiry, const char *value, bool takes_number)
{
    const struct gpu *gpu = inquiry->gpu;
    char *tag = arena_printf(inquiry->arena, "pci-%s", gpu->id);
    for (char *mark; (mark = strpbrk(tag, ":."));)
        *mark = '_';
    return text_contains(value, tag) ||
           (takes_number && value[0] == '1' && value[1 + (value[1] == '!')] == '\0') ||
           (gpu->vendor_id && gpu->device_id &&
            text_contains(value,
                          arena_printf(inquiry->arena, "%s:%s", gpu->vendor_id, gpu->device_id)));
}

static bool sends_programs_here(const struct inquiry *inquiry, enum session_variable which)
{
    const char *value = inquiry->evidence->variables[which];
    if (!value)
        return false;
    if (which == VARIABLE_DRI_PRIME || which == VARIABLE_MESA_SELECT)
        return mesa_chooses(inquiry, value, which == VARIABLE_DRI_PRIME);
    if (!driver_is(inquiry->gpu->driver, "nvidia"))
        return false;
    if (which == VARIABLE_NV_OFFLOAD)
        return text_equal(value, "1");
    if (which == VARIABLE_NV_OPTIMUS)
        return text_equal(value, "NVIDIA_only");
    return names_only_nvidia(inquiry->arena, value);
}

static struct texts name_programs(const struct inquiry *inquiry)
{
    struct texts names = {0};
    array_each (holder, inquiry->holders)
        if (!holder->role && holder->name && names.count < SHARER_LIMIT &&
            !texts_contain(names, holder->name))
            *array_add(inquiry->arena, &names) = holder->name;
    return names;
}

static void find_variables(struct inquiry *inquiry)
{
    struct texts names = {0};
    for (enum session_variable which = 0; which < VARIABLE_COUNT; which++)
        if (sends_programs_here(inquiry, which))
            *array_add(inquiry->arena, &names) = session_variable_names[which];
    struct texts programs = names.count ? name_programs(inquiry) : (struct texts){0};
    if (!programs.count)
        return;
    reason_add(inquiry, REASON_ENVIRONMENT, NULL,
               "the session's variables send every program to it");
    reason_say(inquiry, "%s %s set, and it is held by %s.", list_words(inquiry->arena, names),
               names.count == 1 ? "is" : "are", list_words(inquiry->arena, programs));
    reason_doubt(inquiry);
    reason_advise(inquiry,
                  "Remove %s from /etc/environment, ~/.config/environment.d, your shell's profile "
                  "or your compositor's settings, and log in again. 'whichgpu run --gpu dgpu' "
                  "starts one program on this GPU.",
                  names.count == 1 ? "it" : "them");
}

/* Whether a compositor does so much more on one GPU than on the other that it draws there. */
static bool draws_on(const struct holder *one, const struct holder *other)
{
    if (one->engine_ms.known && other->engine_ms.known && one->engine_ms.value >= DRAWING_MS)
        return one->engine_ms.value >= COPY_SHARE * other->engine_ms.value;
    return number_or(one->utilization_percent, 0) >= DRAWING_PERCENT &&
           one->utilization_percent.value >=
               COPY_SHARE * number_or(other->utilization_percent, NAN);
}

/* The same process on another GPU: where it draws if `there`, and else where it does not. */
static const struct holder *find_other_half(const struct inquiry *inquiry,
                                            const struct holder *compositor, bool there)
{
    if (compositor->role != ROLE_DISPLAY_SERVER || text_equal(compositor->name, "Xwayland"))
        return NULL;
    array_each (other, inquiry->evidence->holders.processes)
        if (other->pid == compositor->pid && other->gpu &&
            !text_equal(other->gpu, compositor->gpu) &&
            (there ? draws_on(other, compositor) : draws_on(compositor, other)))
            return other;
    return NULL;
}

static const char *card_file(const struct holder *holder)
{
    array_each (file, holder->files)
        if (text_starts_with(*file, "/dev/dri/card"))
            return *file;
    return NULL;
}

/* The variable that lists its GPUs, of which it draws on the first. */
static const char *primary_gpu_variable(const char *compositor)
{
    static const char *const wlroots[] = {"sway", "wayfire", "labwc", "river", "dwl", "cage"};
    if (text_contains(compositor, "Hyprland"))
        return "AQ_DRM_DEVICES";
    if (text_contains(compositor, "kwin_wayl"))
        return "KWIN_DRM_DEVICES";
    return text_index(compositor, wlroots, COUNT(wlroots)) >= 0 ? "WLR_DRM_DEVICES" : NULL;
}

/* `wanted` and `other` are one compositor, on the GPU that it should draw on and on the other. */
static void advise_primary_gpu(struct inquiry *inquiry, const struct holder *wanted,
                               const struct holder *other)
{
    const char *variable = primary_gpu_variable(wanted->name);
    if (variable && card_file(wanted) && card_file(other)) {
        reason_advise(inquiry,
                      "To change its primary GPU, start %s with %s=%s:%s. Those numbers can change "
                      "at a boot; /dev/dri/by-path shows whose they are.",
                      wanted->name, variable, card_file(wanted), card_file(other));
    } else if (text_contains(wanted->name, "gnome-shell")) {
        reason_advise(inquiry, "To change GNOME's primary GPU, add this udev rule and reboot.");
        cure_write(
            inquiry, "/etc/udev/rules.d/61-mutter-primary-gpu.rules",
            arena_printf(
                inquiry->arena,
                "SUBSYSTEM==\"drm\", KERNELS==\"%s\", TAG+=\"mutter-device-preferred-primary\"",
                cure_plain(wanted->gpu)));
    } else {
        reason_advise(inquiry, "Make %s its primary GPU in its settings, and log in again.",
                      wanted->gpu);
    }
}

static const char *gpu_words(const struct inquiry *inquiry, const char *id)
{
    const struct gpu *gpu = state_gpu(&inquiry->evidence->state, id);
    return gpu && gpu->name ? gpu->name : id;
}

bool explain_copying(struct inquiry *inquiry)
{
    if (!kind_is_discrete(inquiry->gpu->kind))
        return false;
    array_each (compositor, inquiry->holders) {
        const struct holder *drawing = find_other_half(inquiry, compositor, true);
        if (!drawing)
            continue;
        reason_say(inquiry,
                   "By its load, %s draws on %s and copies each frame over, which can "
                   "make this display slow.",
                   process_words(inquiry->arena, holder_process(compositor)),
                   gpu_words(inquiry, drawing->gpu));
        if (is_laptop_card(inquiry))
            return false; /* as the primary GPU it would never sleep */
        advise_primary_gpu(inquiry, compositor, drawing);
        return true;
    }
    return false;
}

static void find_compositor(struct inquiry *inquiry)
{
    array_each (compositor, inquiry->holders) {
        const struct holder *showing = find_other_half(inquiry, compositor, false);
        const struct switcher *switcher = switcher_for(inquiry);
        if (!showing)
            continue;
        reason_add(inquiry, REASON_ENVIRONMENT, NULL, "the desktop is drawn on it");
        reason_say(inquiry, "By its load, %s draws here and copies each frame to %s.",
                   process_words(inquiry->arena, holder_process(compositor)),
                   gpu_words(inquiry, showing->gpu));
        reason_doubt(inquiry);
        if (switcher) {
            reason_advise(inquiry, "Switch to hybrid mode with %s, then reboot.", switcher->name);
            reason_set_command(inquiry, switcher->to_hybrid);
        } else {
            advise_primary_gpu(inquiry, showing, compositor);
        }
        return;
    }
}

/* On the GPU that shows the desktop, both are as they should be. */
void find_environment(struct inquiry *inquiry)
{
    if (inquiry->gpu->active || !kind_is_discrete(inquiry->gpu->kind) ||
        !inquiry->evidence->state.active)
        return;
    if (!inquiry->facts->lit_displays.count)
        find_compositor(inquiry);
    find_variables(inquiry);
}
