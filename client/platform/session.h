/* What only the caller can tell of why a GPU is awake: its variables, and the tools on its PATH. */
#pragma once

#include "reasons/reasons.h"

void session_add_evidence(struct sleep_evidence *evidence);

/* For a caller that may lack the session's variables, as under sudo or ssh. */
void session_add_compositors_variables(struct arena *arena, struct sleep_evidence *evidence);
