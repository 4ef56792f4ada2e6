/* A snapshot as lines of a bug report. docs/contributing/storage.md has the format. */
#pragma once

#include "base/json.h"
#include "daemon/capture/snapshot.h"

/* Appends an object for each node and each answer to the array `lines`. */
void snapshot_write_lines(const struct snapshot *snapshot, cJSON *lines);

/* Adds one such object to the snapshot. Returns NULL, or what is wrong with it. */
const char *snapshot_read_line(struct snapshot *snapshot, const cJSON *json);
