/*
 * A claim's keeper: a detached process that holds it while this one lives, whatever that executes
 * or closes, and then for a while if it has left other processes behind.
 */
#pragma once

#include "client/platform/claims.h"

/* Also marks this process as the claim's. False if the keeper could not be started. */
bool keeper_start(const struct claim_file *file);
