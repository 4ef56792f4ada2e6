libcore_a_SOURCES = \
	daemon/core/account.c daemon/core/account.h \
	daemon/core/active.c \
	daemon/core/answer.c \
	daemon/core/awake.c daemon/core/awake.h \
	daemon/core/blame.c \
	daemon/core/busy.c \
	daemon/core/cache.c daemon/core/cache.h \
	daemon/core/causes.c daemon/core/causes.h \
	daemon/core/changes.c \
	daemon/core/charges.c \
	daemon/core/core.c daemon/core/core.h \
	daemon/core/derive.c \
	daemon/core/export.c daemon/core/export.h \
	daemon/core/faults.c \
	daemon/core/health.c \
	daemon/core/holders.c \
	daemon/core/internal.h \
	daemon/core/inventory.c \
	daemon/core/jobs.c \
	daemon/core/join.c \
	daemon/core/measured.c \
	daemon/core/names.c \
	daemon/core/on_probe.c \
	daemon/core/on_scan.c \
	daemon/core/phrases.c \
	daemon/core/probing.c \
	daemon/core/properties.c \
	daemon/core/runtime.c daemon/core/runtime.h \
	daemon/core/samples.c \
	daemon/core/sampling.c daemon/core/sampling.h \
	daemon/core/scan.c \
	daemon/core/sleep.c \
	daemon/core/state.c \
	daemon/core/steps.h \
	daemon/core/wake_runs.c
