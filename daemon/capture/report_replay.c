#include "daemon/capture/report_replay.h"

#include "daemon/capture/bug_report.h"
#include "daemon/platform.h"

/* The core compares each GPU with every runtime, and with every pair of devices. */
#define GPU_LIMIT 128
#define PAIR_LIMIT 4096

static const char *size_error(const struct scan *scan, const struct core_export *exported)
{
    size_t count = scan->runtimes.count;
    array_each (runtime, exported->cache.runtimes)
        count += runtime->devices.count;
    if (scan->gpus.count > GPU_LIMIT)
        return "it has over 128 GPUs, the most that a report may have";
    if (scan->gpus.count * count > PAIR_LIMIT)
        return "its GPUs times its runtimes and devices are over 4,096, the most for a report";
    return NULL;
}

static const struct scan *scan_snapshot(struct bug_report *report, const char **error)
{
    struct arena *arena = &report->snapshot.arena;
    const struct scan *scan = NULL;
    snapshot_use(&report->snapshot);
    if (text_equal(report->os, MAC_OS))
        scan = platform_replay_mac(arena, error);
    else if (text_equal(report->os, platform_os))
        scan = platform_scan_anew(arena, error);
    else
        *error = arena_printf(arena, "its \"os\" is %s, whose code this build lacks", report->os);
    snapshot_use(NULL);
    if (snapshot_error(&report->snapshot))
        *error = snapshot_error(&report->snapshot);
    else if (scan)
        *error = size_error(scan, report->exported);
    return *error ? NULL : scan;
}

struct core *report_replay(const char *text, size_t length, const char *path, char **error)
{
    struct bug_report report = {0};
    const char *reason = NULL;
    *error = bug_report_read(&report, text, length, path);
    const struct scan *scan = *error ? NULL : scan_snapshot(&report, &reason);
    if (!scan && !*error)
        *error = xasprintf("%s: its machine cannot be scanned: %s", path, reason);
    struct core *core = scan ? core_rebuild(report.exported, scan) : NULL;
    snapshot_free(&report.snapshot);
    return core;
}
