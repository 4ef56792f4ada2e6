/* Decides when to read the battery. That is a firmware call, so it is made seldom. */
#pragma once

#include "daemon/platform.h"
#include "protocol/drain.h"

/* Zeroed, it has seen nothing. */
struct drain_meter {
    int steady_scans; /* on battery, since the last reading or since a GPU woke or slept */
    bool has_read;    /* since that */
};

/* Call it before each scan. Unknown if it is not time for a reading, or an event is waiting. */
struct number drain_meter_read(struct drain_meter *meter, struct platform *platform, bool hurried);

/*
 * Call it after every scan, with what was read before it. `disturbed` says that the GPUs may not
 * have stayed as they were since the last. Returns the reading if it counts, else NULL.
 */
const struct drain *drain_meter_note(struct drain_meter *meter, struct arena *arena,
                                     const struct scan *scan, struct number watts, bool disturbed);
