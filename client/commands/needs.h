/* The flags that say what a job needs. */
#pragma once

#include "client/arguments/arguments.h"
#include "client/choose/candidate.h"

extern const struct flag needs_flags[];

/* Fails as bad usage. */
struct needs needs_parse(const struct arguments *arguments);
