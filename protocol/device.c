#include "protocol/device.h"

#include "protocol/vendors.h"

static const char *const api_names[] = {
    [API_CUDA] = "cuda", [API_OPENCL] = "opencl", [API_VULKAN] = "vulkan"};
const struct schema api_schema = {KEYWORD_SCHEMA(api_names)};

const struct api_info apis[API_COUNT] = {
    [API_CUDA] = {"CUDA", "probe-cuda", &cuda_schema, "bench-cuda", .vendor_id = VENDOR_NVIDIA},
    [API_OPENCL] = {"OpenCL", "probe-opencl", &opencl_schema, "bench-opencl", .has_drivers = true},
    [API_VULKAN] = {"Vulkan", "probe-vulkan", &vulkan_schema, .has_drivers = true},
};

static const char *const type_names[] = {NULL, "gpu", "cpu", "accelerator", "custom"};
const struct schema device_type_schema = {KEYWORD_SCHEMA(type_names)};

static const char *const compute_mode_names[] = {NULL, "default", "exclusive-thread", "prohibited",
                                                 "exclusive-process"};
const struct schema compute_mode_schema = {KEYWORD_SCHEMA(compute_mode_names)};

static const struct field mig_instance_fields[] = {
    {FIELD(mig_instance, uuid), .presence = REQUIRED},
    {FIELD(mig_instance, index)},
    {FIELD(mig_instance, name)},
    {FIELD(mig_instance, multiprocessors)},
    {FIELD(mig_instance, memory_bytes)},
};
static const struct schema mig_instance_schema = {STRUCT_SCHEMA(mig_instance, mig_instance_fields)};

static const struct schema capability_schema = {SCHEMA_TEXT, .size = sizeof(char *),
                                                .pattern = "^\\d+\\.\\d$"};

/* The ranges are wide enough for every chip since 2006, and for many to come. */
#define MEBI 1048576.0
#define LARGEST 1e15 /* from here on cJSON prints integers inexactly */

static const struct field cuda_fields[] = {
    {FIELD(device, index), PROPERTY(NULL, 0, 1e6)},
    {FIELD(device, name), PROPERTY("Name")},
    {FIELD(device, uuid), PROPERTY("UUID")},
    {FIELD_AS("compute_capability", device, compute_capability, capability_schema, SHAPE_VALUE),
     PROPERTY("Compute capability")},
    {FIELD(device, multiprocessors), PROPERTY("Multiprocessors", 1, 8192)},
    {FIELD(device, cores), PROPERTY("Cores")},
    {FIELD(device, clock_mhz), PROPERTY("Clock", 100, 20000)},
    {FIELD(device, fp64), PROPERTY("Double precision")},
    {FIELD(device, memory_bytes), PROPERTY("Memory", 16 * MEBI, LARGEST)},
    {FIELD(device, memory_clock_mhz), PROPERTY("Memory clock", 0, 1e6)},
    {FIELD(device, memory_bus_bits), PROPERTY("Memory bus, bits", 0, 1e6)},
    {FIELD(device, ecc), PROPERTY("Error correction")},
    {FIELD(device, l2_cache_bytes), PROPERTY("L2 cache", 0, LARGEST)},
    {FIELD(device, constant_memory_bytes), PROPERTY("Constant memory", 1024, LARGEST)},
    {FIELD(device, shared_memory_per_block_bytes),
     PROPERTY("Shared memory per block", 1024, LARGEST)},
    {FIELD(device, registers_per_block), PROPERTY("Registers per block", 1024, LARGEST)},
    {FIELD(device, max_threads_per_block), PROPERTY("Threads per block", 32, 1e6)},
    {FIELD(device, warp_size), PROPERTY("Warp size", 8, 1024)},
    {FIELD(device, max_block_size), PROPERTY("Largest block", 1, LARGEST)},
    {FIELD(device, max_grid_size), PROPERTY("Largest grid", 1, LARGEST)},
    {FIELD(device, max_pitch_bytes), PROPERTY("Largest pitch", 1024, LARGEST)},
    {FIELD(device, texture_alignment_bytes), PROPERTY("Texture alignment", 1, LARGEST)},
    {FIELD(device, integrated), PROPERTY("Integrated")},
    {FIELD(device, concurrent_copy), PROPERTY("Copies while computing")},
    {FIELD(device, maps_host_memory), PROPERTY("Maps host memory")},
    {FIELD(device, kernel_timeout), PROPERTY("Kernel time limit")},
    {ENUM_FIELD(device, compute_mode, compute_mode), PROPERTY("Compute mode")},
    {FIELD(device, implausible), .presence = REQUIRED, PROPERTY("Impossible, left out")},
    {ARRAY_FIELD(device, instances, mig_instance), .presence = REQUIRED},
};
const struct schema cuda_schema = {STRUCT_SCHEMA(device, cuda_fields), TAGGED_BY(device, api),
                                   .fixed_tag = API_CUDA, .name = "cuda"};

