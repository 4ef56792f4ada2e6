/* The steps between a fact and State, in the order in which they run. */
#pragma once

#include "daemon/core/cache.h"
#include "protocol/event.h"
#include "protocol/scan.h"

/* scan.c: reduces a scan to what the core can rely on. */

/* No machine has more GPUs, devices or runtimes than this. The rest of a fact is ignored. */
#define ITEM_LIMIT 1024

/* Every GPU has its own id in the usual spelling, every runtime has a name, and no holders. */
const struct scan *scan_clean(struct arena *arena, const struct scan *scan);

/* The GPU in `scan` that is the same card as `gpu`, and not just another at its address. */
const struct scanned_gpu *scan_find_same(const struct scan *scan, const struct scanned_gpu *gpu);

/* properties.c: checks what a vendor API said of a device against what is possible. */

/* Makes impossible values unknown, and derives what follows from the rest. Twice is harmless. */
struct device properties_clean(struct arena *arena, const struct known_runtime *runtime,
                               struct device device);

/* join.c: tells which GPU each of a runtime's devices is: by identity, never by position. */

/*
 * Sets `gpu` on each device that lacks it and can be identified. An id that is not among `gpus` is
 * a GPU that only the vendor API can see.
 */
void join_devices(struct arena *arena, struct known_devices devices, struct known_gpus gpus);

/*
 * For a GPU without a device of its own, as with twin cards: whether it is one of those that could
 * not be identified. With YES, `common` has the properties that they share. Only OpenCL gives YES,
 * since a program needs the identity of a device of another API to be sent to it.
 */
enum tristate join_ambiguous(struct known_devices devices, struct known_gpus gpus,
                             const struct known_gpu *gpu, struct device *common);

/* The PCI vendor of a device, or NULL. */
const char *device_vendor_id(const struct device *device);

/* answer.c: updates what is known of a runtime from a probe's answer. */

/* An answer replaces the devices. A crash, a hang or an error changes only the outcome. */
void answer_take(struct arena *arena, struct known_runtime *runtime,
                 const struct probe_answer *fact, struct known_gpus gpus, int64_t now_ms);

/* The reverse: an answer that would teach this. */
struct probe_answer answer_repeat(struct arena *arena, const struct known_runtime *runtime);

/* The device that State shows for this GPU and runtime, or NULL. */
const struct device *answer_device(struct arena *arena, const struct known_runtime *runtime,
                                   const char *gpu_id);

/* inventory.c: lists every GPU: those of the scan, and those that only a vendor API can see. */

/* In id order. It also brings the cache's `gpus` up to date. */
struct known_gpus inventory_take(struct arena *arena, struct cache *cache);

/* measured.c: benchmark results, kept per device and driver. */

/* Keeps each of `results` in place of the last one for its device, API and driver. */
void measured_keep(struct arena *arena, struct cache *cache, struct known_gpus gpus,
                   struct measurements results);

/* The results for a GPU, or for a runtime's device, that were taken under its present driver. */
struct measurements measured_list(struct arena *arena, const struct cache *cache,
                                  struct known_gpus gpus, const char *id);

/* active.c: decides which GPU is active, and the mode. The GPUs are in id order. */

/* NULL if there is no GPU. */
const struct known_gpu *active_choose(struct arena *arena, struct known_gpus gpus,
                                      const char *previous_id, const char **reason);

enum mode active_mode(struct known_gpus gpus, const struct known_gpu *active);

/* Whether a program could run on it. */
bool gpu_is_usable(const struct known_gpu *gpu);

/* names.c: picks between the platform's name for a GPU and a vendor API's. */

/* Never NULL: the last resort is the vendor and the ids. */
const char *names_choose(struct arena *arena, const struct known_gpu *gpu, const char *vendor);

/* state.c: builds State, as clients see it, from what the core knows. */

struct state *state_compose(struct arena *arena, const struct cache *cache, struct known_gpus gpus);

/* changes.c: makes events from the difference between two States or two answers. */

/* Everything but capabilities and runtimes, with causes before their effects. */
struct events changes_of_state(struct arena *arena, const struct state *before,
                               const struct state *after);

/* Adds a `wake` and a `sleep`, in their order, for each GPU that did both between two scans. */
void changes_between_scans(struct arena *arena, struct events *events, const struct scan *before,
                           const struct scan *after, const struct state *state);

/* Adds the `runtime` and `capability` events. For a runtime that has gone, `after` is zeroed. */
void changes_of_runtime(struct arena *arena, struct events *events,
                        const struct known_runtime *before, const struct known_runtime *after,
                        const struct state *state);
