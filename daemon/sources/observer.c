#include "daemon/sources/observer.h"

#include "protocol/times.h"

#include <stdlib.h>

#define PAUSED_MS 10000    /* a longer delay means that the daemon was paused */
#define CLOCK_STEP_MS 2000 /* less is not worth an event, and a leap second is less */
#define SAME_MOMENT_MS 100

static struct clocks read_clocks(void)
{
    struct clocks clocks;
    do {
        clocks.boot_ms = platform_boot_clock_ms();
        clocks.wall_ms = wall_clock_ms();
        clocks.slept_ms = platform_slept_ms();
    } while (platform_boot_clock_ms() - clocks.boot_ms > SAME_MOMENT_MS);
    return clocks;
}

void observer_init(struct observer *observer, struct platform *platform)
{
    observer->platform = platform;
    observer->last_clocks = read_clocks();
    observer->looking_since_ms = steady_clock_ms();
}

void observer_free(struct observer *observer)
{
    arena_free(&observer->arena);
    free(observer->error);
}

static enum read_depth choose_depth(const struct observer *observer, struct scan_request request)
{
    bool missed_something = observer->paused_ms ||
                            steady_clock_ms() - observer->looking_since_ms >= BLIND_MS ||
                            platform_slept_ms() - observer->last_clocks.slept_ms >= SLEPT_MS;
    if (request.thorough || missed_something || !observer->last_scan)
        return READ_THOROUGH;
    return request.hinted ? READ_HINTED : READ_ROUTINE;
}

struct fact blind_time_fact(struct arena *arena, int64_t blind_ms, const char *error)
{
    int64_t now_ms = wall_clock_ms();
    struct fact fact =
        resume_fact(now_ms - blind_ms, now_ms,
                    error ? arena_printf(arena, "scans failed (%s)", error) : "a scan was blocked");
    fact.resume.kept_running = true;
    return fact;
}

static struct fact unobserved_fact(struct observer *observer, int64_t slept_ms, int64_t blind_ms)
{
    int64_t now_ms = wall_clock_ms();
    int64_t awake_ms = observer->paused_ms + blind_ms;
    if (slept_ms >= SLEPT_MS)
        return resume_fact(now_ms - (slept_ms > awake_ms ? slept_ms : awake_ms), now_ms,
                           "the machine slept");
    if (observer->paused_ms)
        return resume_fact(now_ms - awake_ms, now_ms, "the daemon was paused");
    if (blind_ms >= BLIND_MS)
        return blind_time_fact(&observer->arena, blind_ms, observer->error);
    return (struct fact){0};
}

/* The time that the clock skipped forward becomes part of the time unobserved. */
static void add_clock_step(struct fact *fact, int64_t step_ms, int64_t now_ms)
{
    if (!fact->type) {
        *fact = resume_fact(now_ms, now_ms, "the clock was set");
        fact->resume.kept_running = true;
    }
    fact->resume.from -= step_ms > 0 ? step_ms : 0;
    fact->resume.clock_step_ms = number_of((double)step_ms);
}

static struct fact resume_since_last(struct observer *observer)
{
    int64_t began_ms = atomic_exchange(&observer->looking_since_ms, 0);
    struct clocks before = observer->last_clocks;
    struct clocks now = observer->last_clocks = read_clocks();
    struct fact fact =
        unobserved_fact(observer, now.slept_ms - before.slept_ms, steady_clock_ms() - began_ms);
    int64_t step_ms = (now.wall_ms - before.wall_ms) - (now.boot_ms - before.boot_ms);
    if (llabs(step_ms) >= CLOCK_STEP_MS)
        add_clock_step(&fact, step_ms, now.wall_ms);
    return fact;
}

static bool differ_in_use(const struct scan *before, const struct scan *after)
{
    array_each (gpu, after->gpus) {
        const struct scanned_gpu *old = scan_gpu(before, gpu->id);
        if (!old ? gpu->state == STATE_ASLEEP
                 : old->state != gpu->state || old->mux != gpu->mux ||
                       scanned_gpu_changed_unseen(old, gpu))
            return true;
    }
    return false;
}

static void set_error(struct observer *observer, const char *error)
{
    free(observer->error);
    observer->error = xstrdup(error);
}

struct observation observer_look(struct observer *observer, struct scan_request request)
{
    int64_t began_ms = steady_clock_ms();
    if (!observer->looking_since_ms) {
        observer->looking_since_ms = began_ms;
        observer->paused_ms = request.late_ms >= PAUSED_MS ? request.late_ms : 0;
    }
    struct arena arena = {0};
    struct number watts =
        drain_meter_read(&observer->drain_meter, observer->platform, request.hinted);
    struct machine_reading reading =
        settled_reading(&observer->settler, observer->platform, &arena, observer->last_scan,
                        choose_depth(observer, request), request.hinted);
    const struct scan *scan = reading.scan;
    if (!scan) {
        set_error(observer, reading.error);
        arena_free(&arena);
        return (struct observation){.error = observer->error};
    }

    struct arena old_arena = observer->arena;
    observer->arena = arena;
    struct observation seen = {.resume = resume_since_last(observer)};
    if (seen.resume.type || !EQUAL(scan, scan, observer->last_scan)) {
        seen.scan = (struct fact){FACT_SCAN, .scan = *scan};
        seen.use_changed = observer->last_scan && differ_in_use(observer->last_scan, scan);
    }
    if (seen.use_changed)
        seen.scan.scan.previous_ago_ms =
            number_of((double)(steady_clock_ms() - observer->last_began_ms));
    seen.drain = drain_meter_note(&observer->drain_meter, &observer->arena, scan, watts,
                                  seen.use_changed || seen.resume.type);
    observer->last_scan = scan;
    observer->last_began_ms = began_ms;
    set_error(observer, NULL);
    arena_free(&old_arena);
    return seen;
}
