libclient_a_SOURCES += \
	client/choose/allocation.c client/choose/allocation.h \
	client/choose/awaited.c client/choose/awaited.h \
	client/choose/busy.c \
	client/choose/candidate.c client/choose/candidate.h \
	client/choose/comparison.c client/choose/comparison.h \
	client/choose/device_access.c client/choose/device_access.h \
	client/choose/load.c client/choose/load.h \
	client/choose/numbering.c client/choose/numbering.h \
	client/choose/quantity.c client/choose/quantity.h \
	client/choose/queue.c client/choose/queue.h \
	client/choose/ranking.c \
	client/choose/shares.c \
	client/choose/speed.c
