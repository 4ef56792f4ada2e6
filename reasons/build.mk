libcommon_a_SOURCES += \
	reasons/cures.c reasons/cures.h \
	reasons/displays.c \
	reasons/inquiry.c reasons/inquiry.h \
	reasons/modes.c \
	reasons/pollers.c \
	reasons/processes.c \
	reasons/reasons.c reasons/reasons.h \
	reasons/services.c \
	reasons/session.c \
	reasons/settings.c \
	reasons/siblings.c \
	reasons/unexplained.c \
	reasons/unplug.c \
	reasons/wakes.c
