/* How CUDA and ROCm would number the GPUs in this process's access, if no variable hid any. */
#pragma once

#include "client/choose/device_access.h"

enum numbering { NOT_NUMBERED, NUMBERED_BY_CUDA, NUMBERED_BY_ROCM };

/* What CUDA or ROCm counts as one device: a GPU, or a partition of one. */
struct logical_device {
    enum numbering numbering;
    const struct gpu *gpu;
    const struct mig_instance *partition; /* NULL unless it is a MIG partition */
    const struct rocm_device *rocm;       /* NULL unless KFD lists it */
    const char *uuid;                     /* NULL if unknown */
    int64_t index;                        /* -1 if unknown */

    /* What the caller's environment says about it; see allocation.h. */
    const char *hidden_by; /* the variable that leaves it out, or NULL */
    bool undecided;        /* that variable may still name it, by a number or UUID not known here */
    bool requested;        /* a variable that is meant for its vendor lists it */
    int64_t number;        /* what the variable being read calls it */
    int64_t position;      /* its place in that variable's list, or -1 */
};
struct logical_devices ARRAY_OF(struct logical_device);

/* Both give the devices in the order of their ids. */
struct logical_devices number_for_cuda(struct arena *arena, const struct state *state,
                                       struct device_access access, bool by_pci_address);
struct logical_devices number_for_rocm(struct arena *arena, const struct state *state,
                                       struct device_access access);

/* A name for it that every process agrees on; NULL if it is a whole GPU. */
const char *logical_partition_name(struct arena *arena, const struct logical_device *device);
