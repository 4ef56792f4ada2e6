/* Finds shared libraries as the dynamic loader would, without loading them. */
#pragma once

#include "daemon/linux/discovery.h"
#include "daemon/linux/files.h"

#define CUDA_LIBRARY "libcuda.so.1"

/* The parts of a variable such as LD_LIBRARY_PATH. */
struct texts search_path_split(struct arena *arena, const char *variable);

/* The folders that the loader tries when its cache has no answer. */
struct texts library_system_folders(struct arena *arena);

/* What dlopen(name) would load; NULL if nothing. Every path tried becomes a dependency. */
const char *library_find(const char *name, struct discovery *discovery);

/* The same, for a program without LD_LIBRARY_PATH. */
const char *library_find_by_default(const char *name, struct discovery *discovery);
