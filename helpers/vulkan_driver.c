#include "helpers/vulkan_driver.h"

#include "base/files.h"
#include "protocol/vulkan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DEVICE_LIMIT 256
#define NOWHERE "/dev/null"

PFN_vkGetInstanceProcAddr vulkan_find_function;

const struct error_text driver_errors[] = {
    {VK_ERROR_OUT_OF_HOST_MEMORY, "out of host memory"},
    {VK_ERROR_OUT_OF_DEVICE_MEMORY, "out of device memory"},
    {VK_ERROR_INITIALIZATION_FAILED, "the driver could not start"},
    {VK_ERROR_DEVICE_LOST, "the device was lost"},
    {0},
};

/* A NULL value unsets the variable. */
static const struct {
    const char *name, *value;
} environment[] = {
    /* Layers are other people's code, and some of them open every GPU. */
    {"VK_LOADER_LAYERS_DISABLE", "~all~"},
    {"VK_LOADER_LAYERS_ENABLE", NULL},
    {"VK_LOADER_LAYERS_ALLOW", NULL},
    {"VK_INSTANCE_LAYERS", NULL},

    /* Loaders before 1.3.234 cannot be told that, so they find none but those in /etc. */
    {"XDG_CONFIG_HOME", NOWHERE},
    {"XDG_CONFIG_DIRS", NOWHERE},
    {"XDG_DATA_HOME", NOWHERE},
    {"XDG_DATA_DIRS", NOWHERE},
    {"DISABLE_LAYER_NV_OPTIMUS_1", "1"},

    {"VK_LOADER_DRIVERS_SELECT", NULL},
    {"VK_LOADER_DRIVERS_DISABLE", NULL},
    {"VK_LOADER_VENDOR_ID_FILTER", NULL},
    {"VK_LOADER_DEVICE_ID_FILTER", NULL},
    {"VK_LOADER_DRIVER_ID_FILTER", NULL},

    /* A probe needs no display server, and compiles nothing. */
    {"DISPLAY", NULL},
    {"WAYLAND_DISPLAY", NULL},
    {"MESA_SHADER_CACHE_DISABLE", "true"},
};

static void isolate(const char *manifest)
{
    for (size_t i = 0; i < COUNT(environment); i++) {
        if (environment[i].value)
            setenv(environment[i].name, environment[i].value, 1);
        else
            unsetenv(environment[i].name);
    }
    setenv("VK_DRIVER_FILES", manifest, 1);
    setenv("VK_ICD_FILENAMES", manifest, 1); /* its name before 1.3.207 */
}

static const char *read_library(const char *manifest)
{
    struct buffer text = {0};
    if (!file_read(manifest, VULKAN_MANIFEST_LIMIT, &text))
        reply_error(RUNTIME_FAILED, "cannot read %s: %s", manifest, strerror(errno));
    const char *library = vulkan_manifest_parse(&reply_arena, manifest, text.data).library;
    buffer_free(&text);
    if (!library)
        reply_error(RUNTIME_FAILED, "%s names no library", manifest);
    return library;
}

/* The loader skips a broken driver silently, so we load it first, to learn why. */
static void load(const char *manifest)
{
    static void *entry_point;
    static const struct symbol loader = {"vkGetInstanceProcAddr", &vulkan_find_function, REQUIRED};
    static const struct symbol driver = {"vk_icdGetInstanceProcAddr", &entry_point, REQUIRED};

    driver_load(VULKAN_LOADER, &loader, 1, RUNTIME_ABSENT);
    *reply_outcome = (struct probe_outcome){0}; /* the reply is of the driver */
    driver_load(read_library(manifest), &driver, 1, RUNTIME_FAILED);
}

/* NULL if the driver declines, as NVIDIA's does when its GPU is not there. */
static VkInstance create_instance(void)
{
    static const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                  .pApplicationName = "whichgpu",
                                                  .apiVersion = VK_API_VERSION_1_2};
    static const VkInstanceCreateInfo settings = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                                  .pApplicationInfo = &application};
    VkInstance instance = NULL;
    VkResult code = VULKAN(NULL, vkCreateInstance)(&settings, NULL, &instance);
    if (code == VK_ERROR_INCOMPATIBLE_DRIVER)
        return NULL;
    driver_require("vkCreateInstance", code);
    return instance;
}

static uint32_t find_devices(VkInstance instance, VkPhysicalDevice devices[DEVICE_LIMIT])
{
    uint32_t count = DEVICE_LIMIT;
    VkResult code = VULKAN(instance, vkEnumeratePhysicalDevices)(instance, &count, devices);
    if (code == VK_ERROR_INITIALIZATION_FAILED) /* how the loader says that there is none */
        return 0;
    if (code == VK_INCOMPLETE)
        reply_error(RUNTIME_FAILED, "the driver reports over %d devices", DEVICE_LIMIT);
    driver_require("vkEnumeratePhysicalDevices", code);
    return count;
}

void driver_list(struct probe_answer *reply, const char *library, char *const *awake)
{
    const char *manifest = library;
    VkPhysicalDevice devices[DEVICE_LIMIT];

    reply->api = API_VULKAN;
    isolate(manifest);
    load(manifest);
    reply_postpone_unless_awake(awake);
    VkInstance instance = create_instance(); /* NVIDIA's driver opens its GPUs here, Mesa's next */
    reply_postpone_unless_awake(awake);
    uint32_t count = instance ? find_devices(instance, devices) : 0;
    for (uint32_t i = 0; i < count; i++)
        driver_add_device(reply, vulkan_describe(instance, devices[i]));
    if (count) {
        reply_outcome->platform = reply->devices.items->device.driver_name;
        reply_outcome->version = reply->devices.items->device.api_version;
    }
}
