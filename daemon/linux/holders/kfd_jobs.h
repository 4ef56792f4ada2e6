/* amdkfd's list of ROCm processes, which shows every user's and needs no privilege. */
#pragma once

#include "protocol/scan.h"

/* Cheap enough for every scan. */
bool kfd_has_processes(struct arena *arena, struct scanned_gpus gpus);
