/*
 * The children that we did not start. Those that a helper's driver leaves behind are ended, even if
 * they left its session, and every one is reaped.
 */
#pragma once

#include <uv.h>

/* Call it once, before any helper is started. */
void orphans_adopt(uv_loop_t *loop);

/* Call it when a helper has ended. The loop runs until the orphans are gone. */
void orphans_kill(void);
