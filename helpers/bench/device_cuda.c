/* The benchmark's device through the CUDA driver API, of version 4.0 or later. */
#include "helpers/bench/device.h"

#include "helpers/bench/ptx.h"
#include "helpers/cuda_driver.h"

#include <stdlib.h>

typedef uint64_t device_address;

static struct {
    int (*device)(int *device, int index);
    int (*create_context)(void **context, unsigned flags, int device);
    int (*synchronize)(void);
    int (*memory)(size_t *unused, size_t *total);
    int (*allocate)(device_address *, size_t bytes);
    int (*allocate_host)(void **, size_t bytes);
    int (*upload)(device_address to, const void *from, size_t bytes, void *stream);
    int (*download)(void *to, device_address from, size_t bytes, void *stream);
    int (*copy)(device_address to, device_address from, size_t bytes, void *stream);
    int (*load_module)(void **module, const void *text);
    int (*find_kernel)(void **kernel, void *module, const char *name);
    int (*launch)(void *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                  unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,
                  void **arguments, void **extra);
} cu;

static const struct symbol symbols[] = {
    {"cuDeviceGet", &cu.device, REQUIRED},
    {"cuCtxCreate_v2", &cu.create_context, REQUIRED},
    {"cuCtxSynchronize", &cu.synchronize, REQUIRED},
    {"cuMemGetInfo_v2", &cu.memory, REQUIRED},
    {"cuMemAlloc_v2", &cu.allocate, REQUIRED},
    {"cuMemAllocHost_v2", &cu.allocate_host, REQUIRED},
    {"cuMemcpyHtoDAsync_v2", &cu.upload, REQUIRED},
    {"cuMemcpyDtoHAsync_v2", &cu.download, REQUIRED},
    {"cuMemcpyDtoDAsync_v2", &cu.copy, REQUIRED},
    {"cuModuleLoadData", &cu.load_module, REQUIRED},
    {"cuModuleGetFunction", &cu.find_kernel, REQUIRED},
    {"cuLaunchKernel", &cu.launch, REQUIRED},
};

static void *kernels[PRECISIONS];
static void *host;
static device_address first, second;

static void build_kernels(int capability)
{
    void *module;
    char *ptx = ptx_module(capability);

    driver_require("cuModuleLoadData", cu.load_module(&module, ptx));
    free(ptx);
    driver_require("cuModuleGetFunction", cu.find_kernel(&kernels[FP32], module, "compute_f32"));
    if (capability >= FIRST_FP64_CAPABILITY)
        driver_require("cuModuleGetFunction",
                       cu.find_kernel(&kernels[FP64], module, "compute_f64"));
}

struct capacity device_open(const struct device *description)
{
    double units = number_or(description->multiprocessors, 0);
    int device, major, minor;
    size_t unused, total;
    void *context;

    driver_bind(symbols, COUNT(symbols));
    driver_require("cuDeviceGet", cu.device(&device, (int)description->index.value));
    if (units < 1 || !cuda_compute_capability(device, &major, &minor) || major < 1 || major > 99 ||
        minor < 0 || minor > 9)
        reply_error(RUNTIME_FAILED, "the driver's description of the device is impossible");
    driver_require("cuCtxCreate", cu.create_context(&context, 0, device));
    driver_require("cuMemGetInfo", cu.memory(&unused, &total));
    build_kernels(10 * major + minor);
    return (struct capacity){
        .units = (size_t)units,
        .largest_buffer = unused / 4,
        .lanes = {[FP32] = 1, [FP64] = kernels[FP64] ? 1 : 0},
    };
}

void *device_allocate(size_t bytes)
{
    driver_require("cuMemAlloc", cu.allocate(&first, bytes));
    driver_require("cuMemAlloc", cu.allocate(&second, bytes));
    driver_require("cuMemAllocHost", cu.allocate_host(&host, bytes));
    return host;
}

void device_upload(size_t bytes)
{
    driver_require("cuMemcpyHtoDAsync", cu.upload(first, host, bytes, NULL));
}

void device_copy(size_t bytes)
{
    driver_require("cuMemcpyDtoDAsync", cu.copy(second, first, bytes, NULL));
}

void device_download(size_t bytes)
{
    driver_require("cuMemcpyDtoHAsync", cu.download(host, second, bytes, NULL));
}

void device_compute(enum precision precision, size_t threads, unsigned rounds)
{
    float one_f32 = 1;
    double one_f64 = 1;
    void *one = precision == FP32 ? (void *)&one_f32 : (void *)&one_f64;
    void *arguments[] = {&first, &second, one, one, &rounds};

    driver_require("cuLaunchKernel", cu.launch(kernels[precision], (unsigned)(threads / GROUP_SIZE),
                                               1, 1, GROUP_SIZE, 1, 1, 0, NULL, arguments, NULL));
}

void device_finish(void)
{
    driver_require("cuCtxSynchronize", cu.synchronize());
}
