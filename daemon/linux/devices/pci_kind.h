/* Which PCI functions are GPUs, and of which kind. */
#pragma once

#include "protocol/gpu.h"

enum {
    CLASS_VGA = 0x0300,
    CLASS_3D = 0x0302,
    CLASS_OTHER_DISPLAY = 0x0380,
    CLASS_ACCELERATOR = 0x1200,
};

struct pci_function {
    const char *path; /* under /sys/devices, so it names the bridges above */
    unsigned vendor, device, class;
};

/* KIND_UNKNOWN if the function is no GPU, or only a part of another. */
enum gpu_kind pci_gpu_kind(const struct pci_function *function);
