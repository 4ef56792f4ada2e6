/* The method `timeline`. */
#pragma once

#include "daemon/pipeline.h"
#include "daemon/server/rpc.h"

/* It has an archive of its own, so that no page of events waits behind a long timeline. */
void timeline_init_archive(struct archive *archive, struct pipeline *pipeline);

void timeline_ask(struct archive *archive, struct call *call);
