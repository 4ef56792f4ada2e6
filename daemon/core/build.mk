libcore_a_SOURCES = \
	daemon/core/active.c \
	daemon/core/activity.c daemon/core/activity.h \
	daemon/core/answer.c \
	daemon/core/awake.c daemon/core/awake.h \
	daemon/core/blame.c daemon/core/blame.h \
	daemon/core/cache.c daemon/core/cache.h \
	daemon/core/causes.c daemon/core/causes.h \
	daemon/core/changes.c daemon/core/changes.h \
	daemon/core/core.c daemon/core/core.h \
	daemon/core/export.c daemon/core/export.h \
	daemon/core/health.c \
	daemon/core/internal.h \
	daemon/core/inventory.c \
	daemon/core/jobs.c \
	daemon/core/join.c \
	daemon/core/measured.c \
	daemon/core/names.c \
	daemon/core/on_probe.c \
	daemon/core/on_sample.c \
	daemon/core/on_scan.c \
	daemon/core/phrases.c daemon/core/phrases.h \
	daemon/core/probing.c \
	daemon/core/properties.c \
	daemon/core/runtime.c daemon/core/runtime.h \
	daemon/core/sampling.c daemon/core/sampling.h \
	daemon/core/scan.c \
	daemon/core/sleep.c \
	daemon/core/state.c \
	daemon/core/steps.h \
	daemon/core/usage.c daemon/core/usage.h
