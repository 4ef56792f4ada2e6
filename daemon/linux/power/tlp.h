/* What TLP sets at each boot and each change of power source, which undoes any other setting. */
#pragma once

#include "protocol/sleep_facts.h"

struct tlp {
    const char *settings; /* NULL unless it has run since the boot */
    bool on_battery;
};

struct tlp tlp_read(struct arena *arena, enum power_source source);

/* Whether it sets this function's power/control to `on`; and turns power saving for sound off. */
bool tlp_holds(struct tlp tlp, const struct pci_power *function);
bool tlp_holds_audio(struct tlp tlp);
