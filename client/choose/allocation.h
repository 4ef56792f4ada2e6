/*
 * The GPUs that the caller's environment allows. CUDA_VISIBLE_DEVICES and similar variables may be
 * a batch job's allocation, so they are read as the vendors' runtimes read them, and never widened.
 */
#pragma once

#include "client/choose/numbering.h"

struct allocation {
    struct arena *arena;
    const struct state *state;
    char *(*variable)(const char *name); /* reads the caller's environment, as getenv does */
    struct device_access access;
    struct logical_devices cuda, rocm;
};

struct allocation allocation_read(struct arena *arena, const struct state *state,
                                  char *(*variable)(const char *name));

/* The best part of a GPU that the caller has. Only NVIDIA's and AMD's GPUs can be hidden. */
struct logical_device allocation_find(const struct allocation *allocation, const struct gpu *gpu);

/* Every part of it that the caller has. */
struct logical_devices allocation_parts(const struct allocation *allocation, const struct gpu *gpu);

/* The devices that a selector names by their own UUID or as cuda:N, hidden ones included. */
struct logical_devices allocation_match(const struct allocation *allocation, const char *selector);

/* Whether a variable certainly hides this GPU. */
bool allocation_excludes(const struct allocation *allocation, const struct gpu *gpu);
