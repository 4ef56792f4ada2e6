/* Where reports come from: the scanner, the holder watch, the probes and the sampler; or a
 * recording. */
#pragma once

#include "daemon/sources/holder_watch.h"
#include "daemon/sources/replay.h"
#include "daemon/sources/sampler.h"
#include "daemon/sources/scanner.h"
#include "daemon/sources/scheduler.h"

struct sources {
    bool replaying;
    struct scanner scanner;
    struct holder_watch holders;
    struct scheduler scheduler;
    struct sampler sampler;
    struct replay replay;
};
