/* What `who --claims` prints: a row for each claimed device, and then for each waiter, in order. */
#pragma once

#include "client/platform/claims.h"

void claims_print(struct arena *arena, const struct claims *claims, bool as_json);
