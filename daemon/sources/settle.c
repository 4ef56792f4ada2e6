#include "daemon/sources/settle.h"

#include "protocol/times.h"

#define TRANSIT_MS 1000 /* for a GPU to suspend or resume, or a panel to pass to another GPU */
#define TRANSIT_PAUSE_MS 10
#define QUIET_MS 15 /* without a change, after which a silent change counts as over */
#define QUIET_LIMIT 3
#define CHANGE_LIMIT 6 /* a machine that keeps changing is taken as it is */
#define HELD_UP_MS 250 /* what a slower scan read first may be out of date by its end */
#define LONGEST_SWITCH_MS (3 * SECOND_MS)

/* One scan. */
struct settling {
    struct settler *settler;
    const struct scan *last;
    const struct scan *candidate; /* what the next reading must agree with */
    struct arena candidate_arena;
    bool announced, has_failed, was_held_up;
    int changes;
    int64_t began_ms, slept_ms; /* by the boot clock, and moved on by every pause */
    int64_t transit_end_ms;
};

struct next_reading {
    bool needed;
    enum read_depth depth;
    unsigned pause_ms;
};

static bool has_panel(const struct scanned_gpu *gpu)
{
    for (size_t i = 0; gpu && i < gpu->displays.count; i++)
        if (gpu->displays.items[i].builtin)
            return true;
    return false;
}

/* A built-in panel cannot be unplugged: if no GPU has it, it is on its way to another. */
static bool panel_is_moving(const struct scan *before, const struct scan *after)
{
    bool lost = false;
    array_each (gpu, after->gpus) {
        if (has_panel(gpu))
            return false;
        lost |= gpu->driver && has_panel(scan_gpu(before, gpu->id));
    }
    return lost && after->gpus.count > 1;
}

/* A driver may yet refuse to suspend. A GPU that outlasts the wait is not waited for again. */
static bool is_in_transit(struct settling *settling, struct machine_reading reading)
{
    if (settling->last && (reading.gpus_in_transit > settling->settler->stuck_gpus ||
                           (!reading.switching && panel_is_moving(settling->last, reading.scan)))) {
        if (!settling->transit_end_ms)
            settling->transit_end_ms = steady_clock_ms() + TRANSIT_MS;
        if (steady_clock_ms() < settling->transit_end_ms)
            return true;
    }
    settling->settler->stuck_gpus = reading.gpus_in_transit;
    return false;
}

/* A reading taken during a change mixes old and new values, so two in a row must agree. */
static struct next_reading confirm(struct settling *settling, struct arena *arena,
                                   const struct scan *scan)
{
    arena_free(&settling->candidate_arena);
    settling->candidate_arena = *arena;
    *arena = (struct arena){0};
    settling->candidate = scan;
    bool may_go_on = settling->last && !settling->announced && settling->changes < QUIET_LIMIT;
    settling->changes++;
    return (struct next_reading){true, READ_CONFIRM, may_go_on ? QUIET_MS : 0};
}

/* Only once, since a machine may always be slow. */
static struct next_reading repeat_if_held_up(struct settling *settling)
{
    int64_t took_ms = platform_boot_clock_ms() - settling->began_ms;
    if (settling->was_held_up || took_ms < HELD_UP_MS)
        return (struct next_reading){0};
    settling->was_held_up = true;
    settling->announced = false;
    bool missed_something =
        took_ms >= BLIND_MS || platform_slept_ms() - settling->slept_ms >= SLEPT_MS;
    return (struct next_reading){true, .depth = missed_something ? READ_THOROUGH : READ_AGAIN};
}

static struct next_reading judge(struct settling *settling, struct arena *arena,
                                 struct machine_reading reading)
{
    /* One failure is usual while a device is being removed. */
    bool had_failed = settling->has_failed;
    settling->has_failed = !reading.scan;
    if (!reading.scan)
        return (struct next_reading){!had_failed, .depth = READ_AGAIN};
    if (is_in_transit(settling, reading)) {
        settling->announced = false;
        return (struct next_reading){true, READ_AGAIN, TRANSIT_PAUSE_MS};
    }
    if (settling->changes < CHANGE_LIMIT && !EQUAL(scan, reading.scan, settling->candidate))
        return confirm(settling, arena, reading.scan);
    return repeat_if_held_up(settling);
}

struct machine_reading settled_reading(struct settler *settler, struct platform *platform,
                                       struct arena *arena, const struct scan *last,
                                       enum read_depth depth, bool announced)
{
    struct settling settling = {settler,
                                last,
                                .candidate = last,
                                .announced = announced,
                                .began_ms = platform_boot_clock_ms(),
                                .slept_ms = platform_slept_ms()};
    struct machine_reading reading = platform_read(platform, arena, depth);
    for (struct next_reading next; (next = judge(&settling, arena, reading)).needed;) {
        arena_free(arena);
        if (next.pause_ms)
            uv_sleep(next.pause_ms);
        settling.began_ms += next.pause_ms;
        reading = platform_read(platform, arena, next.depth);
    }
    arena_free(&settling.candidate_arena);
    /* A Mac's switch is too long to wait for, so the last scan stands until it ends or is stuck. */
    if (last && reading.switching && reading.switching_ms < LONGEST_SWITCH_MS)
        reading.scan = COPY(arena, scan, last);
    return reading;
}
