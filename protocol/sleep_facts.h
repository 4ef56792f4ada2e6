/* What decides whether each GPU can sleep, processes aside: the result of `sleep_facts`. */
#pragma once

#include "protocol/inspection.h"
#include "protocol/scan.h"

/* What a PCI function does, where that matters to the cure. */
enum function_kind { FUNCTION_OTHER, FUNCTION_AUDIO, FUNCTION_USB, FUNCTION_USB_C };

/* The runtime power management of one PCI function. */
struct pci_power {
    const char *id, *driver;
    enum function_kind kind;
    enum tristate awake, sleep_allowed;
    enum tristate powered_off, power_off_allowed; /* D3cold */
    bool held_by_tlp;                             /* TLP's settings forbid it to sleep now */
    enum tristate codec_may_sleep;                /* of an audio function */
};
struct pci_powers ARRAY_OF(struct pci_power);

/* What NVIDIA's driver says of its own power management for one GPU. */
enum nvidia_sleep {
    NVIDIA_SLEEP_UNKNOWN,
    NVIDIA_SLEEP_WHEN_IDLE,
    NVIDIA_SLEEP_WHEN_CLOSED,
    NVIDIA_SLEEP_DISABLED,
    NVIDIA_SLEEP_DISABLED_BY_DEFAULT,
    NVIDIA_SLEEP_UNSUPPORTED,
};

struct gpu_sleep_facts {
    const char *gpu;
    int64_t since; /* when it entered its present state */
    struct texts lit_displays;
    bool mux;                  /* the mux points to it */
    const char *demand;        /* as in a scan */
    bool held_awake_when_open; /* every holder keeps it awake, even an idle one */
    bool unsupported;          /* the system has no runtime power management for it */

    /* For a PCI device on Linux. */
    const struct pci_power *function, *bridge; /* the root port, which cuts the card's power */
    struct pci_powers siblings, inner_bridges;
    struct number driver_setting; /* the module's runpm, or NVIDIA's DynamicPowerManagement */
    bool set_at_boot;             /* that setting is on the kernel's command line */
    enum tristate has_sleep_mode; /* amdgpu, radeon or nouveau found a way to put it to sleep */

    enum nvidia_sleep nvidia_sleep;
    struct number memory_limit_bytes; /* it cannot sleep with more video memory in use */
    struct number memory_used_bytes;  /* at the last sample; the core adds it */
};
struct gpu_sleep_facts_list ARRAY_OF(struct gpu_sleep_facts);

enum initramfs_tool { INITRAMFS_UNKNOWN, INITRAMFS_DEBIAN, INITRAMFS_MKINITCPIO, INITRAMFS_DRACUT };

struct sleep_facts {
    enum os os; /* only on a Mac, where the cures differ */
    struct gpu_sleep_facts_list gpus;
    enum tristate audio_power_save, audio_controller_power_save; /* of snd_hda_intel */
    const char *mux_file;                                        /* writing 1 selects hybrid mode */
    bool tlp_runs;        /* it has applied its settings since the boot */
    bool tlp_holds_audio; /* and those turn power saving for sound off now */
    enum initramfs_tool initramfs_tool;

    /* Of NVIDIA's kernel module. */
    const char *nvidia_module; /* its name in /etc/modprobe.d, if that is not "nvidia" */
    bool nvidia_is_open, nvidia_avoids_gsp;
};

extern const struct schema sleep_facts_schema;

/* Whether it sets power/control to auto wherever it has a sleep mode. `driver` may be NULL. */
bool driver_allows_sleep_itself(const struct driver *driver);

/* The facts that a scan holds. They share text with it. */
void sleep_facts_take_scan(struct arena *arena, struct gpu_sleep_facts *facts,
                           const struct scanned_gpu *gpu);
struct sleep_facts *sleep_facts_of_scan(struct arena *arena, const struct scan *scan);
