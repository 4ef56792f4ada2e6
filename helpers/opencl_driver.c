#include "helpers/opencl_driver.h"

#include <stdlib.h>

#define PLATFORM_LIMIT 16
#define PLATFORM_NOT_FOUND_KHR (-1001)

struct opencl_device opencl_devices[OPENCL_DEVICE_LIMIT];

const struct error_text driver_errors[] = {
    {CL_DEVICE_NOT_AVAILABLE, "the device is not available"},
    {CL_COMPILER_NOT_AVAILABLE, "the driver has no compiler"},
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, "out of device memory"},
    {CL_OUT_OF_RESOURCES, "out of resources"},
    {CL_OUT_OF_HOST_MEMORY, "out of host memory"},
    {CL_BUILD_PROGRAM_FAILURE, "the driver could not compile the kernels"},
    {0},
};

/*
 * ocl-icd takes a library in OCL_ICD_VENDORS. Khronos's loader takes it in OCL_ICD_FILENAMES, and
 * finds no folder to add in the other. macOS has no loader, and reads neither.
 * Loaders skip a broken driver silently, so we load it first, to learn why.
 */
static void isolate(const char *library)
{
    static void *entry_point;
    static const struct symbol icd = {"clGetExtensionFunctionAddress", &entry_point, REQUIRED};

    setenv("OCL_ICD_VENDORS", library, 1);
    setenv("OCL_ICD_FILENAMES", library, 1);
    driver_load(library, &icd, 1, RUNTIME_FAILED);
}

/* Stores the devices after the first `total`, and returns how many it stored. */
static size_t find_devices(cl_platform_id platform, size_t total)
{
    cl_device_id ids[OPENCL_DEVICE_LIMIT];
    cl_uint count = 0;

    cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, COUNT(ids), ids, &count);
    if (code == CL_DEVICE_NOT_FOUND)
        return 0;
    driver_require("clGetDeviceIDs", code);
    if (count > OPENCL_DEVICE_LIMIT - total)
        reply_error(RUNTIME_FAILED, "the driver reports over %d devices", OPENCL_DEVICE_LIMIT);
    for (cl_uint i = 0; i < count; i++)
        opencl_devices[total + i] = (struct opencl_device){platform, ids[i]};
    return count;
}

void driver_list(struct probe_answer *reply, const char *library, char *const *awake)
{
    cl_platform_id platforms[PLATFORM_LIMIT];
    cl_uint count = 0;
    size_t total = 0;

    reply->api = API_OPENCL;
    isolate(library);
    reply_postpone_unless_awake(awake);
    cl_int code = clGetPlatformIDs(COUNT(platforms), platforms, &count);
    if (code == PLATFORM_NOT_FOUND_KHR) /* how most drivers say that their GPU is not there */
        return;
    driver_require("clGetPlatformIDs", code);

    if (count) {
        reply_outcome->platform = opencl_platform_text(platforms[0], CL_PLATFORM_NAME);
        reply_outcome->version = opencl_platform_text(platforms[0], CL_PLATFORM_VERSION);
    }
    for (size_t i = 0; i < count && i < COUNT(platforms); i++)
        total += find_devices(platforms[i], total);
    for (size_t i = 0; i < total; i++)
        driver_add_device(reply, opencl_describe(opencl_devices[i]));
}
