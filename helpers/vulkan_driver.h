/* One Vulkan driver, alone behind the system's loader, and its devices. */
#pragma once

#include "helpers/driver.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

/* The loader is optional, so its functions are looked up at run time. */
extern PFN_vkGetInstanceProcAddr vulkan_find_function;
#define VULKAN(instance, function) ((PFN_##function)vulkan_find_function(instance, #function))

/* Everything known of a device, as docs/contributing/facts.md gives it. */
struct probed_device vulkan_describe(VkInstance instance, VkPhysicalDevice device);
