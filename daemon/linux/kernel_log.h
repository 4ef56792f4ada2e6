/* NVIDIA's driver writes every Xid error to the kernel's log, whether or not NVML listens. */
#pragma once

#include "protocol/sample.h"

#include <stdio.h>

/* NULL if it may not be read, as by most users. */
FILE *kernel_log_open(void);

/* Adds the alarms in the lines that have come. Never waits. False if there will be no more. */
bool kernel_log_read(FILE *log, struct arena *arena, struct gpu_samples *alarms);
