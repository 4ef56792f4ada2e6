/* Changes to the system that last. Each adds to the cure of the latest reason. */
#pragma once

#include "reasons/inquiry.h"

#define NVIDIA_MODE_OPTION "NVreg_DynamicPowerManagement"

/* Adds a step to the command. */
PRINTF(2, 3) void cure_add_step(struct inquiry *inquiry, const char *format, ...);

/* A name from the facts, made safe for a command: a recording or a device could give any. */
const char *cure_plain(const char *name);

/* "sudo ", or nothing for root, who may have no sudo. */
const char *cure_sudo(const struct inquiry *inquiry);

/* These only add a step, which writes lines as root. `words` are TLP's, quoted for the shell. */
void cure_write(struct inquiry *inquiry, const char *path, const char *line);
void cure_tlp_setting(struct inquiry *inquiry, const char *words);
void cure_udev_rule(struct inquiry *inquiry, const struct pci_power *function, const char *file,
                    const char *word);

/* Writes to a file of a PCI function, now and at each boot. */
void cure_pci_setting(struct inquiry *inquiry, const struct pci_power *function, const char *file,
                      const char *word);

/* For a function whose power/control is `on`: says so and who sets that, and sets it to auto. */
void cure_forbidden_sleep(struct inquiry *inquiry, const struct pci_power *function);

/* Whether TLP is what forbids that, or may be. */
bool tlp_may_hold(const struct inquiry *inquiry, const struct pci_power *function);

/* `topic` names the file, so that one cure does not undo another. */
void cure_module_options(struct inquiry *inquiry, const char *module, const char *topic,
                         const char *options);

/* Undoes the GPU's `driver_setting`, whose option has this name and this default. */
void cure_driver_setting(struct inquiry *inquiry, const char *name, const char *usual);
