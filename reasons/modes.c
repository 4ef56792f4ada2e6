/* The mux and the graphics mode, and the tools that change them. */
#include "reasons/cures.h"

#include "protocol/vendors.h"

const struct switcher switchers[] = {
    {"supergfxctl", "supergfxctl -m Hybrid", "supergfxctl -m Integrated", .knows_asus = true},
    {"envycontrol", "sudo envycontrol -s hybrid",
     .to_integrated = "sudo envycontrol -s integrated"},
    {"system76-power", "sudo system76-power graphics hybrid",
     .to_integrated = "sudo system76-power graphics integrated"},
    {"optimus-manager", "optimus-manager --switch hybrid",
     .to_integrated = "optimus-manager --switch integrated"},
    /* Last, because they come with the driver, whatever else the user has chosen. */
    {"prime-select", "sudo prime-select offload", "sudo prime-select intel",
     "sudo prime-select amd", .distribution = "suse"},
    {"prime-select", "sudo prime-select on-demand", .to_integrated = "sudo prime-select intel"},
    {0},
};

const struct switcher *switcher_for(const struct inquiry *inquiry)
{
    const struct switcher *switcher = inquiry->evidence->switcher;
    bool is_nvidia = text_equal(inquiry->gpu->vendor_id, VENDOR_NVIDIA) ||
                     driver_is(inquiry->gpu->driver, "nvidia");
    return switcher && (is_nvidia || switcher->knows_asus) ? switcher : NULL;
}

static bool has_amd_graphics(const struct state *state)
{
    array_each (gpu, state->gpus)
        if (gpu->kind == KIND_INTEGRATED && text_equal(gpu->vendor_id, VENDOR_AMD))
            return true;
    return false;
}

static void advise_automatic_switching(struct inquiry *inquiry)
{
    if (text_equal(inquiry->facts->demand, DEMAND_SWITCHING_OFF))
        reason_advise(inquiry, "Choose dynamic switching in the program that turned it off, such "
                               "as gfxCardStatus or gSwitch. Or turn on automatic graphics "
                               "switching in the Battery or Energy Saver settings.");
    else if (!inquiry->facts->held_awake_when_open)
        reason_advise(inquiry, "Choose better battery life in Energy Saver, then log out.");
    else
        reason_advise(inquiry, "Make sure that automatic graphics switching is on in the Battery "
                               "or Energy Saver settings.");
}

/* Only the firmware moves a mux. Most switchers only choose the GPU that draws the desktop. */
void advise_hybrid_mode(struct inquiry *inquiry)
{
    const struct sleep_evidence *evidence = inquiry->evidence;
    const struct switcher *switcher = switcher_for(inquiry);
    if (is_on_mac(inquiry)) {
        advise_automatic_switching(inquiry);
    } else if (evidence->state.pending_mode == MODE_HYBRID) {
        reason_advise(inquiry, "Reboot: the mux is already set to hybrid mode.");
    } else if (evidence->facts.mux_file) {
        reason_advise(inquiry, "Set the mux to hybrid mode, then reboot.");
        if (switcher && switcher->knows_asus)
            reason_set_command(inquiry, switcher->to_hybrid);
        else
            cure_write(inquiry, evidence->facts.mux_file, "1");
    } else {
        reason_advise(inquiry, "Choose hybrid or automatic graphics in the firmware's setup, or in "
                               "the laptop maker's own tool.");
        if (switcher) {
            reason_advise(inquiry, "%s cannot move the display, but must be in hybrid mode too.",
                          switcher->name);
            reason_set_command(inquiry, switcher->to_hybrid);
        }
    }
}

void advise_switching_off(struct inquiry *inquiry)
{
    const struct switcher *switcher = switcher_for(inquiry);
    if (!is_laptop_card(inquiry)) {
        reason_advise(inquiry, NO_CURE_NEEDED);
    } else if (switcher) {
        reason_advise(inquiry, "To save battery, switch it off with %s, then reboot.",
                      switcher->name);
        bool differs = switcher->to_integrated_amd && has_amd_graphics(&inquiry->evidence->state);
        reason_set_command(inquiry,
                           differs ? switcher->to_integrated_amd : switcher->to_integrated);
    } else {
        reason_advise(inquiry, "To save battery, choose integrated graphics in the firmware's "
                               "setup or with a switching tool.");
    }
}

/* A mux that moves on demand only follows a holder or a display, which is then the reason. */
static bool mux_follows_demand(const struct inquiry *inquiry)
{
    return text_equal(inquiry->facts->demand, DEMAND_EXTERNAL_DISPLAY) ||
           (inquiry->facts->held_awake_when_open && !inquiry->facts->function &&
            inquiry->holders.count);
}

void find_mux(struct inquiry *inquiry)
{
    const struct gpu_sleep_facts *facts = inquiry->facts;
    if (inquiry->gpu->kind == KIND_INTEGRATED)
        return;
    if (facts->demand && !text_equal(facts->demand, DEMAND_EXTERNAL_DISPLAY)) {
        reason_add(inquiry, REASON_MUX, NULL, "%s", facts->demand);
        advise_hybrid_mode(inquiry);
    } else if (facts->mux && !mux_follows_demand(inquiry)) {
        reason_add(inquiry, REASON_MUX, NULL, "the graphics mux gives it the built-in display");
        advise_hybrid_mode(inquiry);
    }
}
