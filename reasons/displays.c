/* Displays that keep a GPU awake, whether they are on or only plugged in. */
#include "reasons/inquiry.h"

#define AMDGPU_IGNORES_IDLE_DISPLAYS (-2) /* a value of runpm */

static bool is_lit(const struct inquiry *inquiry, const struct display *display)
{
    return texts_contain(inquiry->facts->lit_displays, display->name);
}

static void explain_port(struct inquiry *inquiry)
{
    if (needs_no_cure(inquiry) || inquiry->evidence->state.gpus.count < 2) {
        reason_advise(inquiry, NO_CURE_NEEDED);
        return;
    }
    reason_say(inquiry, "That port is wired to this GPU, so no other GPU can drive it.");
    if (is_on_mac(inquiry)) {
        reason_advise(inquiry, is_laptop_card(inquiry) ? "Unplug the display: every port of this "
                                                         "Mac is wired to this GPU."
                                                       : NO_CURE_NEEDED);
        return;
    }
    reason_advise(inquiry,
                  "Unplug the display, or move it to a port that is wired to another "
                  "GPU.%s",
                  is_laptop_card(inquiry) ? " A USB-C port often is." : "");
}

static void add_panel(struct inquiry *inquiry, const struct display *panel)
{
    reason_add(inquiry, REASON_DISPLAY, NULL, "it %s the built-in display %s",
               is_lit(inquiry, panel) ? "drives" : "is connected to", panel->name);
    reason_set_subject(inquiry, panel->name);
    if (!is_laptop_card(inquiry))
        reason_advise(inquiry, NO_CURE_NEEDED);
    else if (explanation_has(&inquiry->result, REASON_MUX))
        reason_advise(inquiry, "In hybrid mode the integrated GPU drives it.");
    else
        advise_hybrid_mode(inquiry);
}

static void add_unconfirmed(struct inquiry *inquiry, const struct display *display)
{
    reason_add(inquiry, REASON_DISPLAY, NULL, "the display %s is connected to it", display->name);
    reason_set_subject(inquiry, display->name);
    reason_doubt(inquiry);
    reason_say(inquiry, "NVIDIA's driver does not tell whether X11 has turned it on.");
    explain_port(inquiry);
}

static bool is_held_by_x11(const struct inquiry *inquiry)
{
    return array_find(inquiry->holders, name, "Xorg") || array_find(inquiry->holders, name, "X");
}

static bool connection_is_enough(const struct inquiry *inquiry)
{
    return driver_is(inquiry->gpu->driver, "amdgpu") &&
           number_or(inquiry->facts->driver_setting, 0) != AMDGPU_IGNORES_IDLE_DISPLAYS;
}

static void consider(struct inquiry *inquiry, const struct display *display)
{
    bool lit = is_lit(inquiry, display);
    if (display->builtin && (lit || connection_is_enough(inquiry))) {
        add_panel(inquiry, display);
    } else if (lit) {
        reason_add(inquiry, REASON_DISPLAY, NULL, "it drives the display %s", display->name);
        reason_set_subject(inquiry, display->name);
        if (inquiry->result.reasons.count > 1 || !explain_copying(inquiry))
            explain_port(inquiry);
    } else if (connection_is_enough(inquiry)) {
        reason_add(inquiry, REASON_DISPLAY, NULL, "the display %s is connected to it",
                   display->name);
        reason_set_subject(inquiry, display->name);
        reason_say(inquiry, "amdgpu stays awake for a connected display, even one that is off.");
        explain_port(inquiry);
    } else if (!display->builtin && driver_is(inquiry->gpu->driver, "nvidia") &&
               is_held_by_x11(inquiry)) {
        add_unconfirmed(inquiry, display);
    }
}

/* Where the mux follows demand, the built-in display is an effect and not a reason. */
void find_displays(struct inquiry *inquiry)
{
    bool panel_followed = inquiry->facts->mux && inquiry->gpu->kind != KIND_INTEGRATED &&
                          !explanation_has(&inquiry->result, REASON_MUX);
    array_each (display, inquiry->gpu->displays)
        if (display->name && !(display->builtin && panel_followed))
            consider(inquiry, display);

    if (text_equal(inquiry->facts->demand, DEMAND_EXTERNAL_DISPLAY) &&
        !explanation_has(&inquiry->result, REASON_DISPLAY)) {
        reason_add(inquiry, REASON_DISPLAY, NULL, DEMAND_EXTERNAL_DISPLAY);
        explain_port(inquiry);
    }
}

/* The X server may belong to a user whose processes cannot be seen. */
void find_likely_displays(struct inquiry *inquiry)
{
    if (!driver_is(inquiry->gpu->driver, "nvidia") || !inquiry->evidence->holders.hidden)
        return;
    array_each (display, inquiry->gpu->displays)
        if (display->name && !display->builtin)
            add_unconfirmed(inquiry, display);
}
