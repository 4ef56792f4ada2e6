/*
 * What the benchmark asks of an API. bench-cuda and bench-opencl are main.c linked with one
 * implementation each. Any failure ends the reply.
 *
 * There are three buffers of one size: `host`, page-locked, and `first` and `second` on the device.
 */
#pragma once

#include "helpers/driver.h"

/*
 * The arithmetic kernel starts CHAINS values at first[i] + 0, 1, 2..., takes each through
 * x = x * 1 + 1 STEPS times per round, and stores their sum in second[i]. The ones are arguments,
 * so no compiler can fold them. The chains are independent, which keeps the pipelines full.
 */
#define CHAINS 8
#define STEPS 32

#define GROUP_SIZE 256        /* threads that run together */
#define THREADS_PER_UNIT 8192 /* several times what a multiprocessor holds at once */

enum precision { FP32, FP64, PRECISIONS };

struct capacity {
    size_t units;               /* multiprocessors or compute units */
    size_t largest_buffer;      /* that leaves the device room for its other work */
    unsigned lanes[PRECISIONS]; /* numbers per thread; 0 if it lacks that precision */
};

/* Opens a device that driver_list found, and builds its kernels. */
struct capacity device_open(const struct device *description);

/* Makes the buffers, and returns `host`. */
void *device_allocate(size_t bytes);

/* These may return before the work is done. */
void device_upload(size_t bytes);   /* host to first */
void device_copy(size_t bytes);     /* first to second */
void device_download(size_t bytes); /* second to host */
void device_compute(enum precision precision, size_t threads, unsigned rounds);

void device_finish(void);
