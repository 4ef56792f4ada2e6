libclient_a_SOURCES += \
	client/doctor/absence.c \
	client/doctor/check.c client/doctor/check.h \
	client/doctor/cuda.c \
	client/doctor/cuda_library.c \
	client/doctor/device_files.c \
	client/doctor/doctor.h \
	client/doctor/flatpak.c \
	client/doctor/health.c \
	client/doctor/kernel_driver.c \
	client/doctor/nvidia_module.c \
	client/doctor/nvidia_packages.c \
	client/doctor/opencl.c \
	client/doctor/opencl_variables.c \
	client/doctor/packages.c client/doctor/packages.h \
	client/doctor/permissions.c \
	client/doctor/rules.c client/doctor/rules.h \
	client/doctor/runtimes.c \
	client/doctor/sleep.c \
	client/doctor/system.c \
	client/doctor/variables.c \
	client/doctor/vulkan.c \
	client/doctor/vulkan_variables.c \
	client/doctor/wsl.c
