/* One device, checked against what a job needs, and its speed. */
#pragma once

#include "client/choose/allocation.h"
#include "client/choose/load.h"

enum preference { PREFER_BY_POWER_SOURCE, PREFER_PERFORMANCE, PREFER_BATTERY };

/* Zero means that anything is accepted. */
struct needs {
    enum api api;
    bool rocm, fp64, idle;
    double memory_bytes, free_bytes;
    int compute_capability; /* in tenths */
    size_t count;           /* of GPUs; 0 means one, or as many as were named */
    enum preference preference;
};

struct candidate {
    const struct gpu *gpu;
    const struct other_device *other; /* NULL, or the runtime's device that `gpu` was made from */
    struct logical_devices parts; /* what the job gets: it, a MIG partition, or ROCm's partitions */
    struct logical_device logical; /* the first of those */
    const struct device *opencl;   /* its OpenCL device that best meets the needs, or NULL */
    size_t place;                  /* candidates that share it exclude each other */
    bool computes;                 /* false if the user named it, perhaps only for graphics */

    const char *refusal; /* why it does not fit; NULL if it fits */
    bool undecided;      /* it is refused only because something is not known */
    bool temporary;      /* it is refused only for now: it is in use, or CUDA is failing */
    bool outranked;      /* it fits, but another fits better */
    bool is_near;        /* it is on the NUMA node that is preferred */

    double speed;                     /* in FLOP/s; NAN if unknown */
    const struct measurement *result; /* where `speed` comes from; NULL for an estimate */
    uint64_t items;                   /* its share of a job that is split */

    /* Set by comparison_refuse_busy. */
    struct load load;
    size_t holders;
};
struct candidates ARRAY_OF(struct candidate);

/* Whether it asks for a device without jobs, or for free memory. */
bool needs_room(const struct needs *needs);

/* As asked, or else because the machine is on battery. */
bool needs_save_battery(const struct needs *needs, const struct state *state);

/* How the user chose a GPU: not at all, as one of several that a selector matches, or by itself. */
enum naming { NOT_NAMED, MATCHED, NAMED };

/* Checks all that does not change while jobs come and go. `parts` is not empty. */
struct candidate candidate_judge(const struct allocation *allocation, struct logical_devices parts,
                                 const struct needs *needs, enum naming naming);

/* As `api` reports it, else as the GPU does; of a partition, its own. 0 if unknown. */
double candidate_memory(const struct candidate *candidate, enum api api);

bool candidate_is_cpu(const struct candidate *candidate);

/* Whether they are two cards with the same chip. */
bool gpus_are_twins(const struct gpu *a, const struct gpu *b);

/* Whether CUDA lets only one process at a time use it. */
bool gpu_is_exclusive(const struct gpu *gpu);

/* Whether its memory has errors that corrupt or kill jobs, though it still runs them. */
bool gpu_memory_is_faulty(const struct gpu *gpu);

/* Sets the `speed` and `result` of those that fit. */
void speeds_assign(struct candidates candidates, const struct needs *needs);
