#include "helpers/cuda_driver.h"

#include "protocol/pci.h"

#include <string.h>

#define DEVICE_LIMIT 1024 /* a driver that reports more is broken */

static struct {
    int (*init)(unsigned flags);
    int (*driver_version)(int *version);
    int (*count)(int *count);
    int (*device)(int *device, int index);
    int (*attribute)(int *value, int attribute, int device);
    int (*name)(char *name, int size, int device);
    int (*pci_bus_id)(char *text, int size, int device);
    int (*gpu_uuid)(unsigned char *uuid, int device);
    int (*instance_uuid)(unsigned char *uuid, int device);
    int (*memory)(size_t *bytes, int device);
    int (*old_memory)(unsigned *bytes, int device);
    int (*old_compute_capability)(int *major, int *minor, int device);
} cu;

static const struct symbol symbols[] = {
    {"cuInit", &cu.init, REQUIRED},
    {"cuDriverGetVersion", &cu.driver_version, OPTIONAL},
    {"cuDeviceGetCount", &cu.count, REQUIRED},
    {"cuDeviceGet", &cu.device, REQUIRED},
    {"cuDeviceGetAttribute", &cu.attribute, REQUIRED},
    {"cuDeviceGetName", &cu.name, REQUIRED},
    {"cuDeviceGetPCIBusId", &cu.pci_bus_id, OPTIONAL},
    {"cuDeviceGetUuid", &cu.gpu_uuid, OPTIONAL},
    {"cuDeviceGetUuid_v2", &cu.instance_uuid, OPTIONAL},
    {"cuDeviceTotalMem_v2", &cu.memory, OPTIONAL},
    {"cuDeviceTotalMem", &cu.old_memory, OPTIONAL},
    {"cuDeviceComputeCapability", &cu.old_compute_capability, OPTIONAL},
};

/* Our own texts: cuGetErrorString is missing from old drivers and refused by the stub. */
const struct error_text driver_errors[] = {
    {CUDA_OUT_OF_MEMORY, "out of memory"},
    {3, "the driver could not be initialised"},
    {CUDA_STUB_LIBRARY, "this is the toolkit's stub library, not a driver"},
    {46, "the device is busy or unavailable"},
    {CUDA_NO_DEVICE, "no device"},
    {101, "invalid device"},
    {218, "the driver could not compile the kernels"},
    {221, "the driver's PTX compiler is not installed"},
    {304, "a call to the operating system failed"},
    {702, "the display's watchdog ended a kernel"},
    {CUDA_NOT_PERMITTED, "not permitted"},
    {802, "the system is not ready; is the fabric manager running?"},
    {CUDA_DRIVER_MISMATCH, "the kernel module and the library differ in version"},
    {CUDA_COMPAT_NOT_SUPPORTED, "this GPU does not support the forward-compatibility library"},
    {999, "an unknown error in the driver"},
    {0},
};

static bool ask(int device, enum cuda_attribute attribute, int *value)
{
    return cu.attribute(value, (int)attribute, device) == CUDA_SUCCESS;
}

bool cuda_compute_capability(int device, int *major, int *minor)
{
    return (ask(device, CUDA_COMPUTE_CAPABILITY_MAJOR, major) &&
            ask(device, CUDA_COMPUTE_CAPABILITY_MINOR, minor)) ||
           (cu.old_compute_capability &&
            cu.old_compute_capability(major, minor, device) == CUDA_SUCCESS);
}

/* Each getter gives a property's value, which is unknown if the driver does not report it. */
static struct number get_number(int device, enum cuda_attribute attribute)
{
    int value;
    return number_of(ask(device, attribute, &value) ? (double)value : NAN);
}

static enum tristate get_flag(int device, enum cuda_attribute attribute)
{
    int value;
    return ask(device, attribute, &value) ? tristate_of(value != 0) : UNKNOWN;
}

static struct number get_megahertz(int device, enum cuda_attribute attribute)
{
    struct number kilohertz = get_number(device, attribute);
    int megahertz = (int)kilohertz.value / 1000;
    return (struct number){kilohertz.known, megahertz};
}

static struct numbers get_dimensions(int device, enum cuda_attribute first)
{
    struct numbers sizes = {0};
    for (unsigned axis = 0; axis < 3; axis++) {
        struct number size = get_number(device, first + axis);
        if (!size.known)
            return (struct numbers){0};
        *array_add(&reply_arena, &sizes) = size;
    }
    return sizes;
}

static enum compute_mode get_compute_mode(int device)
{
    static const enum compute_mode modes[] = {COMPUTE_MODE_DEFAULT, COMPUTE_MODE_EXCLUSIVE_THREAD,
                                              COMPUTE_MODE_PROHIBITED,
                                              COMPUTE_MODE_EXCLUSIVE_PROCESS};
    int mode;
    bool known = ask(device, CUDA_COMPUTE_MODE, &mode);
    return known && (size_t)mode < COUNT(modes) ? modes[mode] : COMPUTE_MODE_UNKNOWN;
}

static const char *get_compute_capability(int device)
{
    int major, minor;
    bool known = cuda_compute_capability(device, &major, &minor);
    return known ? arena_printf(&reply_arena, "%d.%d", major, minor) : NULL;
}

static const char *get_name(int device)
{
    char name[256] = "";
    bool known = cu.name(name, sizeof name - 1, device) == CUDA_SUCCESS;
    return known && *name ? arena_text(&reply_arena, name) : NULL;
}

static struct number get_memory(int device)
{
    size_t bytes;
    unsigned old_bytes;
    if (cu.memory)
        return number_of(cu.memory(&bytes, device) ? NAN : (double)bytes);
    return number_of(!cu.old_memory || cu.old_memory(&old_bytes, device) ? NAN : (double)old_bytes);
}

