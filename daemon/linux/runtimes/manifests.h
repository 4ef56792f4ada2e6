/* The manifests of the Vulkan drivers that the loader would find. */
#pragma once

#include "daemon/linux/discovery.h"
#include "protocol/vulkan.h"

/* In the loader's order, with absolute paths. Each names a library. */
struct vulkan_manifests manifests_discover(struct discovery *discovery);
