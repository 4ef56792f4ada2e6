/* The parts of an inspection that are about the system, and not about its libraries. */
#pragma once

#include "protocol/inspection.h"
#include "protocol/scan.h"

/* Its distribution, its device files, and whether it is a container, WSL or a fixed image. */
void inspect_system(struct arena *arena, const struct scan *scan, struct inspection *found);

/* The running kernel, and any setting that keeps a driver from loading or a card off the bus. */
void inspect_kernel(struct arena *arena, const struct scan *scan, struct inspection *found);

/* NVIDIA's kernel module, its packages and its fabric manager. */
void inspect_nvidia(struct arena *arena, const struct scan *scan, struct inspection *found);
