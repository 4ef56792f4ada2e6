#include "helpers/opencl_driver.h"

#include <string.h>

#define TEXT_LIMIT 65536

/* Queries from extensions, which not every system's headers have. */
enum {
    DEVICE_UUID_KHR = 0x106a,
    DEVICE_PCI_BUS_ID_NV = 0x4008,
    DEVICE_PCI_SLOT_ID_NV = 0x4009,
    DEVICE_PCI_DOMAIN_ID_NV = 0x400a,
    DEVICE_TOPOLOGY_AMD = 0x4037,
    DEVICE_BOARD_NAME_AMD = 0x4038,
    DEVICE_PCI_BUS_INFO_KHR = 0x410f,
    TOPOLOGY_TYPE_PCIE_AMD = 1,
};

static bool ask(cl_device_id id, cl_uint name, void *value, size_t size)
{
    memset(value, 0, size);
    return clGetDeviceInfo(id, name, size, value, NULL) == CL_SUCCESS;
}

/* Drivers pad their names with spaces. */
static const char *trimmed(char *text)
{
    text = text_trim(text);
    return *text ? arena_text(&reply_arena, text) : NULL;
}

const char *opencl_platform_text(cl_platform_id platform, cl_platform_info name)
{
    char text[1024] = "";
    return clGetPlatformInfo(platform, name, sizeof text - 1, text, NULL) ? NULL : trimmed(text);
}

/* Each getter gives a property's value, which is unknown if the driver does not report it. */
static const char *get_text(cl_device_id id, cl_uint name)
{
    char text[1024] = "";
    return ask(id, name, text, sizeof text - 1) ? trimmed(text) : NULL;
}

static struct number get_uint(cl_device_id id, cl_uint name)
{
    cl_uint value;
    return number_of(ask(id, name, &value, sizeof value) ? (double)value : NAN);
}

static struct number get_ulong(cl_device_id id, cl_uint name)
{
    cl_ulong value;
    return number_of(ask(id, name, &value, sizeof value) ? (double)value : NAN);
}

static struct number get_size(cl_device_id id, cl_uint name)
{
    size_t value;
    return number_of(ask(id, name, &value, sizeof value) ? (double)value : NAN);
}

static enum tristate get_flag(cl_device_id id, cl_uint name)
{
    cl_bool value;
    return ask(id, name, &value, sizeof value) ? tristate_of(value != 0) : UNKNOWN;
}

static const char *get_vendor_id(cl_device_id id)
{
    struct number vendor = get_uint(id, CL_DEVICE_VENDOR_ID);
    return vendor.known ? arena_printf(&reply_arena, "%04x", (unsigned)vendor.value) : NULL;
}

static enum device_type get_type(cl_device_id id)
{
    static const cl_device_type bits[] = {[DEVICE_GPU] = CL_DEVICE_TYPE_GPU,
                                          [DEVICE_CPU] = CL_DEVICE_TYPE_CPU,
                                          [DEVICE_ACCELERATOR] = CL_DEVICE_TYPE_ACCELERATOR,
                                          [DEVICE_CUSTOM] = CL_DEVICE_TYPE_CUSTOM};
    cl_device_type value;

    if (ask(id, CL_DEVICE_TYPE, &value, sizeof value))
        for (enum device_type type = DEVICE_GPU; type < COUNT(bits); type++)
            if (value & bits[type])
                return type;
    return DEVICE_UNKNOWN;
}

static const char *get_uuid(cl_device_id id)
{
    unsigned char uuid[UUID_BYTES];
    return ask(id, DEVICE_UUID_KHR, uuid, sizeof uuid) ? driver_uuid("", uuid) : NULL;
}

static struct texts get_extensions(cl_device_id id)
{
    static char text[TEXT_LIMIT + 1];
    struct texts words = {.known = ask(id, CL_DEVICE_EXTENSIONS, text, TEXT_LIMIT)};
    char *rest;

