/* Gathers what reasons/ needs. None of it wakes a GPU. */
#pragma once

#include "client/connection/connection.h"
#include "reasons/reasons.h"

/* With `live`, the GPUs have their live figures. */
enum outcome sleep_evidence_gather(struct arena *arena, struct connection *connection, bool live,
                                   struct sleep_evidence *evidence);
