/* Debounces scans: waits until a burst of changes has ended. */
#pragma once

#include "daemon/platform.h"

/*
 * A scan that does not catch the machine halfway through a change from `last`, which may be NULL.
 * If the change was `announced`, its burst of notifications has ended already. It may sleep, and
 * it fails as platform_scan does.
 */
const struct scan *debounced_scan(struct platform *platform, struct arena *arena,
                                  const struct scan *last, enum scan_depth depth, bool announced,
                                  const char **error);