static const struct field opencl_fields[] = {
    {FIELD(device, runtime), .presence = REQUIRED},
    {FIELD(device, index), PROPERTY(NULL, 0, 1e6)},
    {FIELD(device, ambiguous), .presence = OPTIONAL},
    {FIELD(device, platform)},
    {FIELD(device, name), PROPERTY("Name")},
    {FIELD(device, board_name), PROPERTY("Board")},
    {ENUM_FIELD(device, type, device_type), PROPERTY("Type")},
    {FIELD(device, vendor), PROPERTY("Vendor")},
    {FIELD(device, vendor_id)},
    {FIELD(device, uuid), PROPERTY("UUID")},
    {FIELD(device, version), PROPERTY("Version")},
    {FIELD(device, platform_version), PROPERTY("Platform version")},
    {FIELD(device, profile), PROPERTY("Profile")},
    {FIELD(device, driver_version), PROPERTY("Driver version")},
    {FIELD(device, available), PROPERTY("Available")},
    {FIELD(device, compute_units), PROPERTY("Compute units", 1, 1e6)},
    {FIELD(device, clock_mhz), PROPERTY("Clock", 1, 20000)},
    {FIELD(device, fp64), PROPERTY("Double precision")},
    {FIELD(device, max_work_group_size), PROPERTY("Largest work-group", 1, LARGEST)},
    {FIELD(device, memory_bytes), PROPERTY("Memory", 1, LARGEST)},
    {FIELD(device, unified_memory), PROPERTY("Shares host memory")},
    {FIELD(device, local_memory_bytes), PROPERTY("Local memory", 0, LARGEST)},
    {FIELD(device, cache_bytes), PROPERTY("Cache", 0, LARGEST)},
    {FIELD(device, cache_line_bytes), PROPERTY("Cache line", 0, LARGEST)},
    {FIELD(device, extensions), PROPERTY("Extensions")},
};
const struct schema opencl_schema = {STRUCT_SCHEMA(device, opencl_fields), TAGGED_BY(device, api),
                                     .fixed_tag = API_OPENCL, .name = "opencl"};

static const struct field vulkan_fields[] = {
    {FIELD(device, runtime), .presence = REQUIRED},
    {FIELD(device, index), PROPERTY(NULL, 0, 1e6)},
    {FIELD(device, name), PROPERTY("Name")},
    {ENUM_FIELD(device, type, device_type), PROPERTY("Type")},
    {FIELD(device, integrated), PROPERTY("Integrated")},
    {FIELD(device, vendor_id)},
    {FIELD(device, device_id)},
    {FIELD(device, uuid), PROPERTY("UUID")},
    {FIELD(device, api_version), PROPERTY("Version")},
    {FIELD(device, driver_name), PROPERTY("Driver")},
    {FIELD(device, driver_version), PROPERTY("Driver version")},
    {FIELD(device, driver_info), PROPERTY("Driver details")},
    {FIELD(device, fp64), PROPERTY("Double precision")},
    {FIELD(device, memory_bytes), PROPERTY("Memory", 1, LARGEST)},
    {FIELD(device, extensions), PROPERTY("Extensions")},
};
const struct schema vulkan_schema = {STRUCT_SCHEMA(device, vulkan_fields), TAGGED_BY(device, api),
                                     .fixed_tag = API_VULKAN, .name = "vulkan"};

static const struct field device_fields[] = {
    {.schema = &cuda_schema, .shape = SHAPE_MERGED, .only = BIT(API_CUDA)},
    {FIELD(device, runtime), .only = BIT(API_CUDA)},
    {.schema = &opencl_schema, .shape = SHAPE_MERGED, .only = BIT(API_OPENCL)},
    {.schema = &vulkan_schema, .shape = SHAPE_MERGED, .only = BIT(API_VULKAN)},
};
const struct schema device_schema = {STRUCT_SCHEMA(device, device_fields), TAGGED_BY(device, api)};

bool device_clock_varies(const struct device *device)
{
    return text_equal(device->platform, "Apple") && device->type == DEVICE_GPU &&
           text_equal(vendor_id_from_name(device->vendor), VENDOR_AMD);
}
