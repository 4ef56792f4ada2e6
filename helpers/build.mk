noinst_LIBRARIES += libprobe.a
libprobe_a_SOURCES = \
	helpers/driver.c helpers/driver.h \
	helpers/reply.c helpers/reply.h
probe_libraries = libprobe.a $(LDADD) $(DL_LIBS) -lpthread
cuda_sources = helpers/cuda_driver.c helpers/cuda_driver.h
opencl_sources = helpers/opencl_driver.c helpers/opencl_driver.h helpers/opencl_properties.c

pkglibexec_PROGRAMS += \
	libexec/whichgpu/probe-cuda libexec/whichgpu/probe-nvml libexec/whichgpu/probe-opencl

libexec_whichgpu_probe_cuda_SOURCES = helpers/probe.c $(cuda_sources)
libexec_whichgpu_probe_cuda_LDADD = $(probe_libraries)

libexec_whichgpu_probe_nvml_SOURCES = \
	helpers/nvml/card.h \
	helpers/nvml/faults.c \
	helpers/nvml/figures.c \
	helpers/nvml/library.c helpers/nvml/library.h \
	helpers/nvml/main.c \
	helpers/nvml/processes.c
libexec_whichgpu_probe_nvml_LDADD = $(probe_libraries)

libexec_whichgpu_probe_opencl_SOURCES = helpers/probe.c $(opencl_sources)
libexec_whichgpu_probe_opencl_LDADD = $(probe_libraries) $(OPENCL_LIBS)

# It takes only Vulkan's headers: the loader need not be installed.
if LINUX
pkglibexec_PROGRAMS += libexec/whichgpu/probe-vulkan
endif
libexec_whichgpu_probe_vulkan_SOURCES = helpers/probe.c \
	helpers/vulkan_driver.c helpers/vulkan_driver.h helpers/vulkan_properties.c
libexec_whichgpu_probe_vulkan_LDADD = $(probe_libraries)

# The helpers of `whichgpu bench`: the same measuring, through one API each.
pkglibexec_PROGRAMS += libexec/whichgpu/bench-cuda libexec/whichgpu/bench-opencl
bench_helper_sources = \
	helpers/bench/device.h \
	helpers/bench/figures.c \
	helpers/bench/main.c \
	helpers/bench/measure.h \
	helpers/bench/timing.c

libexec_whichgpu_bench_cuda_SOURCES = $(bench_helper_sources) $(cuda_sources) \
	helpers/bench/device_cuda.c helpers/bench/ptx.c helpers/bench/ptx.h
libexec_whichgpu_bench_cuda_LDADD = $(probe_libraries)

libexec_whichgpu_bench_opencl_SOURCES = $(bench_helper_sources) $(opencl_sources) \
	helpers/bench/device_opencl.c
libexec_whichgpu_bench_opencl_LDADD = $(probe_libraries) $(OPENCL_LIBS)
