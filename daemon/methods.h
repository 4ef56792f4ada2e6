/* The protocol's methods. */
#pragma once

#include "daemon/server/rpc.h"

extern const struct method methods[];

/* For a daemon whose first scan is late. */
extern const struct method methods_without_state[];
