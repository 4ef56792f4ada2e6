/* The benchmark's device through OpenCL, of version 1.0 or later. */
#include "helpers/bench/device.h"

#include "base/buffer.h"
#include "helpers/opencl_driver.h"
#include "protocol/limits.h"

#include <stdlib.h>

#define CPU_BUFFER (128 * MIB) /* larger than its caches, yet quick to allocate */
#define WIDEST_VECTOR 16

struct kernel {
    cl_kernel id;
    size_t group_size;
};

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static struct kernel copy_kernel, compute_kernels[PRECISIONS];
static void *host;
static cl_mem first, second;

/* A CPU reaches its peak only on vectors. A GPU says 1. */
static unsigned vector_width(cl_device_info query)
{
    cl_uint width = 1;
    clGetDeviceInfo(device, query, sizeof width, &width, NULL);
    return width >= 1 && width <= WIDEST_VECTOR && (width & (width - 1)) == 0 ? width : 1;
}

static void add_compute_source(struct buffer *source, const char *scalar, unsigned lanes)
{
    char *vector = xasprintf(lanes > 1 ? "%s%u" : "%s", scalar, lanes);

    buffer_printf(source,
                  "__kernel void compute_%s(__global const %s *first, __global %s *second,\n"
                  "                         %s a, %s b, uint rounds)\n"
                  "{\n"
                  "%s x0 = first[get_global_id(0)];\n",
                  scalar, vector, vector, scalar, scalar, vector);
    for (int chain = 1; chain < CHAINS; chain++)
        buffer_printf(source, "%s x%d = x%d + b;\n", vector, chain, chain - 1);
    buffer_add_text(source, "do {\n");
    for (int i = 0; i < STEPS * CHAINS; i++)
        buffer_printf(source, "x%d = x%d * a + b;\n", i % CHAINS, i % CHAINS);
    buffer_add_text(source, "} while (--rounds);\nsecond[get_global_id(0)] = x0");
    for (int chain = 1; chain < CHAINS; chain++)
        buffer_printf(source, " + x%d", chain);
    buffer_add_text(source, ";\n}\n");
    free(vector);
}

/* Copying is a kernel too: some drivers give clEnqueueCopyBuffer to one core or a slow engine. */
static char *write_source(const unsigned lanes[PRECISIONS])
{
    struct buffer source = {0};

    buffer_add_text(&source, "#pragma OPENCL FP_CONTRACT ON\n"
                             "__kernel void copy(__global const uint4 *first,\n"
                             "                   __global uint4 *second)\n"
                             "{\n"
                             "second[get_global_id(0)] = first[get_global_id(0)];\n"
                             "}\n");
    add_compute_source(&source, "float", lanes[FP32]);
    if (lanes[FP64]) {
        buffer_add_text(&source, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
        add_compute_source(&source, "double", lanes[FP64]);
    }
    return buffer_finish(&source);
}

static struct kernel find_kernel(cl_program program, const char *name)
{
    cl_int code;
    size_t largest_group;
    struct kernel kernel = {clCreateKernel(program, name, &code), GROUP_SIZE};

    driver_require("clCreateKernel", code);
    CL_REQUIRE(clGetKernelWorkGroupInfo, kernel.id, device, CL_KERNEL_WORK_GROUP_SIZE,
               sizeof largest_group, &largest_group, NULL);
    while (kernel.group_size > largest_group && kernel.group_size > 1)
        kernel.group_size /= 2;
    return kernel;
}

static void build_kernels(const unsigned lanes[PRECISIONS])
{
    cl_int code;
    char *source = write_source(lanes);
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, &code);

    free(source);
    driver_require("clCreateProgramWithSource", code);
    CL_REQUIRE(clBuildProgram, program, 1, &device, "", NULL, NULL);
    copy_kernel = find_kernel(program, "copy");
    compute_kernels[FP32] = find_kernel(program, "compute_float");
    if (lanes[FP64])
        compute_kernels[FP64] = find_kernel(program, "compute_double");
}

/* OpenCL does not tell how much memory is free. Any device can allocate a quarter at once. */
static size_t largest_buffer(const struct device *description)
{
    size_t bytes = (size_t)(number_or(description->memory_bytes, 0) / 8);
    return description->type == DEVICE_CPU && bytes > CPU_BUFFER ? CPU_BUFFER : bytes;
}

struct capacity device_open(const struct device *description)
{
    struct opencl_device chosen = opencl_devices[(size_t)description->index.value];
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)chosen.platform, 0};
    struct capacity opened = {
        .units = (size_t)number_or(description->compute_units, 0),
        .largest_buffer = largest_buffer(description),
    };
    cl_int code;

    if (!opened.units)
        reply_error(RUNTIME_FAILED, "the driver's description of the device is impossible");
    device = chosen.id;
    context = clCreateContext(properties, 1, &device, NULL, NULL, &code);
    driver_require("clCreateContext", code);
    queue = clCreateCommandQueue(context, device, 0, &code);
    driver_require("clCreateCommandQueue", code);

    opened.lanes[FP32] = vector_width(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT);
    if (description->fp64 == YES)
        opened.lanes[FP64] = vector_width(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE);
    build_kernels(opened.lanes);
    return opened;
}

static cl_mem create_buffer(cl_mem_flags flags, size_t bytes)
{
    cl_int code;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | flags, bytes, NULL, &code);
    driver_require("clCreateBuffer", code);
    return buffer;
}

/* Mapping a buffer that the driver allocated is how OpenCL hands out page-locked memory. */
void *device_allocate(size_t bytes)
{
    cl_int code;

    first = create_buffer(0, bytes);
    second = create_buffer(0, bytes);
    host = clEnqueueMapBuffer(queue, create_buffer(CL_MEM_ALLOC_HOST_PTR, bytes), CL_TRUE,
                              CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL, &code);
    driver_require("clEnqueueMapBuffer", code);
    return host;
}

static void launch(struct kernel kernel, size_t threads)
{
    CL_REQUIRE(clSetKernelArg, kernel.id, 0, sizeof(cl_mem), &first);
    CL_REQUIRE(clSetKernelArg, kernel.id, 1, sizeof(cl_mem), &second);
    CL_REQUIRE(clEnqueueNDRangeKernel, queue, kernel.id, 1, NULL, &threads, &kernel.group_size, 0,
               NULL, NULL);
}

void device_upload(size_t bytes)
{
    CL_REQUIRE(clEnqueueWriteBuffer, queue, first, CL_FALSE, 0, bytes, host, 0, NULL, NULL);
}

void device_copy(size_t bytes)
{
    launch(copy_kernel, bytes / sizeof(cl_uint4));
}

void device_download(size_t bytes)
{
    CL_REQUIRE(clEnqueueReadBuffer, queue, second, CL_FALSE, 0, bytes, host, 0, NULL, NULL);
}

void device_compute(enum precision precision, size_t threads, unsigned rounds)
{
    struct kernel kernel = compute_kernels[precision];
    cl_float one_f32 = 1;
    cl_double one_f64 = 1;
    const void *one = precision == FP32 ? (void *)&one_f32 : (void *)&one_f64;
    size_t size = precision == FP32 ? sizeof one_f32 : sizeof one_f64;

    CL_REQUIRE(clSetKernelArg, kernel.id, 2, size, one);
    CL_REQUIRE(clSetKernelArg, kernel.id, 3, size, one);
    CL_REQUIRE(clSetKernelArg, kernel.id, 4, sizeof rounds, &rounds);
    launch(kernel, threads);
}

void device_finish(void)
{
    CL_REQUIRE(clFinish, queue);
}
