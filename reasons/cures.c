#include "reasons/cures.h"

#include "protocol/pci.h"

#include <string.h>

#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:"

const char *cure_plain(const char *name)
{
    return name && !name[strspn(name, PLAIN_LETTERS)] ? name : "UNKNOWN";
}

void cure_add_step(struct inquiry *inquiry, const char *format, ...)
{
    struct reason *reason = &inquiry->result.reasons.items[inquiry->result.reasons.count - 1];
    va_list arguments;
    va_start(arguments, format);
    const char *step = arena_adopt(inquiry->arena, xvasprintf(format, arguments));
    va_end(arguments);
    reason->command =
        reason->command ? arena_printf(inquiry->arena, "%s && %s", reason->command, step) : step;
}

const char *cure_sudo(const struct inquiry *inquiry)
{
    return inquiry->evidence->is_root ? "" : "sudo ";
}

void cure_write(struct inquiry *inquiry, const char *path, const char *line)
{
    const char *quote = line[strspn(line, PLAIN_LETTERS)] ? "'" : "";
    cure_add_step(inquiry, "echo %s%s%s | %stee %s", quote, line, quote, cure_sudo(inquiry), path);
}

/* That file is read last, so that no other overrides it. */
void cure_tlp_setting(struct inquiry *inquiry, const char *words)
{
    const char *sudo = cure_sudo(inquiry);
    cure_add_step(inquiry, "printf '%%s\\n' %s | %stee -a /etc/tlp.conf && %stlp start", words,
                  sudo, sudo);
}

/* Its number puts it after any rule that says otherwise. */
void cure_udev_rule(struct inquiry *inquiry, const struct pci_power *function, const char *file,
                    const char *word)
{
    const char *id = cure_plain(function->id);
    cure_write(
        inquiry,
        arena_printf(inquiry->arena, "/etc/udev/rules.d/99-%s-%s.rules", id, path_name(file)),
        arena_printf(inquiry->arena,
                     "ACTION==\"add|bind\", SUBSYSTEM==\"pci\", KERNEL==\"%s\", ATTR{%s}=\"%s\"",
                     id, file, word));
}

void cure_pci_setting(struct inquiry *inquiry, const struct pci_power *function, const char *file,
                      const char *word)
{
    cure_write(
        inquiry,
        arena_printf(inquiry->arena, "/sys/bus/pci/devices/%s/%s", cure_plain(function->id), file),
        word);
    cure_udev_rule(inquiry, function, file, word);
}

/* A daemon in a container cannot see what TLP has applied. By default that is `on` on the charger.
 */
bool tlp_may_hold(const struct inquiry *inquiry, const struct pci_power *function)
{
    const struct sleep_evidence *evidence = inquiry->evidence;
    if (evidence->facts.tlp_runs)
        return function && function->held_by_tlp;
    return evidence->has_tlp && evidence->state.power.source != SOURCE_BATTERY;
}

void cure_forbidden_sleep(struct inquiry *inquiry, const struct pci_power *function)
{
    const char *address = pci_address_short(cure_plain(function->id));
    reason_say(inquiry, "In sysfs, power/control is on.");
    if (function->held_by_tlp) {
        reason_say(inquiry,
                   "TLP sets that, by RUNTIME_PM_ON_%s or RUNTIME_PM_DISABLE, at each boot and "
                   "each change of power source.",
                   inquiry->evidence->state.power.source == SOURCE_BATTERY ? "BAT" : "AC");
        reason_advise(inquiry, "Have TLP always let it sleep.");
        cure_tlp_setting(inquiry,
                         arena_printf(inquiry->arena, "'RUNTIME_PM_ENABLE+=\"%s\"'", address));
        return;
    }
    reason_advise(inquiry, "Set it to auto, and add a udev rule that does so at each boot.");
    if (tlp_may_hold(inquiry, function))
        reason_advise(inquiry,
                      "TLP is installed, and its RUNTIME_PM_ON_AC may undo that on the charger. If "
                      "so, add RUNTIME_PM_ENABLE=\"%s\" to /etc/tlp.conf.",
                      address);
    cure_pci_setting(inquiry, function, "power/control", "auto");
}

/* Of two values for one option, that in the file whose name sorts last counts. */
void cure_module_options(struct inquiry *inquiry, const char *module, const char *topic,
                         const char *options)
{
    static const char *const rebuilds[] = {[INITRAMFS_DEBIAN] = "update-initramfs -u",
                                           [INITRAMFS_MKINITCPIO] = "mkinitcpio -P",
                                           [INITRAMFS_DRACUT] = "dracut -f"};
    const struct sleep_facts *facts = &inquiry->evidence->facts;
    const char *name =
        text_equal(module, "nvidia") && facts->nvidia_module ? facts->nvidia_module : module;
    cure_write(
        inquiry,
        arena_printf(inquiry->arena, "/etc/modprobe.d/zz-%s-%s.conf", cure_plain(module), topic),
        arena_printf(inquiry->arena, "options %s %s", cure_plain(name), options));
    if (facts->initramfs_tool)
        cure_add_step(inquiry, "%s%s", cure_sudo(inquiry), rebuilds[facts->initramfs_tool]);
    reason_advise(inquiry, facts->initramfs_tool ? "Then reboot."
                                                 : "Then rebuild the initramfs, and reboot.");
}

/* The kernel's command line overrides every file. */
void cure_driver_setting(struct inquiry *inquiry, const char *name, const char *usual)
{
    const char *module = driver_name(inquiry->gpu->driver);
    if (inquiry->facts->set_at_boot) {
        reason_advise(inquiry,
                      "Remove %s.%s=%.0f from the kernel's command line, which with GRUB is in "
                      "/etc/default/grub. Then update the boot loader, and reboot.",
                      module, name, number_or(inquiry->facts->driver_setting, 0));
        return;
    }
    reason_advise(inquiry, "Remove %s from /etc/modprobe.d, or override it with its default.",
                  name);
    cure_module_options(inquiry, module, "sleep",
                        arena_printf(inquiry->arena, "%s=%s", name, usual));
}
