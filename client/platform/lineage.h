/*
 * Which claim a process was started under. A command gets a mark, the id of its claim, and every
 * process that it starts inherits that. Only Linux can tell another process's mark.
 */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define CLAIM_VARIABLE "WHICHGPU_CLAIM"

/* `id` is 13 hexadecimal digits, and the first is 1. */
void lineage_set_mark(const char *id);

/* False if the process cannot be seen. Otherwise `id` is its mark, or NULL. */
bool lineage_read_mark(struct arena *arena, pid_t pid, const char **id);

/* For lineage_find_marked. */
uint64_t lineage_start_time(pid_t pid);

/* A running process with this mark, or 0. None started before `start_time`. */
pid_t lineage_find_marked(const char *id, uint64_t start_time);

/* A descriptor that becomes readable when the process ends, or -1 if the system has none. */
int lineage_watch(pid_t pid);

bool lineage_is_running(pid_t pid);
bool lineage_is_suspended(pid_t pid);

/* Equal for processes to which a pid means the same. */
int64_t lineage_pid_namespace(void);
