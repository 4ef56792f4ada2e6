#include "helpers/vulkan_driver.h"

#include "protocol/vendors.h"

#include <stdlib.h>
#include <string.h>

#define EXTENSION_LIMIT 2048

/* What a device does not support stays zeroed. */
struct answers {
    VkPhysicalDeviceProperties2 general;
    VkPhysicalDeviceIDProperties ids;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci;
    VkPhysicalDeviceDrmPropertiesEXT drm;
};

/* A driver may fill the whole array, without a NUL. */
#define TEXT_OF(array) text_of(array, sizeof(array))

static const char *text_of(const char *bytes, size_t room)
{
    char *text = text_trim(arena_printf(&reply_arena, "%.*s", (int)room, bytes));
    return *text ? text : NULL;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorted, because a new order is no change. */
static struct texts get_extensions(VkInstance instance, VkPhysicalDevice device)
{
    static VkExtensionProperties listed[EXTENSION_LIMIT];
    uint32_t count = EXTENSION_LIMIT;
    VkResult code =
        VULKAN(instance, vkEnumerateDeviceExtensionProperties)(device, NULL, &count, listed);
    struct texts names = {.known = code == VK_SUCCESS};
    for (uint32_t i = 0; names.known && i < count && i < EXTENSION_LIMIT; i++) {
        const char *name = TEXT_OF(listed[i].extensionName);
        if (name)
            *array_add(&reply_arena, &names) = name;
    }
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_texts);
    return names;
}

static void ask_also(struct answers *answers, void *part, VkStructureType type)
{
    VkBaseOutStructure header = {type, answers->general.pNext};
    memcpy(part, &header, sizeof header);
    answers->general.pNext = part;
}

static void ask(VkInstance instance, VkPhysicalDevice device, struct texts extensions,
                struct answers *answers)
{
    VULKAN(instance, vkGetPhysicalDeviceProperties)(device, &answers->general.properties);
    uint32_t version = answers->general.properties.apiVersion;
    if (version < VK_API_VERSION_1_1)
        return;

    answers->general.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2;
    ask_also(answers, &answers->ids, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
    if (version >= VK_API_VERSION_1_2 || texts_contain(extensions, "VK_KHR_driver_properties"))
        ask_also(answers, &answers->driver, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    if (texts_contain(extensions, "VK_EXT_pci_bus_info"))
        ask_also(answers, &answers->pci,
                 VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT);
    if (texts_contain(extensions, "VK_EXT_physical_device_drm"))
        ask_also(answers, &answers->drm, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRM_PROPERTIES_EXT);
    VULKAN(instance, vkGetPhysicalDeviceProperties2)(device, &answers->general);
}

/* Heaps can overlap, as NVIDIA's window for the CPU does, so their sum would be too much. */
static struct number get_largest_local_heap(VkInstance instance, VkPhysicalDevice device)
{
    VkPhysicalDeviceMemoryProperties memory = {0};
    VkDeviceSize largest = 0;
    VULKAN(instance, vkGetPhysicalDeviceMemoryProperties)(device, &memory);
    for (uint32_t i = 0; i < memory.memoryHeapCount && i < VK_MAX_MEMORY_HEAPS; i++) {
        VkMemoryHeap heap = memory.memoryHeaps[i];
        if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT && heap.size > largest)
            largest = heap.size;
    }
    return number_of(largest ? (double)largest : NAN);
}

static enum tristate get_fp64(VkInstance instance, VkPhysicalDevice device)
{
    VkPhysicalDeviceFeatures features = {0};
    VULKAN(instance, vkGetPhysicalDeviceFeatures)(device, &features);
    return tristate_of(features.shaderFloat64);
}

static const char *version_text(uint32_t version)
{
    return arena_printf(&reply_arena, "%u.%u.%u", VK_VERSION_MAJOR(version),
                        VK_VERSION_MINOR(version), VK_VERSION_PATCH(version));
}

/* NVIDIA's own driver packs four numbers. Mesa's for the same GPUs uses the usual three. */
static const char *driver_version_text(const struct answers *answers, const char *vendor_id)
{
    uint32_t version = answers->general.properties.driverVersion;
    VkDriverId driver = answers->driver.driverID;
    if (driver ? driver != VK_DRIVER_ID_NVIDIA_PROPRIETARY : !text_equal(vendor_id, VENDOR_NVIDIA))
        return version_text(version);
    return arena_printf(&reply_arena, "%u.%u.%u.%u", version >> 22, version >> 14 & 0xff,
                        version >> 6 & 0xff, version & 0x3f);
}

/* The card node of a system on a chip may be its display controller's, so it comes second. */
static const char *node_name(const VkPhysicalDeviceDrmPropertiesEXT *drm)
{
    if (drm->hasRender)
        return arena_printf(&reply_arena, "renderD%jd", (intmax_t)drm->renderMinor);
    return drm->hasPrimary ? arena_printf(&reply_arena, "card%jd", (intmax_t)drm->primaryMinor)
                           : NULL;
}

static void set_type(struct device *facts, VkPhysicalDeviceType type)
{
    if (type == VK_PHYSICAL_DEVICE_TYPE_CPU)
        facts->type = DEVICE_CPU;
    else if (type != VK_PHYSICAL_DEVICE_TYPE_OTHER)
        facts->type = DEVICE_GPU;
    if (type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU)
        facts->integrated = YES;
    else if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
        facts->integrated = NO;
}

struct probed_device vulkan_describe(VkInstance instance, VkPhysicalDevice device)
{
    struct answers answers = {0};
    struct texts extensions = get_extensions(instance, device);
    ask(instance, device, extensions, &answers);

    const VkPhysicalDeviceProperties *general = &answers.general.properties;
    const char *vendor_id = arena_printf(&reply_arena, "%04x", general->vendorID);
    struct probed_device probed = {
        .device = {.name = TEXT_OF(general->deviceName),
                   .vendor_id = vendor_id,
                   .device_id = arena_printf(&reply_arena, "%04x", general->deviceID),
                   .uuid = driver_uuid("", answers.ids.deviceUUID),
                   .api_version = version_text(general->apiVersion),
                   .driver_name = TEXT_OF(answers.driver.driverName),
                   .driver_version = driver_version_text(&answers, vendor_id),
                   .driver_info = TEXT_OF(answers.driver.driverInfo),
                   .memory_bytes = get_largest_local_heap(instance, device),
                   .fp64 = get_fp64(instance, device),
                   .extensions = extensions},
        .drm_node = node_name(&answers.drm),
    };
    set_type(&probed.device, general->deviceType);
    if (answers.pci.sType)
        probed.pci = driver_pci_address(answers.pci.pciDomain, answers.pci.pciBus,
                                        answers.pci.pciDevice, answers.pci.pciFunction);
    return probed;
}
