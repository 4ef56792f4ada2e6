/* The Slurm job, container or service that a process is in, from the names of its control groups.
 */
#pragma once

#include "daemon/linux/files.h"

/* Such as "slurm:4711", "docker:3f2a9c1b04de" or "ollama.service"; empty if it is in none. */
struct short_text unit_read(int64_t pid);
