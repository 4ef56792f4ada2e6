#include "daemon/sources/drain_meter.h"

#include "protocol/times.h"

#define SETTLING_SCANS 3 /* a battery's figure lags behind the load */
#define SCANS_PER_READING 10

struct number drain_meter_read(struct drain_meter *meter, struct platform *platform, bool hurried)
{
    if (hurried || meter->steady_scans < (meter->has_read ? SCANS_PER_READING : SETTLING_SCANS))
        return (struct number){0};
    *meter = (struct drain_meter){.has_read = true};
    return platform_battery_watts(platform);
}

const struct drain *drain_meter_note(struct drain_meter *meter, struct arena *arena,
                                     const struct scan *scan, struct number watts, bool disturbed)
{
    bool steady = !disturbed && scan->power.source == SOURCE_BATTERY;
    if (!steady)
        *meter = (struct drain_meter){0};
    else if (meter->steady_scans < SCANS_PER_READING)
        meter->steady_scans++;
    if (!steady || !watts.known)
        return NULL;

    int64_t now_ms = wall_clock_ms();
    struct drain *drain = arena_new(arena, struct drain);
    *drain = (struct drain){now_ms, now_ms, .readings = 1, .watts = watts};
    array_each (gpu, scan->gpus)
        if (gpu->state != STATE_UNKNOWN)
            *array_add(arena, gpu->state == STATE_AWAKE ? &drain->awake : &drain->asleep) = gpu->id;
    return drain;
}
