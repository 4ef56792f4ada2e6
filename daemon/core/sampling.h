/*
 * Which GPUs may be sampled, and which need it. Sampling restarts a GPU's idle timer, so one that
 * may sleep is mostly left alone unless something else is holding it up.
 */
#pragma once

#include "daemon/core/core.h"

/* The grounds for a sample that the core does not know of. */
struct sampling {
    int64_t now_ms;       /* by the wall clock */
    bool wake;            /* a user has asked for sleeping GPUs to be woken */
    bool must_know;       /* a command cannot go on without knowing whether a GPU is free */
    bool expects_context; /* a program has just opened CUDA's files */
    bool asks_again;      /* the command that must know has asked before */
};

bool sampling_allows(const struct core *core, const struct gpu *gpu, struct sampling sampling);

/* NVML opens every NVIDIA GPU, so there must be one, and all must allow sampling. */
bool sampling_allows_nvml(const struct core *core, struct sampling sampling);

/* When a GPU without NVML needs a sample that nobody asks for; 0 if it needs none. */
int64_t sampling_due_ms(const struct core *core, const struct gpu *gpu);

/* When a card that may sleep has been awake for long enough to be looked into; or 0. */
int64_t sampling_look_ms(const struct core *core, const struct gpu *gpu);

/* Whether a program holds /dev/nvidia-uvm, or one of NVIDIA's GPUs has or may have a job. */
bool sampling_follows_nvml(const struct core *core);

/* Whether a GPU shows load that no process accounts for, and too briefly to tell a job. */
bool sampling_is_undecided(const struct core *core);
