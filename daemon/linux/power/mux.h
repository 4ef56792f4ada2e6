/* Display multiplexers: vga_switcheroo, Apple's gmux and ASUS's. */
#pragma once

#include "protocol/scan.h"

#define ASUS_WMI "/sys/devices/platform/asus-nb-wmi"
#define ASUS_ARMOURY "/sys/class/firmware-attributes/asus-armoury/attributes"

struct mux {
    bool has_switcheroo;
    bool has_gmux;
};

struct asus_settings {
    enum mode mode; /* discrete, hybrid or unknown; it applies from the next boot */
    bool card_off;
};

struct mux mux_discover(struct mux previous);

/* This calls into the firmware. */
struct asus_settings mux_read_asus_settings(void);

/* The file that sets an ASUS mux, or NULL. It is not read. */
const char *mux_setting_file(void);

/* Adds `mux`, `pending_mode` and the state `off` to a scan whose GPUs have been read. */
void mux_read(struct mux mux, struct asus_settings asus, struct scan *scan);
