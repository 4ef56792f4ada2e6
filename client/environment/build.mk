libclient_a_SOURCES += \
	client/environment/compute.c \
	client/environment/drivers.c client/environment/drivers.h \
	client/environment/environment.c client/environment/environment.h \
	client/environment/graphics.c \
	client/environment/launchers.c client/environment/launchers.h \
	client/environment/loaders.c \
	client/environment/only.c \
	client/environment/sandbox.c client/environment/sandbox.h \
	client/environment/steps.c client/environment/steps.h \
	client/environment/undo.c
