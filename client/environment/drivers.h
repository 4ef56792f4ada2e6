/* The drivers that a loader would give the caller's programs, and which GPUs each is for. */
#pragma once

#include "client/environment/environment.h"
#include "protocol/vulkan.h"

struct loader_driver {
    enum api api;                  /* unknown for EGL */
    const char *manifest;          /* the file that registers it, or NULL */
    const char *library;           /* NULL if unknown */
    const struct runtime *runtime; /* what the daemon knows of it, or NULL */
};
struct loader_drivers ARRAY_OF(struct loader_driver);

/* Each reads the variables and folders that its loader does. */
struct loader_drivers drivers_of_egl(const struct environment *environment);
struct loader_drivers drivers_of_opencl_vendors(const struct environment *environment);
struct loader_drivers drivers_of_opencl_filenames(const struct environment *environment);
struct loader_drivers drivers_of_vulkan(const struct environment *environment);

/* Those in `places`, which protocol/vulkan.h gives. Each names a library; none is loaded. */
struct vulkan_manifests vulkan_manifests_read(struct arena *arena, struct texts places);

/* Whether it may offer or open this GPU. A driver of which nothing is known may open any. */
bool driver_may_serve(const struct loader_driver *driver, const struct gpu *gpu);

/* The same, or it opens this GPU while it looks for its own. */
bool driver_may_open(const struct loader_driver *driver, const struct gpu *gpu);

/* Whether it is known by name to be for hardware, and for none of these GPUs. */
bool driver_is_only_for_others(const struct loader_driver *driver, struct gpus gpus);

/* A manifest or a script. It is empty if it cannot be read, or is too large for one. */
NEVER_NULL char *small_file_read(struct arena *arena, const char *path);
