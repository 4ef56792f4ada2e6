/* What NVIDIA's numbers mean. NVML and the kernel's log give the same ones. */
#pragma once

#include "protocol/health.h"

#define RECOVERY_RESET 1
#define REBOOT_REQUIRED "the driver says that the machine must be rebooted"

/* NULL unless this Xid error is the card's fault. Most, such as 13, are a program's. */
const struct fault *fault_of_xid(unsigned long long number);

/* For the recovery that the driver asks for; NULL if it asks for none. */
const struct fault *fault_of_recovery_action(unsigned action);