static const char *get_pci(int device)
{
    char text[32] = "";
    char address[PCI_ADDRESS_SIZE];
    int domain, bus, slot;

    if (cu.pci_bus_id && cu.pci_bus_id(text, sizeof text - 1, device) == CUDA_SUCCESS &&
        pci_address_parse(text, address))
        return arena_text(&reply_arena, address);
    if (ask(device, CUDA_PCI_DOMAIN_ID, &domain) && ask(device, CUDA_PCI_BUS_ID, &bus) &&
        ask(device, CUDA_PCI_DEVICE_ID, &slot))
        return driver_pci_address((unsigned)domain, (unsigned)bus, (unsigned)slot, 0);
    return NULL;
}

static const char *get_uuid(int device)
{
    unsigned char uuid[UUID_BYTES];
    int (*read_uuid)(unsigned char *, int) = cu.gpu_uuid ? cu.gpu_uuid : cu.instance_uuid;
    return read_uuid && !read_uuid(uuid, device) ? driver_uuid("GPU-", uuid) : NULL;
}

/* The two versions of the call differ only for a MIG partition. */
static const char *get_instance_uuid(int device)
{
    unsigned char gpu[UUID_BYTES], instance[UUID_BYTES];
    if (!cu.gpu_uuid || !cu.instance_uuid || cu.gpu_uuid(gpu, device) ||
        cu.instance_uuid(instance, device) || memcmp(gpu, instance, UUID_BYTES) == 0)
        return NULL;
    return driver_uuid("MIG-", instance);
}

static struct probed_device describe(int index)
{
    int device;
    if (cu.device(&device, index) != CUDA_SUCCESS)
        return (struct probed_device){0};
    struct device properties = {
        .name = get_name(device),
        .uuid = get_uuid(device),
        .compute_capability = get_compute_capability(device),
        .multiprocessors = get_number(device, CUDA_MULTIPROCESSOR_COUNT),
        .clock_mhz = get_megahertz(device, CUDA_CLOCK_RATE),
        .memory_bytes = get_memory(device),
        .integrated = get_flag(device, CUDA_INTEGRATED),
        .concurrent_copy = get_flag(device, CUDA_GPU_OVERLAP),
        .maps_host_memory = get_flag(device, CUDA_CAN_MAP_HOST_MEMORY),
        .kernel_timeout = get_flag(device, CUDA_KERNEL_EXEC_TIMEOUT),
        .ecc = get_flag(device, CUDA_ECC_ENABLED),
        .compute_mode = get_compute_mode(device),
        .constant_memory_bytes = get_number(device, CUDA_TOTAL_CONSTANT_MEMORY),
        .shared_memory_per_block_bytes = get_number(device, CUDA_MAX_SHARED_MEMORY_PER_BLOCK),
        .registers_per_block = get_number(device, CUDA_MAX_REGISTERS_PER_BLOCK),
        .warp_size = get_number(device, CUDA_WARP_SIZE),
        .max_threads_per_block = get_number(device, CUDA_MAX_THREADS_PER_BLOCK),
        .max_block_size = get_dimensions(device, CUDA_MAX_BLOCK_DIM_X),
        .max_grid_size = get_dimensions(device, CUDA_MAX_GRID_DIM_X),
        .max_pitch_bytes = get_number(device, CUDA_MAX_PITCH),
        .texture_alignment_bytes = get_number(device, CUDA_TEXTURE_ALIGNMENT),
        .memory_clock_mhz = get_megahertz(device, CUDA_MEMORY_CLOCK_RATE),
        .memory_bus_bits = get_number(device, CUDA_GLOBAL_MEMORY_BUS_WIDTH),
        .l2_cache_bytes = get_number(device, CUDA_L2_CACHE_SIZE),
    };
    return (struct probed_device){properties, .pci = get_pci(device),
                                  .instance_uuid = get_instance_uuid(device)};
}

static _Noreturn void fail(struct probe_answer *reply, const char *call, int code)
{
    bool wrong_library = code == CUDA_STUB_LIBRARY || code == CUDA_DRIVER_MISMATCH ||
                         code == CUDA_COMPAT_NOT_SUPPORTED;
    const char *refused = wrong_library ? NULL : driver_refused_file(FAMILY_NVIDIA);

    reply_outcome->code = number_of(code);
    reply->denied = refused || code == CUDA_NOT_PERMITTED;
    if (refused)
        reply_error(RUNTIME_DENIED, "no permission to open %s", refused);
    driver_fail(code == CUDA_NOT_PERMITTED ? RUNTIME_DENIED : RUNTIME_FAILED, call, code);
}

void driver_list(struct probe_answer *reply, const char *library, char *const *awake)
{
    int version = 0;
    int count = 0;

    reply->api = API_CUDA;
    driver_load(library, symbols, COUNT(symbols), RUNTIME_ABSENT);
    if (cu.driver_version && cu.driver_version(&version) == CUDA_SUCCESS && version > 0)
        reply_outcome->version =
            arena_printf(&reply_arena, "%d.%d", version / 1000, version % 1000 / 10);

    reply_postpone_unless_awake(awake);
    int code = cu.init(0);
    if (code == CUDA_NO_DEVICE)
        return;
    if (code != CUDA_SUCCESS)
        fail(reply, "cuInit", code);
    code = cu.count(&count);
    if (code != CUDA_SUCCESS)
        fail(reply, "cuDeviceGetCount", code);
    if (count < 0 || count > DEVICE_LIMIT)
        reply_error(RUNTIME_FAILED, "the driver reports %d devices", count);
    for (int index = 0; index < count; index++)
        driver_add_device(reply, describe(index));
}
