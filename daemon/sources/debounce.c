#include "daemon/sources/debounce.h"

#include "protocol/times.h"

#define PAUSE_MS 15      /* without a change, after which a silent change counts as over */
#define PAUSE_LIMIT 3    /* a machine that keeps changing is reported as it is */
#define HANDOVER_MS 1000 /* for a panel to pass from one GPU to another */

static bool has_panel(const struct scanned_gpu *gpu)
{
    for (size_t i = 0; gpu && i < gpu->displays.count; i++)
        if (gpu->displays.items[i].builtin)
            return true;
    return false;
}

/* A built-in panel cannot be unplugged: if no GPU has it, it is on its way to another. */
static bool is_mid_switch(const struct scan *before, const struct scan *after)
{
    bool lost = false;
    array_each (gpu, after->gpus) {
        if (has_panel(gpu))
            return false;
        lost |= gpu->driver && has_panel(scan_gpu(before, gpu->id));
    }
    return lost && after->gpus.count > 1;
}

const struct scan *debounced_scan(struct platform *platform, struct arena *arena,
                                  const struct scan *last, enum scan_depth depth, bool announced,
                                  const char **error)
{
    const struct scan *scan = platform_scan(platform, arena, depth, error);
    bool still = !last || announced || EQUAL(scan, scan, last);
    int64_t handover_end_ms = steady_clock_ms() + HANDOVER_MS;
    for (int pauses = 0; scan;) {
        bool switching = is_mid_switch(last, scan) && steady_clock_ms() < handover_end_ms;
        if (!switching && (still || pauses++ == PAUSE_LIMIT))
            break;
        const struct scan *before = scan;
        uv_sleep(PAUSE_MS);
        scan = platform_scan(platform, arena, SCAN_ROUTINE, error);
        still = EQUAL(scan, before, scan);
    }
    return scan;
}
