/* One OpenCL driver, alone behind the system's loader, and its devices. */
#pragma once

#include "helpers/driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_SILENCE_DEPRECATION
#if __has_include(<OpenCL/opencl.h>)
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif

#define OPENCL_DEVICE_LIMIT 256

/* What driver_list found, in the order of the reply. */
extern struct opencl_device {
    cl_platform_id platform;
    cl_device_id id;
} opencl_devices[OPENCL_DEVICE_LIMIT];

#define CL_REQUIRE(function, ...) driver_require(#function, function(__VA_ARGS__))

/* Everything known of a device, as docs/contributing/facts.md gives it. */
struct probed_device opencl_describe(struct opencl_device device);

/* A platform's text property; NULL if it does not report it. */
const char *opencl_platform_text(cl_platform_id platform, cl_platform_info name);
