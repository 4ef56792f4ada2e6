/*
 * Which GPUs may be sampled. Sampling restarts a GPU's idle timer, so one that may sleep is left
 * alone unless something else is keeping it awake.
 */
#pragma once

#include "daemon/core/core.h"

struct sampling {
    bool wake;            /* a user has asked for sleeping GPUs to be woken */
    bool expects_context; /* a CUDA program has just opened its files */
};

bool live_may_sleep(const struct core *core, const struct gpu *gpu);
bool live_may_sample(const struct core *core, const struct gpu *gpu, struct sampling sampling);

/* NVML opens every NVIDIA GPU, so there must be one, and all must allow sampling. */
bool live_may_ask_nvml(const struct core *core, struct sampling sampling);

/* Whether a program holds /dev/nvidia-uvm, or NVML lists a job. */
bool live_cuda_in_use(const struct core *core);
