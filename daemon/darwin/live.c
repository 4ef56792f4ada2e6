/* Live figures, from the statistics that a GPU's driver publishes. Every key is optional. */
#include "daemon/platform.h"

#include "base/text.h"
#include "daemon/darwin/apple/apple.h"
#include "daemon/darwin/keys.h"
#include "protocol/vendors.h"

#define APPLE_GPU_SHARE (2.0 / 3)

#define FIGURE(member) offsetof(struct live, member)

/* The first key that is there, in range and not 0 gives the figure; or else one that is 0. */
static const struct {
    size_t figure;
    const char *key;
    double divisor, least, most;
} sources[] = {
    {FIGURE(utilization_percent), "Device Utilization %", 1, 0, 100},
    {FIGURE(utilization_percent), "GPU Activity(%)", 1, 0, 100}, /* AMD may leave the first at 0 */
    {FIGURE(utilization_percent), "GPU Core Utilization", 1e7, 0, 100}, /* NVIDIA */
    {FIGURE(memory_used_bytes), "vramUsedBytes", 1, 0, 1e15},           /* NVIDIA */
    {FIGURE(memory_used_bytes), "inUseVidMemoryBytes", 1, 1, 1e15},  /* AMD; Intel's is always 0 */
    {FIGURE(memory_used_bytes), "In use system memory", 1, 0, 1e15}, /* Apple */
    {FIGURE(temperature_celsius), "Temperature(C)", 1, 1, 150},
    {FIGURE(power_watts), "Total Power(W)", 1, 1, 2000},
    {FIGURE(clock_mhz), "Core Clock(MHz)", 1, 1, 10000},
    {FIGURE(fan_percent), "Fan Speed(%)", 1, 0, 100},
};

/*
 * Its load is the mean since anybody last read it, and so mostly 0: the core takes that from GPU
 * time. What is free is what the machine can spare, within the share that the GPU is offered.
 */
static void correct_for_apple(const struct scanned_gpu *gpu, struct live *live)
{
    double spare = apple_spare_memory_bytes();
    double offered = APPLE_GPU_SHARE * number_or(gpu->shared_memory_bytes, NAN) -
                     number_or(live->memory_used_bytes, 0);
    double bytes = offered < spare ? offered : spare;
    live->utilization_percent = (struct number){0};
    live->memory_total_bytes = gpu->shared_memory_bytes;
    live->memory_free_bytes = number_of(isnan(bytes) ? NAN
                                        : bytes > 0  ? (double)(int64_t)bytes
                                                     : 0);
}

struct live *platform_live(struct arena *arena, const struct scanned_gpu *gpu, bool wake)
{
    (void)wake; /* the registry answers without the GPU */
    /* A GPU that is powered down publishes zeros, which are not real readings. */
    int64_t accelerator = (int64_t)number_or(gpu->accelerator, 0);
    cJSON *statistics = accelerator && gpu->state == STATE_AWAKE
                            ? apple_entry_property(accelerator, KEY_STATISTICS)
                            : NULL;

    struct live *live = arena_new(arena, struct live);
    for (size_t i = 0; i < COUNT(sources); i++) {
        double value = json_number(statistics, sources[i].key, NAN) / sources[i].divisor;
        struct number *figure = (void *)((char *)live + sources[i].figure);
        if (number_or(*figure, 0) == 0 && value >= sources[i].least && value <= sources[i].most)
            *figure = number_of(value);
    }
    live->memory_total_bytes = gpu->memory_bytes;
    live_derive_free_memory(live);
    if (text_equal(gpu->vendor_id, VENDOR_APPLE))
        correct_for_apple(gpu, live);
    cJSON_Delete(statistics);
    return live;
}
