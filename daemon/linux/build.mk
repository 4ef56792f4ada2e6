linux_sources = \
	daemon/linux/attempt.c daemon/linux/attempt.h \
	daemon/linux/change_monitor.c daemon/linux/change_monitor.h \
	daemon/linux/discovery.c daemon/linux/discovery.h \
	daemon/linux/failures.c daemon/linux/failures.h \
	daemon/linux/files.c daemon/linux/files.h \
	daemon/linux/kernel_log.c daemon/linux/kernel_log.h \
	daemon/linux/live.c \
	daemon/linux/nvidia_module.c daemon/linux/nvidia_module.h \
	daemon/linux/parse.c daemon/linux/parse.h \
	daemon/linux/peer_rights.c \
	daemon/linux/real_files.c daemon/linux/real_files.h \
	daemon/linux/scan.c \
	daemon/linux/service.c \
	daemon/linux/snapshot_files.c daemon/linux/snapshot_files.h \
	daemon/linux/devices/devices.c daemon/linux/devices/devices.h \
	daemon/linux/devices/displays.c \
	daemon/linux/devices/drm.c \
	daemon/linux/devices/kfd.c daemon/linux/devices/kfd.h \
	daemon/linux/devices/nodes.c daemon/linux/devices/nodes.h \
	daemon/linux/devices/pci_bus.c \
	daemon/linux/devices/pci_kind.c daemon/linux/devices/pci_kind.h \
	daemon/linux/devices/soc.c \
	daemon/linux/devices/sysfs_gpu.c daemon/linux/devices/sysfs_gpu.h \
	daemon/linux/holders/budget.c daemon/linux/holders/budget.h \
	daemon/linux/holders/device_files.c daemon/linux/holders/device_files.h \
	daemon/linux/holders/fdinfo.c daemon/linux/holders/fdinfo.h \
	daemon/linux/holders/identity.c daemon/linux/holders/identity.h \
	daemon/linux/holders/kfd_jobs.c \
	daemon/linux/holders/listing.c daemon/linux/holders/listing.h \
	daemon/linux/holders/opens.c daemon/linux/holders/opens.h \
	daemon/linux/holders/pids.c daemon/linux/holders/pids.h \
	daemon/linux/holders/processes.c daemon/linux/holders/processes.h \
	daemon/linux/holders/roles.c daemon/linux/holders/roles.h \
	daemon/linux/holders/search.c daemon/linux/holders/search.h \
	daemon/linux/holders/slow_reads.c daemon/linux/holders/slow_reads.h \
	daemon/linux/holders/sysfs_files.c daemon/linux/holders/sysfs_files.h \
	daemon/linux/holders/table.c \
	daemon/linux/holders/wake_trace.c daemon/linux/holders/wake_trace.h \
	daemon/linux/holders/unit.c daemon/linux/holders/unit.h \
	daemon/linux/inspect/inspect.c \
	daemon/linux/inspect/inspect_kernel.c \
	daemon/linux/inspect/inspect_nvidia.c \
	daemon/linux/inspect/inspect_system.c daemon/linux/inspect/inspect_system.h \
	daemon/linux/names/model_family.c \
	daemon/linux/names/model_name.c daemon/linux/names/model_name.h \
	daemon/linux/names/model_table.c \
	daemon/linux/names/pci_database.c daemon/linux/names/pci_database.h \
	daemon/linux/names/pci_names.c daemon/linux/names/pci_names.h \
	daemon/linux/power/cardwire.c daemon/linux/power/cardwire.h \
	daemon/linux/power/firmware.c daemon/linux/power/firmware.h \
	daemon/linux/power/mux.c daemon/linux/power/mux.h \
	daemon/linux/power/power.c daemon/linux/power/power.h \
	daemon/linux/power/sleep.c \
	daemon/linux/power/sleep_facts.c \
	daemon/linux/power/tlp.c daemon/linux/power/tlp.h \
	daemon/linux/runtimes/libraries.c daemon/linux/runtimes/libraries.h \
	daemon/linux/runtimes/runtimes.c daemon/linux/runtimes/runtimes.h

if LINUX
bin_whichgpud_SOURCES += $(linux_sources)
bin_whichgpud_LDADD += $(UDEV_LIBS)
endif
