/* Turns processes and their descriptors into holders, with their memory and load. */
#pragma once

#include "daemon/linux/holders/processes.h"

/* One entry for each process and GPU. It shares text with the arguments. */
struct holders listing_of_holders(struct arena *arena, const struct processes *processes,
                                  const struct device_files *files);
