/* Live figures, from the statistics that a GPU's driver publishes. Every key is optional. */
#include "daemon/platform.h"

#include "daemon/darwin/apple/apple.h"
#include "daemon/darwin/keys.h"

#define FIGURE(member) offsetof(struct live, member)

/* The first key that is there, and in range, gives the figure. */
static const struct {
    size_t figure;
    const char *key;
    double divisor, least, most;
} sources[] = {
    {FIGURE(utilization_percent), "Device Utilization %", 1, 0, 100},
    {FIGURE(utilization_percent), "GPU Activity(%)", 1, 0, 100},
    {FIGURE(utilization_percent), "GPU Core Utilization", 1e7, 0, 100}, /* NVIDIA */
    {FIGURE(memory_used_bytes), "vramUsedBytes", 1, 0, 1e15},           /* NVIDIA */
    {FIGURE(memory_used_bytes), "inUseVidMemoryBytes", 1, 1, 1e15},  /* AMD; Intel's is always 0 */
    {FIGURE(memory_used_bytes), "In use system memory", 1, 0, 1e15}, /* Apple */
    {FIGURE(temperature_celsius), "Temperature(C)", 1, 1, 150},
    {FIGURE(power_watts), "Total Power(W)", 1, 1, 2000},
    {FIGURE(clock_mhz), "Core Clock(MHz)", 1, 1, 10000},
    {FIGURE(fan_percent), "Fan Speed(%)", 1, 0, 100},
};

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
        if (!figure->known && value >= sources[i].least && value <= sources[i].most)
            *figure = number_of(value);
    }
    live->memory_total_bytes = gpu->memory_bytes;
    live_derive_free_memory(live);
    /* What Apple's GPU leaves of the machine's memory is not free: programs have much of it. */
    if (!gpu->memory_bytes.known)
        live->memory_total_bytes = gpu->shared_memory_bytes;
    cJSON_Delete(statistics);
    return live;
}
