libcommon_a_SOURCES += \
	protocol/access.c protocol/access.h \
	protocol/awake.c protocol/awake.h \
	protocol/charge.c protocol/charge.h \
	protocol/codec.h \
	protocol/decode.c \
	protocol/device.c protocol/device.h \
	protocol/drain.c protocol/drain.h \
	protocol/drivers.c protocol/drivers.h \
	protocol/encode.c \
	protocol/event.c protocol/event.h \
	protocol/gpu.c protocol/gpu.h \
	protocol/health.c protocol/health.h \
	protocol/holders.c protocol/holders.h \
	protocol/inspection.c protocol/inspection.h \
	protocol/limits.h \
	protocol/nvidia_faults.c protocol/nvidia_faults.h \
	protocol/os.h \
	protocol/paths.c protocol/paths.h \
	protocol/pci.c protocol/pci.h \
	protocol/probe.c protocol/probe.h \
	protocol/fact.c protocol/fact.h \
	protocol/query.c protocol/query.h \
	protocol/rpc.h \
	protocol/sample.c protocol/sample.h \
	protocol/scan.c protocol/scan.h \
	protocol/schema.c protocol/schema.h \
	protocol/selector.c protocol/selector.h \
	protocol/sleep_facts.c protocol/sleep_facts.h \
	protocol/state.c protocol/state.h \
	protocol/status.c protocol/status.h \
	protocol/timeline.c protocol/timeline.h \
	protocol/times.c protocol/times.h \
	protocol/vendors.c protocol/vendors.h \
	protocol/vulkan.c protocol/vulkan.h
if LINUX
libcommon_a_SOURCES += protocol/os_linux.c
else
libcommon_a_SOURCES += protocol/os_darwin.c
endif
dist_pkgdata_DATA += protocol/schema.json