    if (words.known)
        for (char *word = strtok_r(text, " \n", &rest); word; word = strtok_r(NULL, " \n", &rest))
            *array_add(&reply_arena, &words) = arena_text(&reply_arena, word);
    return words;
}

/* Before OpenCL 1.2, only the list of extensions shows it. */
static enum tristate get_fp64(cl_device_id id)
{
    cl_device_fp_config config;
    if (ask(id, CL_DEVICE_DOUBLE_FP_CONFIG, &config, sizeof config))
        return tristate_of(config != 0);
    struct texts extensions = get_extensions(id);
    return extensions.known ? tristate_of(texts_contain(extensions, "cl_khr_fp64")) : UNKNOWN;
}

/* Domain 0 would be a guess, and on some servers the address of another GPU. */
static const char *without_domain(unsigned bus, unsigned device, unsigned function)
{
    const char *whole = driver_pci_address(0, bus, device, function);
    return whole ? strchr(whole, ':') + 1 : NULL;
}

static const char *get_nvidia_pci(cl_device_id id)
{
    cl_uint domain, bus, slot;
    if (!ask(id, DEVICE_PCI_BUS_ID_NV, &bus, sizeof bus) ||
        !ask(id, DEVICE_PCI_SLOT_ID_NV, &slot, sizeof slot))
        return NULL;
    if (!ask(id, DEVICE_PCI_DOMAIN_ID_NV, &domain, sizeof domain))
        return without_domain(bus, slot, 0);
    return driver_pci_address(domain, bus, slot, 0);
}

/* AMD declares these bytes signed, which they are not, and reports no domain. */
static const char *get_amd_pci(cl_device_id id)
{
    struct {
        cl_uint type;
        unsigned char unused[17], bus, device, function;
    } topology;
    if (!ask(id, DEVICE_TOPOLOGY_AMD, &topology, sizeof topology) ||
        topology.type != TOPOLOGY_TYPE_PCIE_AMD)
        return NULL;
    return without_domain(topology.bus, topology.device, topology.function);
}

static const char *get_pci(cl_device_id id)
{
    struct {
        cl_uint domain, bus, device, function;
    } info;
    if (ask(id, DEVICE_PCI_BUS_INFO_KHR, &info, sizeof info))
        return driver_pci_address(info.domain, info.bus, info.device, info.function);
    const char *address = get_nvidia_pci(id);
    return address ? address : get_amd_pci(id);
}

struct probed_device opencl_describe(struct opencl_device device)
{
    cl_device_id id = device.id;
    struct device properties = {
        .platform = opencl_platform_text(device.platform, CL_PLATFORM_NAME),
        .platform_version = opencl_platform_text(device.platform, CL_PLATFORM_VERSION),
        .profile = get_text(id, CL_DEVICE_PROFILE),
        .name = get_text(id, CL_DEVICE_NAME),
        .board_name = get_text(id, DEVICE_BOARD_NAME_AMD),
        .type = get_type(id),
        .vendor = get_text(id, CL_DEVICE_VENDOR),
        .vendor_id = get_vendor_id(id),
        .uuid = get_uuid(id),
        .version = get_text(id, CL_DEVICE_VERSION),
        .driver_version = get_text(id, CL_DRIVER_VERSION),
        .compute_units = get_uint(id, CL_DEVICE_MAX_COMPUTE_UNITS),
        .max_work_group_size = get_size(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .clock_mhz = get_uint(id, CL_DEVICE_MAX_CLOCK_FREQUENCY),
        .memory_bytes = get_ulong(id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .local_memory_bytes = get_ulong(id, CL_DEVICE_LOCAL_MEM_SIZE),
        .cache_bytes = get_ulong(id, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
        .cache_line_bytes = get_uint(id, CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE),
        .unified_memory = get_flag(id, CL_DEVICE_HOST_UNIFIED_MEMORY),
        .available = get_flag(id, CL_DEVICE_AVAILABLE),
        .fp64 = get_fp64(id),
        .extensions = get_extensions(id),
    };
    return (struct probed_device){properties, .pci = get_pci(id)};
}
