/* Follows the runtimes, and tells whether what is known of each is still current. */
#pragma once

#include "daemon/core/cache.h"

/*
 * Makes `runtimes` match a scan's list, and returns those that have gone. With `watched`, the new
 * ones were installed just now.
 */
struct known_runtimes runtimes_follow(struct arena *arena, struct known_runtimes *runtimes,
                                      struct scanned_runtimes listed, bool watched);
struct known_runtime *runtime_find(struct known_runtimes runtimes, enum api api, const char *name);

/* The device that it offers for this GPU, or NULL. */
const struct known_device *runtime_device(const struct known_runtime *runtime, const char *gpu_id);

/* The one vendor whose GPUs it serves; NULL if there is no such vendor, or it is unknown. */
const char *runtime_vendor_id(const struct known_runtime *runtime);

/* Whether it could offer this GPU. */
bool runtime_serves(const struct known_runtime *runtime, const struct known_gpu *gpu);

/* Whether it would open this discrete GPU without serving it, unless its probe is confined. */
bool runtime_strays_to(const struct known_runtime *runtime, const struct known_gpu *gpu);

/* Whether a probe of it could open this GPU. */
bool runtime_opens(const struct known_runtime *runtime, const struct known_gpu *gpu);

/* As State shows it. */
enum runtime_status runtime_status(const struct known_runtime *runtime);
bool runtime_is_stale(const struct known_runtime *runtime);

/* What a probe would end with because the scan did not find a file; unknown if it found all. */
enum runtime_status runtime_status_of_missing_file(const struct known_runtime *runtime);

/* Of two causes it keeps the first. */
void runtime_want(struct known_runtime *runtime, enum need need, const char *cause);
void runtime_want_recheck(struct known_runtime *runtime, enum need need, const char *cause);

/* Updates its plan for the machine as it is now. Returns true if the basis has changed. */
bool runtime_observe(struct arena *arena, struct known_runtime *runtime, struct known_gpus gpus);

/* Whether it serves one vendor, and offers nothing for a usable GPU of that vendor. */
bool runtime_misses_a_gpu(const struct known_runtime *runtime, struct known_gpus gpus);
