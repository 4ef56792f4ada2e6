#include "daemon/linux/power/mux.h"

#include "daemon/linux/failures.h"
#include "daemon/linux/files.h"
#include "daemon/linux/parse.h"
#include "protocol/limits.h"

#include <stdlib.h>

#define SWITCHEROO "/sys/kernel/debug/vgaswitcheroo/switch"

/* The older file logs a warning when the newer exists. */
static double read_asus_setting(const char *name)
{
    double value = file_number(path_of(ASUS_ARMOURY "/%s", name).text, "current_value");
    return isnan(value) ? file_number(ASUS_WMI, name) : value;
}

struct asus_settings mux_read_asus_settings(void)
{
    double mode = read_asus_setting("gpu_mux_mode");
    return (struct asus_settings){
        .mode = mode == 0   ? MODE_DISCRETE
                : mode == 1 ? MODE_HYBRID
                            : MODE_UNKNOWN,
        .card_off = read_asus_setting("dgpu_disable") == 1,
    };
}

const char *mux_setting_file(void)
{
    if (file_exists(ASUS_ARMOURY, "gpu_mux_mode/current_value"))
        return ASUS_ARMOURY "/gpu_mux_mode/current_value";
    return file_exists(ASUS_WMI, "gpu_mux_mode") ? ASUS_WMI "/gpu_mux_mode" : NULL;
}

/* Only root may read vga_switcheroo, and under lockdown each attempt is refused and logged. */
static bool can_read_switcheroo(bool could_before)
{
    char *text = file_load(SWITCHEROO, 1, NULL);
    free(text);
    if (!could_before && error_is_refusal(file_last_error()))
        file_excuse_last_error();
    return text != NULL;
}

struct mux mux_discover(struct mux previous)
{
    return (struct mux){.has_switcheroo = can_read_switcheroo(previous.has_switcheroo),
                        .has_gmux = file_exists("/sys/bus/pnp/drivers", "apple-gmux")};
}

/* A card that was switched off on purpose has not failed. */
static void mark_powered_down(struct scanned_gpu *gpu, enum gpu_state state)
{
    if (state == STATE_OFF)
        gpu->awake_ms = (struct number){0};
    gpu->asleep_ms = (struct number){0};
    gpu->state = state;
    array_remove_if(fault, gpu->faults, fault->code == FAULT_WAKE_FAILED);
}

/*
 * A laptop without a mux has a `+` too, on its boot GPU. So it counts only where the connectors
 * neither decide the matter nor contradict it.
 */
static bool is_credible(struct scanned_gpus gpus, const struct scanned_gpu *chosen)
{
    bool lit = scanned_gpu_lights_display(chosen);
    array_each (gpu, gpus)
        array_each (display, gpu->displays)
            if (gpu != chosen && gpu->state != STATE_OFF &&
                (!display->builtin || (display->lit && !lit)))
                return false;
    return !lit || chosen->kind != KIND_INTEGRATED;
}

/* Returns the GPU that it points to. */
static struct scanned_gpu *read_switcheroo(struct scanned_gpus gpus)
{
    char *text = file_load(SWITCHEROO, 4 * KIB, NULL);
    struct scanned_gpu *chosen = NULL;
    array_each (gpu, gpus) {
        struct switcheroo_client client;
        if (!parse_switcheroo(text, gpu->id, &client))
            continue;
        if (client.active)
            chosen = gpu;
        if (client.off)
            mark_powered_down(gpu, STATE_OFF);
        else if (client.asleep && gpu->state == STATE_AWAKE)
            mark_powered_down(gpu, STATE_ASLEEP);
    }
    free(text);
    return chosen && is_credible(gpus, chosen) ? chosen : NULL;
}

/* boot_vga moves with a gmux, and anyone may read it. */
static struct scanned_gpu *find_boot_gpu(struct scanned_gpus gpus)
{
    array_each (gpu, gpus)
        if (gpu->boot && gpu->kind != KIND_EXTERNAL)
            return gpu;
    return NULL;
}

/* The GPU that has the built-in panel; of two, the one that lights it. */
static struct scanned_gpu *find_panel_gpu(struct scanned_gpus gpus)
{
    struct scanned_gpu *found = NULL;
    array_each (gpu, gpus)
        array_each (display, gpu->displays)
            if (display->builtin && (!found || display->lit))
                found = gpu;
    return found;
}

/*
 * The firmware tells only where the mux will point after the next boot. Now it points to the GPU
 * that has the panel, or to the discrete boot GPU if the integrated one is known not to have it.
 */
static struct scanned_gpu *read_asus(enum mode setting, struct scan *scan)
{
    const struct scanned_gpu *integrated = scanned_gpu_of_kind(scan->gpus, KIND_INTEGRATED);
    struct scanned_gpu *discrete = scanned_gpu_of_kind(scan->gpus, KIND_DISCRETE);
    struct scanned_gpu *chosen = find_panel_gpu(scan->gpus);
    if (!chosen && discrete && !discrete->displays.known && discrete->boot &&
        (!integrated || integrated->displays.known))
        chosen = discrete;
    if (chosen && setting != (chosen == discrete ? MODE_DISCRETE : MODE_HYBRID))
        scan->pending_mode = setting;
    return chosen;
}

void mux_read(struct mux mux, struct asus_settings asus, struct scan *scan)
{
    struct scanned_gpu *chosen = mux.has_switcheroo ? read_switcheroo(scan->gpus) : NULL;
    struct scanned_gpu *by_asus = asus.mode ? read_asus(asus.mode, scan) : NULL;
    if (by_asus)
        chosen = by_asus;
    if (!chosen && mux.has_gmux)
        chosen = find_boot_gpu(scan->gpus);
    if (chosen)
        chosen->mux = true;

    struct scanned_gpu *card = scanned_gpu_of_kind(scan->gpus, KIND_DISCRETE);
    if (asus.card_off && card && card != chosen)
        mark_powered_down(card, STATE_OFF);
}
